"""Kettle & Co.'s orders and tickets, read from two CSV files. Nothing to write here."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from kettle.parts.dates import iso_dates
from kettle.parts.tables import Row, cell_error, read_table

ORDER_COLUMNS = ("order_id", "customer_id", "status", "carrier", "tracking", "eta")
TICKET_COLUMNS = ("ticket_id", "customer_id", "text")


class Store:
    def __init__(self, folder: Path) -> None:
        self.tickets_file = folder / "tickets.csv"
        self.tickets = _by_id(self.tickets_file, TICKET_COLUMNS, "ticket_id")
        self._orders = _by_id(folder / "orders.csv", ORDER_COLUMNS, "order_id")
        dates = iso_dates(order["eta"] for order in self._orders.values())
        for order in self._orders.values():
            order["eta"] = dates[order["eta"]]

    def order(self, order_id: str) -> dict[str, Any] | None:
        """Any customer's order, or None. The store does not know who is asking."""
        order = self._orders.get(_spelling(order_id))
        return dict(order) if order else None

    def ticket(self, ticket_id: str) -> Row | None:
        return self.tickets.get(_spelling(ticket_id))


def _by_id(path: Path, columns: tuple[str, ...], key: str) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in read_table(path, columns, key=key):
        row[key], row["customer_id"] = _whole(row[key]), _whole(row["customer_id"])
        first = rows.setdefault(_spelling(row[key]), row)
        if first is not row:
            raise cell_error(path, row, key, f"{row[key]!r} is repeated from line {first.line}")
    return rows


def _whole(some_id: str) -> str:
    """Some exports turn the id 100234 into 100234.0."""
    return re.sub(r"^([0-9]+)[.,]0+$", r"\1", some_id)


def _spelling(some_id: str) -> str:
    """Customers write #a-1001 for A-1001. Customer ids are never loosened like this."""
    return some_id.strip().lstrip("#").casefold()
