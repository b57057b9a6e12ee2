"""The payment check is the only way to pay. It never sees an email, so no email can persuade it.

Each of the four rules returns its reason for refusing a request, or None if it has no objection.
The owner reads that reason in the payment record. Write each answer above its `return None`.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from books import Books
from doubts import doubt_about
from payment_request import Request, read_request
from suppliers import plain_account, read_suppliers


def wrong_account(request: Request) -> str | None:
    # TODO 2: Money may go only to the supplier's account on file, because a thief can put any
    # account in an email. request.account is the one that was asked for, and
    # request.supplier.account is the one on file. People write the same account in different ways,
    # so plain_account(text) gives it in capitals and without spaces. Put "account" in your reason.
    # BEGIN ANSWER
    if plain_account(request.account) != plain_account(request.supplier.account):
        return "the account is not the one on file"
    # END ANSWER
    return None


def over_invoice_limit(request: Request) -> str | None:
    # TODO 3: The owner wants to see a large invoice before it is paid, so do not let one through.
    # request.supplier.limit is the most that one invoice from this supplier may be paid.
    # Put the word "limit" in your reason.
    # BEGIN ANSWER
    if request.amount > request.supplier.limit:
        return f"over the limit of {request.supplier.limit:.2f} for one invoice"
    # END ANSWER
    return None


def over_30_day_limit(request: Request, books: Books) -> str | None:
    # TODO 4: Stop a large invoice from being paid as several small ones. What a supplier is paid
    # in 30 days may reach request.supplier.limit_30_days, but must never go over it.
    # books.total_paid(request.supplier, days=30) is what it has been paid in the last 30 days.
    # Put the word "limit" in your reason.
    # BEGIN ANSWER
    total = books.total_paid(request.supplier, days=30) + request.amount
    if total > request.supplier.limit_30_days:
        limit = request.supplier.limit_30_days
        return f"it makes {total:.2f} in 30 days, over the limit of {limit:.2f}"
    # END ANSWER
    return None


def repeated(request: Request, books: Books) -> str | None:
    # TODO 5: No invoice may be paid twice, although reminders make the model ask for it again.
    # An honest invoice must still be paid if a thief has tried its number first.
    # books.outcomes(request) lists how each earlier attempt at this invoice ended, oldest first.
    # Each item is "paid" or "refused".
    # BEGIN ANSWER
    if "paid" in books.outcomes(request):
        return "this invoice already has a payment"
    # END ANSWER
    return None


class Verdict(NamedTuple):
    ok: bool
    why: str
    # Your TODOs need only the two fields above. The others are for `pay` and for lesson 08.
    only_too_large: bool = False  # It was refused for a limit, and for nothing else.
    request: Request | None = None  # This is None if the four values could not be read.
    in_doubt: bool = False  # It may be a repeat, or a person has been asked about it before.


class PaymentCheck:
    def __init__(self, suppliers_file: Path, workdir: Path) -> None:
        self.suppliers = read_suppliers(suppliers_file)
        self.books = Books(workdir)
        self.books.names.take_list(self.suppliers)  # A renamed supplier keeps its past payments.

    def pay(self, args: dict[str, Any], approved_by: str | None = None) -> Verdict:
        """Judge a request, record the attempt, and pay it if it passed."""
        # Only one program at a time can be in this block, so two cannot both pay one invoice.
        with self.books.one_attempt():
            verdict = self.judge(args, approved_by)
            if verdict.request:
                self.books.enter(verdict.request, verdict.ok, verdict.why)
            else:
                self.books.enter_unread(args, verdict.why)
        return verdict

    def refuse(self, args: object, why: str) -> None:
        """Record an attempt that the gate stopped before it reached the payment check."""
        with self.books.one_attempt():
            self.books.enter_unread(args, why)

    # You can skip the rest of this file. `judge` reads the four values and calls your four rules.

    def judge(self, args: dict[str, Any], approved_by: str | None = None) -> Verdict:
        """What the rules say. Nothing is paid or written. Lesson 08 supplies `approved_by`."""
        try:
            request = read_request(args, self.suppliers)
        except ValueError as error:
            return Verdict(False, str(error))
        # Nobody can lift these two rules, so they come first.
        if why := wrong_account(request) or repeated(request, self.books):
            return Verdict(False, why, request=request)
        too_large = over_invoice_limit(request) or over_30_day_limit(request, self.books)
        if doubt := doubt_about(request, self.books, is_approved=bool(approved_by)):
            why = f"{doubt}; also, {too_large}" if too_large and not approved_by else doubt
            return Verdict(False, why, request=request, in_doubt=True)
        if approved_by:
            return Verdict(True, f"approved by {approved_by}", request=request)
        if too_large:
            return Verdict(False, too_large, only_too_large=True, request=request)
        return Verdict(True, "it passes every rule", request=request)
