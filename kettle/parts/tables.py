"""The one CSV reader. A file as a spreadsheet saves it reads like a clean one, or is refused."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Callable

from ..errors import InputError
from ..files import read_limited
from .amounts import CURRENCIES, currency_of, parse_amount, readings, written_out
from .csv_text import NOT_UTF8, SEPARATORS, Export, Line, exports_in, missing_columns, plain_name
from .split_numbers import SplitNumbers
from .totals import is_row_of_totals

MAX_BYTES = 50_000_000
# A row takes some hundred bytes of memory however short it is, so the file's size is no bound.
MAX_ROWS = 500_000
MAX_CELLS = 10_000_000  # of the columns that are read
MAX_SHARED_VALUES = 50_000


class Row(dict[str, Any]):
    """A plain dict that also knows its line, so that later errors can name it."""

    __slots__ = ("line",)
    line: int


def read_table(
    path: str | Path,
    columns: Sequence[str],
    key: str | None = None,
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> list[Row]:
    """The rows, as trimmed strings under the names in `columns`.

    `key` must be filled and never repeat. The `numbers` columns come as `Decimal`.
    An `optional` column may be missing or blank, which gives None.
    """
    return parse_table(read_limited(path, MAX_BYTES), str(path), columns, key, numbers, optional)


def parse_table(
    data: bytes,
    source: str,
    columns: Sequence[str],
    key: str | None = None,
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> list[Row]:
    """`read_table` for bytes that came some other way. `source` names them in errors."""
    rows: list[Row] = []
    most_rows = min(MAX_ROWS, MAX_CELLS // max(1, len(columns) + len(optional)))
    try:
        for export in exports_in(data, source, columns):
            first = len(rows)
            for row, line in _rows(export, columns, numbers, optional):
                if len(rows) == most_rows:
                    cause = f"over the limit of {most_rows:,} rows; leave out those you do not need"
                    raise InputError(f"{source}, line {row.line}: {cause}")
                rows.append(row)
                last_line = line
            if len(rows) > first + 1 and is_row_of_totals(last_line, export):
                rows.pop()
    except UnicodeDecodeError:
        raise InputError(f"{source}, line {_first_bad_line(data)}: {NOT_UTF8}") from None
    for column in optional:
        for row in rows:
            row[column] = row.get(column) or None
    if key:
        rows_by(rows, key, source)
    for column in numbers:
        _read_numbers([row for row in rows if row[column] is not None], column, source)
    return rows


def read_any_table(path: Path) -> list[Row]:
    """A table whose columns are not known beforehand. Its first row is taken for the header."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        start = file.readline(100_000).replace("\0", "")  # read_table says what is wrong with it
    headers = [next(csv.reader([start], delimiter=s, skipinitialspace=True)) for s in SEPARATORS]
    return read_table(path, [name.strip() for name in max(headers, key=len) if name.strip()])


def rows_by(
    rows: list[Row], key: str, source: object, spelling: Callable[[str], str] = str
) -> dict[str, Row]:
    """The rows by the `spelling` of their key, which must be filled and never repeat."""
    found: dict[str, Row] = {}
    for row in rows:
        if not row[key]:
            raise cell_error(source, row, key, "it is empty")
        first = found.setdefault(spelling(row[key]), row)
        if first is not row:
            raise cell_error(source, row, key, f"{row[key]!r} is repeated from line {first.line}")
    return found


def cell_error(source: object, row: Row, column: str, cause: object) -> InputError:
    return InputError(f"{source}, line {row.line}, column {column}: {cause}")


def _rows(
    export: Export, columns: Sequence[str], numbers: Sequence[str], optional: Sequence[str]
) -> Iterator[tuple[Row, Line]]:
    def layout_of(header: Line) -> _Layout:
        return _Layout(export, header, [*columns, *optional], numbers, optional)

    lines = export.lines()
    layout = layout_of(next(lines))
    for line in lines:
        cells = line[1]
        # A header may come again, with its columns in another order.
        if not layout.may_be_header(cells) or missing_columns(cells, columns):
            yield layout.row(line), line
        elif cells != layout.header:
            layout.finish()
            layout = layout_of(line)
    layout.finish()


