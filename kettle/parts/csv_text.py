"""Turns the bytes of a CSV file into rows of cells: its separator, its header and its joins."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice

from ..errors import InputError

MAX_TITLE_ROWS = 50
MAX_ROW_CHARS = 1_000_000
SEPARATORS = ",;\t|"
# A file may start with a byte order mark (BOM), and old programs end one with Ctrl-Z.
BOM, CTRL_Z = b"\xef\xbb\xbf", b"\x1a"
NOT_UTF8 = "not UTF-8 text; save it as CSV UTF-8"
NOT_IN_A_NAME = dict.fromkeys(map(ord, "_-.():*\ufeff"))
Line = tuple[int, list[str], str]  # a row's line number, its cells, and its text as it was written


class Export:
    """What a program wrote in one go: perhaps a title, then a header and rows."""

    def __init__(self, data: bytes, source: str, columns: Sequence[str], first_line: int) -> None:
        self.data, self.source, self.first_line = data, source, first_line
        self.separator, self.titles, self.header_line = self._find_header(columns)

    def lines(self) -> Iterator[Line]:
        """The header and the rows below it. A title that is repeated among them is left out."""
        lines = self._lines(self.separator, self.header_line, strict=True)
        return (line for line in lines if line[1] not in self.titles) if self.titles else lines

    def _find_header(self, columns: Sequence[str]) -> tuple[str, list[list[str]], int]:
        """The separator under which a row names every column, the rows above that, and its line."""
        start = self.data[:20].decode("utf-8-sig", "replace")
        stated = start.lstrip('"').lower().startswith("sep=") and re.search(r'=([^\w\r\n"])', start)
        nearest_line, fewest_missing = self.first_line, columns
        for separator in stated[1] if stated else SEPARATORS:
            titles: list[list[str]] = []
            lines = self._lines(separator, self.first_line, strict=False)
            with suppress(InputError):  # quotes that make no sense rule this separator out
                for number, cells, _ in islice(lines, MAX_TITLE_ROWS):
                    missing = missing_columns(cells, columns)
                    if not missing:
                        return separator, titles, number
                    if len(missing) < len(fewest_missing):
                        nearest_line, fewest_missing = number, missing
                    titles.append(cells)
        raise InputError(
            f"{self.source}, line {nearest_line}: no column named {', '.join(fewest_missing)}; "
            f"the header must have {', '.join(columns)}"
        )

    def _lines(self, separator: str, number: int, strict: bool) -> Iterator[Line]:
        """The rows that hold anything, from line `number` on.

        From the header on, quotes are read strictly, since one that is left open would swallow
        the rows below it. Above the header, a title may hold what it likes.
        """
        taken: list[str] = []
        text = _text_lines(self.data, number - self.first_line, taken)
        try:
            for raw in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict):
                cells, written = list(map(str.strip, raw)), "".join(taken)
                if '="' in written:
                    cells = list(map(_without_formula, cells))
                if any(cells):
                    yield number, cells, written
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            raise InputError(f"{self.source}, line {number}: {_cause(error)}") from None


def exports_in(data: bytes, source: str, columns: Sequence[str]) -> Iterator[Export]:
    """A file is one export, unless someone has joined several. Each has its own header."""
    if b"\0" in data:
        raise InputError(f"{source}: {NOT_UTF8}")
    start, line = 0, 1
    for join in chain(_joins(data, source, columns), [len(data)]):
        part = data[start:join]
        if CTRL_Z in part:
            part = part.rstrip(CTRL_Z + b"\r\n")
        yield Export(part, source, columns, line)
        if join < len(data):
            line += count_line_ends(data[start:join])
        start = join


def _joins(data: bytes, source: str, columns: Sequence[str]) -> Iterator[int]:
    """Where each later export starts: at a BOM or Ctrl-Z that has a header below it.

    That may be in the middle of a line, if the export before it lacks its last line end.
    """
    if CTRL_Z not in data and data.find(BOM, 1) < 0:
        return
    first = None
    for start, end in _between_marks(data):
        found = _export_or_none(data[start:end], source, columns)
        if found and first is None:
            first = found
        elif found and first and _has_only_titles(found, first):
            yield start - len(BOM) if data.endswith(BOM, 0, start) else start


def _between_marks(data: bytes) -> Iterator[tuple[int, int]]:
    start = 0
    for mark in re.finditer(BOM + b"|" + CTRL_Z, data):
        yield start, mark.start()
        start = mark.end()
    yield start, len(data)


def _export_or_none(data: bytes, source: str, columns: Sequence[str]) -> Export | None:
    # Some programs put a BOM before every row, so rule most pieces out with a quick look.
    text = _squeezed(data[:MAX_ROW_CHARS].decode("utf-8", "replace"))
    if all(plain_name(column) in text for column in columns):
        with suppress(InputError):
            return Export(data, source, columns, 1)
    return None


def _has_only_titles(later: Export, first: Export) -> bool:
    """What stands above a header is skipped, so it must not be rows that follow a stray BOM."""
    wide = [cells for cells in later.titles if sum(map(bool, cells)) > 1]
    return len(wide) <= sum(sum(map(bool, cells)) > 1 for cells in first.titles)


def count_line_ends(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def missing_columns(cells: list[str], columns: Sequence[str]) -> list[str]:
    names = set(map(plain_name, cells))
    return [column for column in columns if plain_name(column) not in names]


@lru_cache(maxsize=256)
def plain_name(name: str) -> str:
    """`Order ID`, `order-id` and `order_id` are one name."""
    return _squeezed(name)


def _squeezed(text: str) -> str:
    return "".join(text.split()).translate(NOT_IN_A_NAME).casefold()


def _text_lines(data: bytes, skip: int, taken: list[str]) -> Iterator[str]:
    """Decodes a line at a time, and adds each to `taken`. The caller empties that after a row."""
    size = 0
    for line in islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), skip, None):
        size = size + len(line) if taken else len(line)
        if size > MAX_ROW_CHARS:
            raise csv.Error("row limit")
        # A no-break space looks like a space, so it is one.
        taken.append(line.lstrip("\ufeff\x1a").replace("\u00a0", " "))
        yield taken[-1]


def _without_formula(cell: str) -> str:
    """An export writes ="00417" so that a spreadsheet keeps the zeros."""
    is_formula = cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2
    return cell[2:-1].strip() if is_formula else cell


def _cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over {csv.field_size_limit():,} characters, or a quote is not closed"
    if "row limit" in str(error):
        return f"a row is over {MAX_ROW_CHARS:,} characters"
    return f"{error}; look for a quote that is not closed or not doubled"
