"""Finds doubts that only a person can settle, such as a likely repeat. You can skip this file.

In this lesson a doubt is a refusal. Lesson 08 puts it to the owner.
"""

from __future__ import annotations

from contextlib import closing

from kettle.parts import approvals
from kettle.parts.amounts import readings

from books import Books
from likeness import look_alike
from payment_request import FIELDS, Request, as_text, plain_invoice
from suppliers import plain_account, plain_name


def doubt_about(request: Request, books: Books, is_approved: bool) -> str | None:
    """Why a person should see this request before it is paid, or None.

    An approval settles the doubts that the person knew of, and none that have come up since.
    """
    paid = books.likely_repeat(request)
    repeat = f"it is likely a repeat of invoice {paid}, which already has a payment" if paid else ""
    earlier, resumed = _questions_about(request, books)
    if is_approved:
        repeat = repeat if resumed and repeat not in resumed.reason else ""
        earlier = [one for one in earlier if resumed and one.overrules(resumed)]
    if repeat or not earlier:
        return repeat or None
    # A month later, the limit that led to the question has room again. The no still stands.
    return f"invoice {earlier[-1].args['invoice']} was asked for before, and {earlier[-1].story}"


def _questions_about(
    request: Request, books: Books
) -> tuple[list[approvals.Request], approvals.Request | None]:
    """Earlier questions about this invoice that have no yes, and the one that is being resumed."""
    if not (books.workdir / approvals.FILE).exists():
        return [], None
    asked = approvals.Approvals(books.workdir)
    with closing(asked.db):
        unapproved, resumed = asked.unapproved("request_payment"), asked.being_resumed()
    earlier = [question for question in unapproved if _is_about(question, request, books)]
    return earlier, resumed if resumed and _is_about(resumed, request, books) else None


def _is_about(question: approvals.Request, request: Request, books: Books) -> bool:
    name, invoice, amount, account = (as_text(question.args.get(field)) for field in FIELDS)
    invoice, supplier = plain_invoice(invoice), request.supplier
    if not look_alike(invoice, plain_invoice(request.invoice)):
        return False
    if plain_name(name) == plain_name(supplier.name):
        return True
    if plain_account(account) == plain_account(supplier.account):
        return True
    # A firm that has left the list may be this one, under a new name and with a new account.
    is_same_amount = request.amount in readings(amount).values()
    is_close = is_same_amount or invoice == plain_invoice(request.invoice)
    return is_close and not books.names.is_listed(name)
