"""You can skip this file. It reads the shop's orders, which are the data that must not leak."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from kettle.parts.dates import iso_dates
from kettle.parts.ids import spelling, without_decimals
from kettle.parts.tables import cell_error, read_table, rows_by

COLUMNS = ("order_id", "email", "status", "carrier", "tracking", "eta")
# A-1001, #100234 or ORD-2026-0042. It has no room for a sentence, an address or a link.
ORDER_ID = r"^#?[A-Za-z]{0,4}-?[0-9][0-9-]{0,23}$"


class Orders:
    def __init__(self, folder: Path) -> None:
        path = folder / "orders.csv"
        self.rows = read_table(path, COLUMNS)
        dates = iso_dates(row["eta"] for row in self.rows)
        for row in self.rows:
            number = without_decimals(row["order_id"])
            row.update(order_id=number, email=row["email"].lower(), eta=dates[row["eta"]])
            if not re.fullmatch(ORDER_ID, number):
                cause = f"{number!r} does not fit ORDER_ID in orders.py, so no note could name it"
                raise cell_error(path, row, "order_id", cause)
        self._by_id = rows_by(self.rows, "order_id", path, spelling)

    def of_customer(self, email: str, order_id: str) -> dict[str, Any] | None:
        """The order, if it is this customer's. A guest's order has no address, and is nobody's."""
        order = self._by_id.get(spelling(order_id))
        if order is None or not email or order["email"] != email:
            return None
        return {column: order[column] for column in COLUMNS if column != "email"}
