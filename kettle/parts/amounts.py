"""Numbers as people write them: 180,50 and 2.400,00 and $2,400.00. Never a guess."""

from __future__ import annotations

import re
from decimal import Decimal

MAX_CHARS = 50
SPREADSHEET_DIGITS = 15  # it turns any further digits of a number into zeros
CURRENCIES = {"€": "EUR", "eur": "EUR", "euro": "EUR", "euros": "EUR", "£": "GBP", "gbp": "GBP"}
CURRENCIES.update({"$": "USD", "usd": "USD", "dollar": "USD", "dollars": "USD"})
# Each pattern is compiled when it is first used, because many scripts never read an amount.
CURRENCY = r"(?i)[€£$]|(?<![a-z])(?:euros?|eur|gbp|usd|dollars?)(?![a-z])"
SCIENTIFIC = r"-?[0-9](?:([.,])([0-9]+))?[Ee]([+-]?[0-9]{1,2})"


def _spelling(decimal_mark: str, other_mark: str) -> str:
    group = f"[{other_mark} '\u2019\u00a0\u2009\u202f]"
    # Groups of three, or of two and then three as in India. One group mark serves throughout.
    grouped = rf"[1-9]\d{{0,2}}({group})(?:(?:\d{{3}}\2)*|(?:\d{{2}}\2)*)\d{{3}}"
    return rf"(?a)(\d*|{grouped})(?:[{decimal_mark}](\d+|-))?"


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def parse_amount(
    text: str, currency: str | None = None, decimal_mark: str | None = None
) -> Decimal:
    """The one number that `text` can mean, or a ValueError that says why there is none.

    With `currency` ("EUR"), an amount in another one is refused. `decimal_mark` settles 2.400
    where the context tells which mark the writer uses; it changes no amount that is clear.
    """
    found = readings(text)
    if not found and re.fullmatch(SCIENTIFIC, text.strip()):
        raise ValueError(f"{text[:MAX_CHARS]!r} has lost digits; save the column as plain numbers")
    if not found:
        raise ValueError(f"{text[:MAX_CHARS]!r} is not a number" if text.strip() else "it is empty")
    if currency and currency_of(text) not in (None, currency):
        raise ValueError(f"{text!r} is not in {currency}")
    if decimal_mark in found:
        return found[decimal_mark]
    low, high = min(found.values()), max(found.values())
    if low != high:
        raise ValueError(f"{text!r} could be {high} or {low.normalize():f}; write the one you mean")
    return low


def readings(text: str) -> dict[str, Decimal]:
    """What `text` means if the decimal mark is a point, and what if it is a comma."""
    if len(text) > MAX_CHARS:
        return {}
    if text.isascii() and text.isdigit():  # by far the most common case
        return dict.fromkeys(SPELLINGS, Decimal(text))
    whole, _, cents = text.partition(".")
    if text.isascii() and whole.isdigit() and len(cents) == 2 and cents.isdigit():  # and the next
        return {".": Decimal(whole if cents == "00" else text)}
    if scientific := re.fullmatch(SCIENTIFIC, text.strip()):
        # 4.00E+01 is 40. 1.23E+05 is no number that we can use: its last digits are gone.
        mark, fraction, power = scientific.groups("")
        number = Decimal(scientific[0].replace(",", "."))
        number = Decimal(int(number)) if number == int(number) else number
        return dict.fromkeys(mark or SPELLINGS, number) if int(power) <= len(fraction) else {}
    sign, digits = _split_sign(_without_currency(text))
    found = {}
    for mark, spelling in SPELLINGS.items():
        match = re.fullmatch(spelling, _without_currency(digits) if sign else digits)
        if match and re.search(r"\d", match[0]):
            whole, fraction = re.sub(r"\D", "", match[1]) or "0", match[3] or ""
            # 40.0 and 40,- are 40, and should print as 40 too.
            found[mark] = Decimal(f"{sign}{whole}.{fraction if fraction.strip('0-') else ''}")
    return found


def written_out(text: str) -> str:
    """An id that a spreadsheet saved as 1.23456E+05 is 123456. Any other text stays as it is.

    Raises a ValueError if digits are gone. A code such as 2E10 has no plus sign, and stays.
    """
    found = re.fullmatch(SCIENTIFIC, text)
    if not found or not found[3].startswith("+") or len(found[3]) < len("+05"):
        return text
    exact = readings(text)
    if not exact or int(found[3]) >= SPREADSHEET_DIGITS:
        raise ValueError(
            f"{text[:MAX_CHARS]!r} has lost digits; export it again, and if you open it in a "
            "spreadsheet, import this column as text"
        )
    return f"{min(exact.values()):f}"


def currency_of(text: str) -> str | None:
    found = re.search(CURRENCY, text)
    return CURRENCIES.get(found[0].lower(), found[0]) if found else None


def _without_currency(text: str) -> str:
    """Drop one currency sign from either end. One in the middle is left to spoil the number."""
    text = text.strip()
    found = re.search(CURRENCY, text)
    if found and (found.start() == 0 or found.end() == len(text)):
        return (text[: found.start()] + text[found.end() :]).strip()
    return text


def _split_sign(text: str) -> tuple[str, str]:
    if text.startswith("(") and text.endswith(")"):  # an accountant's minus
        return "-", text[1:-1]
    if text.startswith(("-", "\u2212")):
        return "-", text[1:]
    return "", text.removeprefix("+")
