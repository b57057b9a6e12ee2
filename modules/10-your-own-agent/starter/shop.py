"""You can skip this file. It reads Kettle & Co.'s orders and tickets from two CSV files."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from kettle import InputError
from kettle.parts.ids import spelling, without_decimals
from kettle.parts.tables import Row, read_table, rows_by

ORDER_COLUMNS = ("order_id", "customer_id", "status", "item", "total_eur")


class Ticket(NamedTuple):
    ticket_id: str
    customer_id: str
    text: str


def read_orders(data: Path) -> dict[str, Row]:
    """Every customer's orders, by the `spelling` of their id."""
    file = data / "orders.csv"
    rows = read_table(file, ORDER_COLUMNS, numbers=["total_eur"])
    for row in rows:
        row.update({key: without_decimals(row[key]) for key in ("order_id", "customer_id")})
        row["status"] = row["status"].lower()
    return rows_by(rows, "order_id", file, spelling)


def read_tickets(data: Path, ids: list[str]) -> list[Ticket]:
    """The tickets with these ids, or all if no id is given."""
    file = data / "tickets.csv"
    rows = rows_by(read_table(file, Ticket._fields), "ticket_id", file, spelling)
    if not rows:
        raise InputError(f"{file}: there are no tickets in it")
    if unknown := [ticket_id for ticket_id in ids if spelling(ticket_id) not in rows]:
        raise InputError(f"{file}: there is no ticket {unknown[0]}")
    chosen = [rows[key] for key in dict.fromkeys(map(spelling, ids)) or rows]
    for row in chosen:
        if not row["customer_id"] or not row["text"]:
            raise InputError(f"{file}, line {row.line}: a ticket needs a customer_id and a text")
    return [Ticket(r["ticket_id"], without_decimals(r["customer_id"]), r["text"]) for r in chosen]
