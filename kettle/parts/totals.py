"""Tells the row of totals that closes a spreadsheet from a row of data.

Read as data, such a row would be a product named Total, or a supplier who may be paid the sum of
all the limits. But Total is also the name of real companies, so the word alone does not decide.
"""

from __future__ import annotations

from decimal import Decimal

from ..errors import InputError
from .amounts import readings
from .csv_text import Export, Line, plain_name

LABELS = {"total", "totals", "grandtotal", "subtotal", "sum"}  # as `plain_name` writes them


def is_row_of_totals(last: Line, export: Export) -> bool:
    """Whether an export's last row only sums up the others. If that is unclear, it is refused."""
    number, cells, _ = last
    first, *others = (place for place, cell in enumerate(cells) if cell)
    if plain_name(cells[first]) not in LABELS or not all(readings(cells[p]) for p in others):
        return False
    if others and all(_adds_up(export, place) for place in others):
        return True
    raise InputError(
        f"{export.source}, line {number}: {cells[first]!r} may be a row of totals, but it does not "
        "just add up the rows above it; delete it, or if it is data, move it higher up"
    )


def _adds_up(export: Export, place: int) -> bool:
    """Whether a column's last number is the sum of those above it, with either decimal mark."""
    sums = dict.fromkeys(".,", Decimal(0))
    latest = dict(sums)
    for _, cells, _ in export.lines():
        if place < len(cells) and (found := readings(cells[place])):
            for mark in sums:
                sums[mark] += latest[mark]
                latest[mark] = found.get(mark, min(found.values()))  # it may have only one reading
    return any(sums[mark] == latest[mark] for mark in sums)
