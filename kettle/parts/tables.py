"""The one CSV reader. A file as a spreadsheet saves it reads like a clean one, or is refused."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Callable

from ..errors import InputError
from ..files import read_limited
from .amounts import CURRENCIES, currency_of, parse_amount, readings

MAX_BYTES = 50_000_000
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"
Line = tuple[int, list[str]]  # a row's line number and its cells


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
    lines, header = _find_header(_decode(data, source), source, columns)
    places = _places(header, source, [*columns, *optional])
    rows = [_row(line, header[1], places, source) for line in lines if line[1] != header[1]]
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
    with open(path, "rb") as file:
        start = _decode(file.readline(100_000), str(path))
    headers = [next(_lines(start, separator, str(path)), (1, []))[1] for separator in SEPARATORS]
    return read_table(path, [name for name in max(headers, key=len) if name])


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


def _decode(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\u00a0", " ")  # it looks like a space, so it is
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, line {line}: not UTF-8 text; save it as CSV UTF-8") from None


def _lines(text: str, separator: str, source: str, start: int = 0) -> Iterator[Line]:
    """The rows that hold anything.

    From the header on (line `start`) quotes are read strictly, since one that is left open
    would swallow the rows below it. Above the header, a title may hold what it likes.
    """
    stream = islice(io.StringIO(text, newline=""), max(0, start - 1), None)
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=start > 0)
    first = number = max(1, start)
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells):
                yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        cause = f"{error}; look for a quote that is not closed or not doubled"
        if "field limit" in str(error):
            cause = (
                f"a cell is over {csv.field_size_limit():,} characters, or a quote is not closed"
            )
        raise InputError(f"{source}, line {number}: {cause}") from None


def _find_header(text: str, source: str, columns: Sequence[str]) -> tuple[Iterator[Line], Line]:
    """The first row that names every column, under any separator, and the rows from there on."""
    if "\0" in text:
        raise InputError(f"{source}: not UTF-8 text; save it as CSV UTF-8")
    stated = re.match(r'"?sep=([^\w\r\n"])', text, re.IGNORECASE)
    nearest: tuple[int, Sequence[str]] = (1, columns)
    for separator in stated[1] if stated else SEPARATORS:
        with suppress(InputError):  # quotes that make no sense rule this separator out
            for number, cells in islice(_lines(text, separator, source), MAX_TITLE_ROWS):
                names = set(map(_plain_name, cells))
                missing = [column for column in columns if _plain_name(column) not in names]
                if not missing:
                    return _lines(text, separator, source, start=number), (number, cells)
                if len(missing) < len(nearest[1]):
                    nearest = (number, missing)
    raise InputError(
        f"{source}, line {nearest[0]}: no column named {', '.join(nearest[1])}; "
        f"the header must have {', '.join(columns)}"
    )


def _plain_name(name: str) -> str:
    """`Order ID`, `order-id` and `order_id` are one name."""
    return re.sub(r"[\s_\-.():*\ufeff]", "", name).casefold()


def _places(header: Line, source: str, columns: Sequence[str]) -> dict[str, int]:
    names = [_plain_name(cell) for cell in header[1]]
    for column in columns:
        if names.count(_plain_name(column)) > 1:
            raise InputError(f"{source}, line {header[0]}: two columns are named {column}")
    return {c: names.index(_plain_name(c)) for c in columns if _plain_name(c) in names}


def _row(line: Line, header: list[str], places: dict[str, int], source: str) -> Row:
    number, cells = line
    # Even an empty cell too many is refused: `A,2,400.00,` has a 2 where 2,400.00 was meant.
    if len(cells) > len(header) or (not header[-1] and any(cells[_named(header) :])):
        raise InputError(
            f"{source}, line {number}, column {_named(header) + 1}: more cells than the header "
            "has; put quotes around a value that holds the separator, or remove a stray separator"
        )
    cells += [""] * (len(header) - len(cells))
    row = Row({column: cells[place] for column, place in places.items()})
    row.line = number
    return row


def _named(header: list[str]) -> int:
    """The header's width without the empty cells that a spreadsheet pads it with."""
    return max(place for place, name in enumerate(header, 1) if name)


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
