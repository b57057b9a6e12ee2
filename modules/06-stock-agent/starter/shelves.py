"""Reads stock.csv, and works out the true verdict for each product of an order.

You can skip this file. It has nothing for you to write.
"""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from kettle import InputError
from kettle.parts.fresh import FreshFile
from kettle.parts.ids import spelling
from kettle.parts.tables import Row, cell_error, parse_table, rows_by

from orders import Order


class Item(NamedTuple):
    product: str
    wanted: int
    on_shelf: int | None  # None if the shop has no such product

    def verdict(self) -> str:
        if self.on_shelf is None:
            return "unknown product"
        return "OK" if self.wanted <= self.on_shelf else f"short by {self.wanted - self.on_shelf}"


class Shelves:
    def __init__(self, folder: Path) -> None:
        self._file = FreshFile(folder / "stock.csv", _parse)

    def items(self, order: Order) -> dict[str, Item]:
        """The order's products as the file has them now, numbered from "1"."""
        stock = self._file.read()
        items = {}
        for number, (product, wanted) in enumerate(order.wanted.items(), 1):
            row = stock.get(spelling(product))
            name, on_shelf = (row["product"], int(row["on_shelf"])) if row else (product, None)
            items[str(number)] = Item(name, wanted, on_shelf)
        return items


def _parse(data: bytes, source: str) -> dict[str, Row]:
    rows = parse_table(data, source, ("product", "on_shelf"), numbers=["on_shelf"])
    for row in rows:
        if row["on_shelf"] < 0 or row["on_shelf"] != int(row["on_shelf"]):
            cause = f"{row['on_shelf']} is not a whole number from 0 up"
            raise cell_error(source, row, "on_shelf", cause)
    if not rows:
        raise InputError(f"{source}: there are no products in it")
    return rows_by(rows, "product", source, spelling)