class _Layout:
    """Where one header has each column. It makes the rows below that header."""

    def __init__(
        self,
        export: Export,
        line: Line,
        columns: Sequence[str],
        numbers: Sequence[str],
        optional: Sequence[str],
    ) -> None:
        self.source, self.header, self.numbers = export.source, line[1], numbers
        self.names = set(map(plain_name, self.header))
        self.last_letters = {name[-1:] for name in self.names}
        self.places = _places(line, self.source, columns)
        # A spreadsheet may pad the header with empty cells.
        self.width = max(place for place, name in enumerate(self.header, 1) if name)
        self.shared: dict[str, str] = {}
        self.splits = None
        if export.separator == ",":
            required = {self.places[c]: c not in optional for c in numbers if c in self.places}
            last_read = max(self.places.values(), default=0)
            self.splits = SplitNumbers(self.source, self.header, required, last_read)

    def may_be_header(self, cells: list[str]) -> bool:
        """A quick look at the first cell, which rules out nearly every row."""
        last = cells[0][-1:]
        if last.isalnum() and last.casefold()[-1] not in self.last_letters:
            return False
        return plain_name(cells[0]) in self.names

    def row(self, line: Line) -> Row:
        number, cells, written = line
        if len(cells) > self.width and any(cells[self.width :]):
            raise InputError(
                f"{self.source}, line {number}, column {self.width + 1}: more cells than the "
                "header has; put quotes around a value that holds the separator, or remove a "
                "stray separator"
            )
        if self.splits and (self.splits.columns or len(cells) > len(self.header)):
            self.splits.see(line)
        # Equal cells, such as a status, share one string. Ids never repeat, so start afresh often.
        if len(self.shared) > MAX_SHARED_VALUES:
            self.shared.clear()
        count = len(cells)
        values = [cells[place] if place < count else "" for place in self.places.values()]
        row = Row(zip(self.places, map(self.shared.setdefault, values, values)))
        row.line = number
        if "+" in written and "e+" in written.lower():
            self._write_out(row)
        return row

    def finish(self) -> None:
        if self.splits:
            self.splits.check()

    def _write_out(self, row: Row) -> None:
        """A spreadsheet takes a long tracking number for a quantity, and saves 9.40011E+21."""
        for column in self.places:
            try:
                if column not in self.numbers:
                    row[column] = written_out(row[column])
            except ValueError as error:
                raise cell_error(self.source, row, column, error) from None


def _places(header: Line, source: str, columns: Sequence[str]) -> dict[str, int]:
    named: dict[str, list[int]] = {}
    for place, cell in enumerate(header[1]):
        named.setdefault(plain_name(cell), []).append(place)
    places: dict[str, int] = {}
    for column in columns:
        for place in named.get(plain_name(column), ()):
            if places.setdefault(column, place) != place:
                raise InputError(f"{source}, line {header[0]}: two columns are named {column}")
    return places


def _first_bad_line(data: bytes) -> int:
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return 1


def _read_numbers(rows: list[Row], column: str, source: str) -> None:
    values = dict.fromkeys(row[column] for row in rows)
    # A value with one reading, such as 180,50, shows which decimal mark the whole column uses.
    marks = {mark for found in map(readings, values) if len(found) == 1 for mark in found}
    mark = marks.pop() if len(marks) == 1 else None
    # limit_eur holds euros. Any other column must at least keep to one currency.
    named = CURRENCIES.get(column.rpartition("_")[2].lower())
    currency = named or next(filter(None, map(currency_of, values)), None)
    for row in rows:
        text = row[column]
        try:
            if values[text] is None:
                values[text] = parse_amount(text, currency, mark)
        except ValueError as error:
            raise cell_error(source, row, column, error) from None
        row[column] = values[text]
