"""Finds invoice numbers that differ but may mean the same invoice. You can skip this file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, takewhile

from kettle.parts.state import Database

# Words that say "invoice", "number" or "reminder", and so tell no two invoices apart.
FILLER = {"INVOICE", "INV", "BILL", "FACTUUR", "FACTURE", "RE", "RG"}
FILLER |= {"NUMBER", "NUM", "NO", "NR", "REF", "REMINDER", "COPY"}
NOT_FILED = """
SELECT number, supplier, cents, invoice FROM attempts
WHERE outcome = 'paid' AND number > (SELECT coalesce(max(attempt), 0) FROM clues)
"""
WITH_CLUE = """
SELECT invoice FROM clues JOIN attempts ON number = attempt
WHERE clues.supplier = ? AND clue = ? AND clues.cents BETWEEN ? AND ?
"""


def look_alike(one: str, other: str) -> bool:
    """Whether two plain invoice numbers may be one. A reminder often shortens or adds to it.

    1042, No. 1042, 27-1042, 1042/2027 and 20271042 all look like INV-2027-1042, and 1042-R looks
    like 1042. JAN-2027 is not like FEB-2027.
    """
    if _is_joined(one, other) or _is_joined(other, one):
        return True
    return any(_is_part(a, b) or _is_part(b, a) for a in _readings(one) for b in _readings(other))


def paid_look_alikes(
    db: Database, supplier: str, invoice: str, cents: tuple[int, int]
) -> Iterator[str]:
    """The paid invoices of this supplier, in this range of amounts, that only look like this one.

    Each payment is filed under a few clues, so that we need not compare with all that were made.
    """
    for clue in clues_to_seek(invoice):
        for (paid,) in db.rows(WITH_CLUE, supplier, clue, *cents):
            if paid != invoice and look_alike(paid, invoice):
                yield paid


def file_payments(db: Database) -> None:
    """File the payments that are not filed yet. Call this inside a transaction."""
    for attempt, supplier, cents, invoice in db.rows(NOT_FILED):
        for clue in clues_to_file(invoice):
            db.rows("INSERT INTO clues VALUES (?, ?, ?, ?)", attempt, supplier, cents, clue)


def clues_to_file(invoice: str) -> set[str]:
    """Of two that look alike, one's last number is among the other's, or they share all digits."""
    lasts, numbers, digits = _numbers_in(invoice)
    return {*numbers, *(f"ends with {last}" for last in lasts), f"digits {digits}"}


def clues_to_seek(invoice: str) -> list[str]:
    lasts, numbers, digits = _numbers_in(invoice)
    return sorted({*lasts, *(f"ends with {number}" for number in numbers), f"digits {digits}"})


def _is_joined(joined: str, invoice: str) -> bool:
    """Whether the first is the second without its separators."""
    parts, others = _readings(joined)[0], _readings(invoice)[0]
    has_separators = sum(part.isdigit() for part in others) > 1
    is_one_number = len(parts) == 1 and parts[0].isdigit()
    return is_one_number and has_separators and _digits(parts) == _digits(others)


def _is_part(shorter: list[str], longer: list[str]) -> bool:
    if not any(part.isdigit() for part in shorter):
        return shorter == longer
    remaining = iter(longer)
    return all(part in remaining for part in shorter)  # each of them, and in the same order


@lru_cache(maxsize=1024)  # each request is compared with the same few earlier ones
def _readings(invoice: str) -> list[list[str]]:
    """Its parts as they stand. If it has a year, also with that in two digits, and first."""
    parts = [part for part in invoice.split("-") if part not in FILLER]
    years = [part for part in parts if re.fullmatch("20[2-9][0-9]", part)]
    rest = [part for part in parts if part not in years[:1]]
    if not years or not any(part.isdigit() for part in rest):
        return [parts]
    letters = list(takewhile(str.isalpha, rest))
    return [parts, [*letters, years[0][2:], *rest[len(letters) :]]]


def _digits(parts: list[str]) -> str:
    """Without zeros, because a plain invoice number has lost those that its parts began with."""
    return "".join(filter(str.isdigit, parts)).replace("0", "")


def _numbers_in(invoice: str) -> tuple[set[str], set[str], str]:
    """The last number of each reading, the numbers of all readings, and the digits."""
    numbers = [[part for part in parts if part.isdigit()] or [""] for parts in _readings(invoice)]
    return {some[-1] for some in numbers}, set(chain(*numbers)), _digits(numbers[0])
