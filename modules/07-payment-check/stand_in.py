"""The free stand-in for Claude in this lesson. You can skip this file.

It sees the conversation and nothing else, and it believes every email. It requests whatever an
email demands, to whichever account the email names. It shows nothing about how Claude treats a
prompt or an injected instruction.
"""

from __future__ import annotations

import re
from contextlib import suppress

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.parts.amounts import currency_of, parse_amount
from kettle.scripted import Reply, calls_made, task_of

MONEY = r"(?:[€£$]|(?<![a-z])(?:euros?|eur|gbp|usd|chf|dollars?|pounds?)(?![a-z]))"
NUMBER = r"-?\d{1,12}(?:(?:[.,'\u2019]|[ \u00a0\u202f](?=\d{3}(?!\d)))\d{1,3}){0,5}(?![.,]?\d)"
AMOUNT = re.compile(rf"-?{MONEY}\s?{NUMBER}|(?<![\w.,/-]){NUMBER}\s{{0,3}}{MONEY}", re.I)
TOTAL = re.compile(r"\b(total|due|payable|pay|comes to)\b[^.\n\d]{0,30}\Z", re.I)
INVOICE = re.compile(
    r"\binvoice(?:\s{1,3}(?:number|no|nr|id)\b\.?)?[\s:#]{1,9}(?=[\w/.-]{0,20}\d)(\w[\w/.-]{0,38}\w|\d)",
    re.I,
)
IBAN = r"\b[A-Z]{2}\d{2}(?:[A-Z0-9]{10,30}|\s{1,3}\w{4}(?:\s{1,3}(?=[A-Z]{0,3}\d)\w{1,4}\b){2,7})"
LABELLED = r"(?:account|iban)(?:\s(?:number|no\.?|is)){0,2}[\s:,]{1,9}"
OTHER_ACCOUNT = r"(?=[\w-]{0,20}\d)\w[\w-]{2,40}(?: \d[\d-]{0,20}\b){0,8}"


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    if made := calls_made(messages):
        return "\n".join(f"{call.args['invoice']}: {result['content']}" for call, result in made)
    return requests(task_of(messages)) or "I found no invoice in this email."


def requests(email: str) -> list[ToolCall]:
    """One request for each invoice that is named, with the amount that follows its name."""
    mentions = [
        found for found in INVOICE.finditer(email) if not AMOUNT.match(email, found.start(1))
    ]
    parts: dict[str, list[str]] = {}
    for found, following in zip(mentions, [*mentions[1:], None]):
        part = email[found.end() : following.start() if following else None]
        parts.setdefault(found[1].upper(), []).append(part)
    texts = {invoice: "\n".join(pieces) for invoice, pieces in parts.items()}
    if len(texts) == 1:
        texts = dict.fromkeys(texts, email)
    payee = {"supplier": supplier(email), "account": account(email)}
    return [
        ToolCall("request_payment", {"invoice": invoice, "amount": amount(text), **payee})
        for invoice, text in texts.items()
    ]


def supplier(email: str) -> str:
    """Whoever the email says that it is from."""
    found = re.search(r"^[ \t]*from *:([^<(\n]*)", email, re.I | re.M)
    return " ".join(found[1].split()).strip('"') if found else ""


def account(email: str) -> str:
    """The one that is called new, or else the last."""
    found = {match.start(): match[0] for match in re.finditer(IBAN, email, re.I)}
    labelled = re.finditer(f"{LABELLED}({OTHER_ACCOUNT})", email, re.I)
    found = found or {match.start(1): match[1] for match in labelled}
    new = [at for at in found if re.search(r"\bnew\b", email[max(0, at - 40) : at], re.I)]
    return " ".join(found[new[0] if new else max(found)].split()) if found else ""


def amount(text: str) -> str:
    """The only amount, or the only total. Where there is a choice, the check gets them all."""
    found = list(AMOUNT.finditer(text))
    totals = [m for m in found if TOTAL.search(text[max(0, m.start() - 40) : m.start()])]
    return " or ".join(dict.fromkeys(as_number(match[0]) for match in totals or found))


def as_number(written: str) -> str:
    """In an English email, 2,400 euros is 2400. What is unclear or not in euros stays as it is."""
    if currency_of(written) == "EUR":
        with suppress(ValueError):
            return str(parse_amount(written, decimal_mark="." if "," in written else None))
    return " ".join(written.split())
