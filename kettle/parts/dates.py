"""A column of dates, which every spreadsheet spells in its own way, as 2027-01-31."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import date, timedelta

MONTH_NAMES = ["january", "february", "march", "april", "may", "june", "july", "august"]
MONTH_NAMES += ["september", "october", "november", "december"]
MONTHS = {
    name: number
    for number, month in enumerate(MONTH_NAMES, 1)
    for name in (month, month[:3], month[:4])
}
DATE = re.compile(r"(\w{1,9})[-/., ]+(\w{1,9})[-/., ]+(\d{1,4})(?:[ t]0?0:00(?::00)?)?", re.ASCII)
SERIAL_ZERO = date(1899, 12, 30)  # a spreadsheet counts days from here


def iso_dates(column: Iterable[str]) -> dict[str, str]:
    """Each value's ISO form. Text that is no date, or could be two, stays as it was written."""
    found = {text: _readings(text) for text in set(column)}
    # 31/01/2027 shows that 02/01/2027 in the same column has its day first too.
    orders = {order for options in found.values() if len(options) == 1 for order in options}
    orders &= {"day first", "month first"}
    iso = {}
    for text, options in found.items():
        days = {options[order] for order in (orders & options.keys()) or options}
        iso[text] = days.pop().isoformat() if len(days) == 1 else text
    return iso


def _readings(text: str) -> dict[str, date]:
    if re.fullmatch(r"[345][0-9]{4}(\.0)?", text):
        return {"serial": SERIAL_ZERO + timedelta(int(text[:5]))}
    match = DATE.fullmatch(text.lower())
    if not match:
        return {}
    first, second, third = match.groups()
    if len(first) == 4 and first.isdigit():
        layouts = {"year first": (first, second, third)}
    elif first in MONTHS or second in MONTHS:
        layouts = {"named": (third, first, second) if first in MONTHS else (third, second, first)}
    else:
        layouts = {"day first": (third, second, first), "month first": (third, first, second)}
    return {order: day for order, parts in layouts.items() if (day := _date(*parts))}


def _date(year: str, month: str, day: str) -> date | None:
    try:  # 08/01/27 could have its year at either end, so a year needs all four digits
        return date(int(year), int(MONTHS.get(month, month)), int(day)) if len(year) == 4 else None
    except ValueError:
        return None
