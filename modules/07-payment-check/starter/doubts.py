"""What code cannot settle about a request, and only a person can. Nothing to write here.

In this lesson a doubt is a refusal. Lesson 08 puts it to the owner.
"""

from __future__ import annotations

from contextlib import closing

from kettle.parts.approvals import FILE, Approvals

from books import Books
from likeness import look_alike
from payment_request import Request, as_text, plain_invoice


def doubt_about(request: Request, books: Books) -> str | None:
    """Why a person should see this request before it is paid, or None."""
    if paid := books.likely_repeat(request):
        return f"it is likely a repeat of invoice {paid}, which already has a payment"
    return _asked_before(request, books)


def _asked_before(request: Request, books: Books) -> str | None:
    """A month later, the limit that led to the question has room again. The no still stands."""
    if not (books.workdir / FILE).exists():
        return None
    approvals = Approvals(books.workdir)
    with closing(approvals.db):
        unapproved = approvals.unapproved("request_payment")
    for earlier in reversed(unapproved):
        supplier, invoice = (as_text(earlier.args.get(name)) for name in ("supplier", "invoice"))
        is_same = look_alike(plain_invoice(invoice), plain_invoice(request.invoice))
        if is_same and books.names.may_mean(supplier, request.supplier):
            return f"invoice {invoice} was asked for before, and {earlier.story}"
    return None
