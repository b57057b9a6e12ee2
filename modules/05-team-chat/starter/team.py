"""The team and its orders, from two CSV files that people keep editing. Nothing to write here."""

from __future__ import annotations

import re
import unicodedata
from pathlib import Path

from kettle.parts.dates import iso_dates
from kettle.parts.fresh import FreshFile
from kettle.parts.tables import Row, cell_error, parse_table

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


def spelling(text: str) -> str:
    """People write #a-2001 for A-2001 and ana for Ana, and a spreadsheet 2001.0 for 2001."""
    plain = " ".join(unicodedata.normalize("NFC", text).split()).lstrip("#").casefold()
    return re.sub(r"^([0-9]+)[.,]0$", r"\1", plain)


def _names_by_user(data: bytes, source: str) -> dict[str, str]:
    rows = parse_table(data, source, ("name", "slack_id"))
    for column in ("name", "slack_id"):  # two people of one name would see each other's orders
        _check_unique(rows, column, source)
    return {row["slack_id"].upper(): row["name"] for row in rows}


def _orders_by_name(data: bytes, source: str) -> dict[str, Orders]:
    rows = parse_table(data, source, ("order_id", "name", "item", "status", "eta"))
    _check_unique(rows, "order_id", source)
    dates = iso_dates(row["eta"] for row in rows)
    by_name: dict[str, Orders] = {}
    for row in rows:
        row["eta"] = dates[row["eta"]]
        by_name.setdefault(spelling(row.pop("name")), {})[spelling(row["order_id"])] = row
    by_name.pop("", None)
    return by_name


def _check_unique(rows: list[Row], column: str, source: str) -> None:
    seen: dict[str, Row] = {}
    for row in rows:
        first = seen.setdefault(spelling(row[column]), row)
        if not row[column]:
            raise cell_error(source, row, column, "it is empty")
        if first is not row:
            cause = f"{row[column]!r} is repeated from line {first.line}"
            raise cell_error(source, row, column, cause)
