"""You can skip this file. It reads Kettle & Co.'s orders and tickets from two CSV files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kettle.parts.dates import iso_dates
from kettle.parts.ids import spelling, without_decimals
from kettle.parts.tables import Row, read_table, rows_by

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
        order = self._orders.get(spelling(order_id))
        return dict(order) if order else None

    def ticket(self, ticket_id: str) -> Row | None:
        return self.tickets.get(spelling(ticket_id))


def _by_id(path: Path, columns: tuple[str, ...], key: str) -> dict[str, Row]:
    rows = read_table(path, columns)
    for row in rows:
        row.update({column: without_decimals(row[column]) for column in (key, "customer_id")})
    # Only the key's spelling is loosened. Two customer ids that differ in case are two people.
    return rows_by(rows, key, path, spelling)
