"""You can skip this file. It reads the team's names and orders from two CSV files."""

from __future__ import annotations

from pathlib import Path

from kettle.parts.dates import iso_dates
from kettle.parts.fresh import FreshFile
from kettle.parts.ids import spelling
from kettle.parts.tables import parse_table, rows_by

Orders = dict[str, dict[str, str]]  # one person's orders, by the `spelling` of their ids


class Team:
    def __init__(self, folder: Path) -> None:
        self._names = FreshFile(folder / "people.csv", _names_by_user)
        self._orders = FreshFile(folder / "orders.csv", _orders_by_name)

    @property
    def names(self) -> dict[str, str]:
        """Each person's name, by the id that the chat platform gives them."""
        return self._names.read()

    def orders_of(self, name: str) -> Orders:
        """An order with no name on it is nobody's."""
        return self._orders.read().get(spelling(name), {})


def _names_by_user(data: bytes, source: str) -> dict[str, str]:
    rows = parse_table(data, source, ("name", "slack_id"))
    for column in ("name", "slack_id"):  # two people of one name would see each other's orders
        rows_by(rows, column, source, spelling)
    return {row["slack_id"].upper(): row["name"] for row in rows}


def _orders_by_name(data: bytes, source: str) -> dict[str, Orders]:
    rows = parse_table(data, source, ("order_id", "name", "item", "status", "eta"))
    rows_by(rows, "order_id", source, spelling)  # refuses a repeated number
    dates = iso_dates(row["eta"] for row in rows)
    by_name: dict[str, Orders] = {}
    for row in rows:
        row["eta"] = dates[row["eta"]]
        by_name.setdefault(spelling(row.pop("name")), {})[spelling(row["order_id"])] = row
    by_name.pop("", None)
    return by_name
