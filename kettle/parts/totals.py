"""Tells the row of totals that closes a spreadsheet from a row of data.

Read as data, such a row would be a product named Total, or a supplier who may be paid the sum of
all the limits. But Total is also the name of real companies, so the word alone does not decide.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .amounts import readings
from .csv_text import plain_name

LABELS = {"total", "totals", "grandtotal", "subtotal", "sum"}  # as `plain_name` writes them
Cells = Mapping[str, str]


def ends_with_totals(rows: Sequence[Cells]) -> bool:
    """Whether the last row only sums up the others. If it may or may not, raise ValueError."""
    if len(rows) < 2 or not any(rows[-1].values()):
        return False
    last = rows[-1]
    first, *others = (column for column in last if last[column])
    if plain_name(last[first]) not in LABELS or not all(readings(last[name]) for name in others):
        return False
    has_other_columns = len(last) > 1  # in a list of bare names, Total may well be one more
    if has_other_columns and all(_adds_up(rows, column) for column in others):
        return True
    raise ValueError(
        f"{last[first]!r} may be a row of totals, but it does not just add up the rows above it; "
        "delete it, or if it is data, move it higher up"
    )


def _adds_up(rows: Sequence[Cells], column: str) -> bool:
    """Whether the column's last number is the sum of the others, with either decimal mark."""
    *parts, total = (readings(row[column]) for row in rows if row.get(column))
    for mark in ".,":
        # A number that can be read in only one way is read in that way.
        values = [found.get(mark, min(found.values(), default=0)) for found in (*parts, total)]
        if sum(values[:-1]) == values[-1]:
            return True
    return False
