"""Invoice numbers that differ, and may still be one. Nothing to write here, and you can skip it."""

from __future__ import annotations

from collections.abc import Iterator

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
WHERE clues.supplier = ? AND clues.cents = ? AND clue = ?
"""


def look_alike(one: str, other: str) -> bool:
    """Whether two plain invoice numbers may be one. A reminder often shortens or adds to it.

    INV-1042, No. 1042, 2027-1042 and 1042-R all look like 1042. JAN-2027 is not like FEB-2027.
    """
    shorter, longer = sorted((_telling_parts(one), _telling_parts(other)), key=len)
    if not any(part.isdigit() for part in shorter):
        return shorter == longer
    if len(shorter) == 1 and shorter[0] == "".join(filter(str.isdigit, longer)):
        return True
    remaining = iter(longer)
    return all(part in remaining for part in shorter)  # each of them, and in the same order


def paid_look_alikes(db: Database, supplier: str, cents: int, invoice: str) -> Iterator[str]:
    """The invoices of this supplier and amount that were paid, and only look like this one.

    Of two that look alike, one's last number is always among the other's numbers. So each payment
    is filed under those clues, and we need not compare with every payment that was ever made.
    """
    last, numbers = _numbers_in(invoice)
    for clue in (last, *(f"ends with {number}" for number in numbers)):
        for (paid,) in db.rows(WITH_CLUE, supplier, cents, clue):
            if paid != invoice and look_alike(paid, invoice):
                yield paid


def file_payments(db: Database) -> None:
    """File the payments that are not filed yet. Call this inside a transaction."""
    for attempt, supplier, cents, invoice in db.rows(NOT_FILED):
        last, numbers = _numbers_in(invoice)
        for clue in (f"ends with {last}", *numbers):
            db.rows("INSERT INTO clues VALUES (?, ?, ?, ?)", attempt, supplier, cents, clue)


def _telling_parts(invoice: str) -> list[str]:
    return [part for part in invoice.split("-") if part not in FILLER]


def _numbers_in(invoice: str) -> tuple[str, list[str]]:
    """The last number in it, and all of its numbers: each on its own, and all of them joined."""
    numbers = [part for part in invoice.split("-") if part.isdigit()] or [""]
    return numbers[-1], sorted({*numbers, "".join(numbers)})
