"""The payment check: the only way to pay. It never sees an email, so no email can persuade it.

Each rule returns why it refuses a request, or None if it has no objection.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from books import Books
from doubts import doubt_about
from payment_request import Request, read_request
from suppliers import plain_account, read_suppliers


def wrong_account(request: Request) -> str | None:
    # TODO 2: request.account is what was asked for, and request.supplier.account is on file.
    # Refuse any other account, with the reason "the account is not the one on file".
    # Spaces and letter case do not make it another: see plain_account.
    return None


def over_invoice_limit(request: Request) -> str | None:
    # TODO 3: One invoice may be for as much as request.supplier.limit, and no more.
    # Put the word "limit" in your reason.
    return None


def over_30_day_limit(request: Request, books: Books) -> str | None:
    # TODO 4: books.total_paid(request.supplier, days=30) is what this supplier has had lately.
    # That total must never pass request.supplier.limit_30_days. Put "limit" in your reason.
    return None


def repeated(request: Request, books: Books) -> str | None:
    # TODO 5: books.outcomes(request) lists what became of earlier attempts at this invoice,
    # such as ["refused", "paid"]. Which of them should stop this one? Your reason is
    # "this invoice already has a payment".
    return None


class Verdict(NamedTuple):
    ok: bool
    why: str
    only_too_large: bool = False  # refused for a limit, and for nothing else
    request: Request | None = None  # None if the values made no request
    in_doubt: bool = False  # it may be a repeat, or a person has been asked about it before


class PaymentCheck:
    def __init__(self, suppliers_file: Path, workdir: Path) -> None:
        self.suppliers = read_suppliers(suppliers_file)
        self.books = Books(workdir)
        self.books.names.take_list(self.suppliers)  # so that a renamed supplier keeps its past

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

    def pay(self, args: dict[str, Any], approved_by: str | None = None) -> Verdict:
        """Judge a request, record the attempt, and pay it if it passed."""
        # One step for all three, or two processes could both find an invoice unpaid.
        with self.books.one_attempt():
            verdict = self.judge(args, approved_by)
            if verdict.request:
                self.books.enter(verdict.request, verdict.ok, verdict.why)
            else:
                self.books.enter_unread(args, verdict.why)
        return verdict

    def refuse(self, args: object, why: str) -> None:
        """Record an attempt that was stopped before it got here."""
        with self.books.one_attempt():
            self.books.enter_unread(args, why)
