"""Finds a number such as 1,249.00 that was typed without quotes, so that its comma split it.

Usually such a row has a cell too many. But a row that also leaves out its last cell fits the
header, and would be read as 1. Two cells such as 500,900 are just as often meant as two, so this
weighs how they are written, what their columns are called, and what the other rows hold there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection

from ..errors import InputError
from .amounts import CURRENCIES, readings
from .csv_text import Line

MONEY_WORDS = {*CURRENCIES, "price", "cost", "total", "subtotal", "amount", "fee", "balance"}
NOTE_WORDS = {"note", "comment", "remark", "memo", "description", "detail", "reason", "text"}
# Each pattern is compiled when it is first used, because most files never need one.
SIGNS = r"(?:[-+\u2212() €£$]|(?i:euros?|eur|gbp|usd|dollars?)){0,4}"
THOUSANDS = rf"{SIGNS}([1-9]\d?\d?),(\d\d\d(?:\.\d+)?){SIGNS}"
DECIMALS = rf"{SIGNS}(\d+|[1-9]\d?\d?(?:[. ']\d\d\d)+),(\d\d?){SIGNS}"
Form = tuple[bool, bool, int]  # see _form


class SplitNumbers:
    """Show it each row below one header with `see`, and then call `check`."""

    def __init__(
        self, source: str, header: list[str], numbers: dict[int, bool], last_read: int
    ) -> None:
        """`numbers` has the place of each column of numbers, and whether it must be filled."""
        self.source, self.header = source, header
        self.required = [place for place, is_required in numbers.items() if is_required]
        # A split also matters in a column that is not read: it moves every cell after it.
        self.columns = [
            _Column(header, place, numbers)
            for place in range(min(last_read + 1, len(header) - 1))
            if place in numbers or _is_called(header[place], MONEY_WORDS)
        ]

    def see(self, line: Line) -> None:
        number, cells, _ = line
        if len(cells) > len(self.header):  # an empty cell too many is what a split would leave
            for place in range(len(self.header) - 1):
                if pair := self._pair_at(line, place):
                    raise self._error(number, place, pair, "more cells than the header has, and ")
        for column in self.columns:
            if column.place >= len(cells):
                break
            column.see(number, cells, self._pair_at(line, column.place))

    def check(self) -> None:
        for column in self.columns:
            if splits := column.splits():
                number, pair = min(splits, key=lambda split: split[0])
                raise self._error(number, column.place, pair)

    def _pair_at(self, line: Line, place: int) -> re.Match[str] | None:
        """This cell and the next, if they could be one number."""
        _, cells, written = line
        start = cells[place + 1][:4] if place + 1 < len(cells) else ""
        if not start[:1].isdigit() or (len(start) == 4 and start.isdigit()):
            return None  # no more than three digits follow a comma in a number
        text = f"{cells[place]},{cells[place + 1]}"
        if text not in written:  # quotes or a space show that they are two
            return None
        pair = re.fullmatch(THOUSANDS, text) or re.fullmatch(DECIMALS, text)
        return pair if pair and self._could_close_up(cells, place) else None

    def _could_close_up(self, cells: list[str], place: int) -> bool:
        """Whether the row would still have all its numbers, with each later cell one place left."""
        sources = [required + 1 for required in self.required if required > place]
        return all(source < len(cells) and readings(cells[source]) for source in sources)

    def _error(self, number: int, place: int, pair: re.Match[str], also: str = "") -> InputError:
        mark = "" if _has_thousands(pair) else "."
        plain = pair[0].replace(pair[1], re.sub(r"\D", "", pair[1]), 1).replace(",", mark)
        name = " ".join(self.header[place].split()) or place + 1
        return InputError(
            f"{self.source}, line {number}, column {name}: {also}{pair[0]} could be one number or "
            f"two cells; write {plain} if it is one, or put a space after the comma if it is two"
        )


class _Column:
    """The evidence about one column of numbers and the column next to it."""

    def __init__(self, header: list[str], place: int, numbers: dict[int, bool]) -> None:
        self.place = place
        self.is_money = _is_called(header[place], MONEY_WORDS)
        next_is_money = _is_called(header[place + 1], MONEY_WORDS)
        self.next_has_numbers = next_is_money or place + 1 in numbers
        self.next_has_notes = _is_called(header[place + 1], NOTE_WORDS)
        self.next_is_optional = numbers.get(place + 1) is False
        self.is_count_beside_price = next_is_money and not self.is_money
        self.next_cells: Counter[str] = Counter()  # how many are a "pair", a "number" or "neither"
        self.clear_forms: set[Form] = set()  # of the rows that do not look split
        self.doubts: dict[Form, tuple[int, re.Match[str]]] = {}  # the first of each form that does
        self.first_pair: tuple[int, re.Match[str]] | None = None

    def see(self, number: int, cells: list[str], pair: re.Match[str] | None) -> None:
        if pair and not self._is_plausible(pair):
            pair = None
        following = cells[self.place + 1] if self.place + 1 < len(cells) else None
        if following == "":  # whoever writes out empty cells would have had a cell too many
            return
        if following is None or not (pair or following.replace(".", "", 1).isdigit()):
            self.next_cells["neither"] += 1
            return
        self.next_cells["pair" if pair else "number"] += 1
        form = _form(cells[self.place], following)
        if pair and self._looks_split(pair):
            self.doubts.setdefault(form, (number, pair))
        else:
            self.clear_forms.add(form)
        if pair and not self.first_pair and not self._is_natural(pair):
            self.first_pair = number, pair

    def splits(self) -> list[tuple[int, re.Match[str]]]:
        """The pairs that the evidence speaks against, each with its line."""
        found = [
            doubt
            for form, doubt in self.doubts.items()
            if self.next_is_optional or not self._is_usual(form, doubt[1])
        ]
        seen = self.next_cells
        is_out_of_place = not seen["number"] and seen["neither"] >= seen["pair"]
        if self.first_pair and (self.next_has_notes or is_out_of_place):
            found.append(self.first_pair)
        return found

    def _is_plausible(self, pair: re.Match[str]) -> bool:
        """A count has no decimals, so 12,10 is two numbers unless something suggests otherwise."""
        return _has_thousands(pair) or self.is_money or self.next_has_notes or not pair[1].isdigit()

    def _looks_split(self, pair: re.Match[str]) -> bool:
        first, second = pair.groups()
        if second.startswith("0") and second != "0":  # 1,000
            return True
        if self.is_count_beside_price or not (self.is_money or self.next_is_optional):
            return False
        if _has_thousands(pair):
            return len(first) == 1 or "." in second  # 2,400 or 12,500.00
        return not first.isdigit()  # 1.249,50

    def _is_natural(self, pair: re.Match[str]) -> bool:
        """Whether the header explains the pair, even if no other row fills the next column."""
        if self.is_count_beside_price:
            return True
        return self.next_has_numbers and (len(pair[1]) == len(pair[2]) == 3 or pair[2] == "0")

    def _is_usual(self, form: Form, pair: re.Match[str]) -> bool:
        """Whether another row is written alike. A code may start with 0, but no amount does."""
        return form in self.clear_forms and not (self.next_has_numbers and pair[2].startswith("0"))


def _form(first: str, second: str) -> Form:
    """Which of two cells have decimals, and how many digits the second has before its own."""
    return "." in first, "." in second, len(second.partition(".")[0])


def _has_thousands(pair: re.Match[str]) -> bool:
    return len(pair[2]) >= 3


def _is_called(name: str, words: Collection[str]) -> bool:
    """Whether a column's name has one of these words: `Unit price`, `limit_eur` or `Notes`."""
    spaced = "".join(char if char.isalpha() or char in "€£$" else " " for char in name)
    found = spaced.lower().split()
    return any(word in words or word.removesuffix("s") in words for word in found)
