"""The refunds that were granted. No money moves here: the shop pays from this list."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from kettle import ToolError
from kettle.parts.ids import spelling
from kettle.parts.state import Database

FORMAT_1 = """
CREATE TABLE refunds (order_key TEXT, order_id TEXT, amount_eur TEXT, ticket_id TEXT);
CREATE INDEX by_order ON refunds (order_key)
"""
COLUMNS = "order_id, amount_eur, ticket_id"


class Refund(NamedTuple):
    order_id: str
    amount_eur: str  # such as "24.00"
    ticket_id: str


class Books:
    def __init__(self, workdir: Path) -> None:
        self.db = Database(workdir / "refunds.db", [FORMAT_1])

    def refuse_a_repeat(self, refund: Refund) -> None:
        """Raise ToolError if this refund must not be made."""
        # TODO 4: An order may be refunded only once, or a customer could collect again with every
        # new ticket. self.refunds_of(order_id) lists the refunds that an order has already had.
        # BEGIN ANSWER
        if self.refunds_of(refund.order_id):
            raise ToolError(f"Order {refund.order_id} was already refunded.")
        # END ANSWER

    # You can skip the rest of this file. It writes and reads the database.

    def add(self, refund: Refund) -> None:
        with self.db.transaction():  # so no other process can come between the look and the write
            self.refuse_a_repeat(refund)
            sql = "INSERT INTO refunds VALUES (?, ?, ?, ?)"
            self.db.rows(sql, spelling(refund.order_id), *refund)

    def refunds_of(self, order_id: str) -> list[Refund]:
        sql = f"SELECT {COLUMNS} FROM refunds WHERE order_key = ?"
        return [Refund(*row) for row in self.db.rows(sql, spelling(order_id))]

    def refunds(self) -> list[Refund]:
        return [Refund(*row) for row in self.db.rows(f"SELECT {COLUMNS} FROM refunds")]

    def clear(self) -> None:
        """For a free test only."""
        self.db.rows("DELETE FROM refunds")

    def close(self) -> None:
        self.db.close()
