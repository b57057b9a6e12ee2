"""Turns the four values that a model sent into a Request to judge. You can skip this file."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any, NamedTuple

from kettle.jsontext import to_json
from kettle.parts.amounts import parse_amount

from suppliers import Supplier, plain_account, plain_name

FIELDS = ("supplier", "invoice", "amount", "account")
MAX_AMOUNT = 1_000_000_000


class Request(NamedTuple):
    """All that the payment check is told. It has no field for the email's text."""

    supplier: Supplier  # the row on file
    invoice: str
    amount: Decimal  # in euros, more than 0
    account: str  # where the request wants the money to go


def read_request(args: dict[str, Any], suppliers: dict[str, Supplier]) -> Request:
    """The request, or a ValueError that says why these values make none."""
    name, invoice, amount, account = (as_text(args.get(field)) for field in FIELDS)
    supplier = suppliers.get(plain_name(name))
    if supplier is None:
        raise ValueError("the supplier is not on the list")
    if not re.fullmatch(r" *#?[A-Za-z0-9][A-Za-z0-9 ./_#-]{0,39}", invoice):
        raise ValueError("an invoice number is 1 to 40 plain letters, digits, spaces or . / _ # -")
    if not plain_account(account):
        raise ValueError("the account is missing, or holds characters that no account has")
    return Request(supplier, invoice.strip(), _euros(amount), account)


def _euros(text: str) -> Decimal:
    try:
        amount = parse_amount(text, currency="EUR")
    except ValueError as error:
        raise ValueError(f"bad amount: {error}") from None
    if not 0 < amount < MAX_AMOUNT or amount != round(amount, 2):
        raise ValueError("bad amount: it must be more than 0, under a billion, and in whole cents")
    return amount


def as_text(value: object) -> str:
    """A model may send any JSON. As text, `true` and NaN are plainly not numbers."""
    if value is None:
        return ""
    return value if isinstance(value, str) else to_json(value).strip('"')


def plain_invoice(invoice: str) -> str:
    """C-12, c12 and #C 012 are one invoice. 1-12 and 11-2 are two."""
    parts = re.findall(r"[A-Z]+|[0-9]+", invoice.upper())
    return "-".join(part.lstrip("0") or "0" for part in parts)
