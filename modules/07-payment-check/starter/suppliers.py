"""Reads the supplier list, which only a person may change. You can skip this file."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from kettle import InputError
from kettle.parts.tables import Row, cell_error, read_table, rows_by

LIMITS = ("limit_eur", "limit_30_days_eur")


class Supplier(NamedTuple):
    name: str
    account: str
    limit: Decimal  # for one invoice
    limit_30_days: Decimal  # for all payments of the last 30 days together


def read_suppliers(path: Path) -> dict[str, Supplier]:
    """Each supplier under its `plain_name`. One bad row refuses the whole list."""
    columns = ("supplier", "account", "limit_eur")
    table = read_table(path, columns, numbers=LIMITS, optional=LIMITS[1:])
    rows = rows_by(table, "supplier", path, plain_name)
    if not rows:
        raise InputError(f"{path}: there are no suppliers in it")
    return {name: _supplier(path, row) for name, row in rows.items()}


def _supplier(path: Path, row: Row) -> Supplier:
    if not plain_account(row["account"]):
        # A spreadsheet turns a long account number into 1.23457E+17, and its digits are gone.
        cause = f"{row['account']!a} is not an account; write it out in letters and digits"
        raise cell_error(path, row, "account", cause if row["account"] else "it is empty")
    for column in LIMITS:
        if row[column] is not None and row[column] <= 0:
            raise cell_error(path, row, column, "a limit must be more than 0")
    total = row["limit_30_days_eur"] or row["limit_eur"]
    return Supplier(row["supplier"], row["account"], row["limit_eur"], total)


def plain_name(name: str) -> str:
    """One spelling for a name, whatever its case, spacing or Unicode form. Similar is not same."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(" +", " ", unicodedata.normalize("NFKC", folded)).strip(" ")


def plain_account(account: str) -> str:
    """An account in capitals, without spaces. Empty if it holds what no account does."""
    packed = re.sub("[ \u00a0\u202f]", "", account)
    # Test before upper(), which would turn some look-alike letters into real ones.
    return packed.upper() if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9./-]{0,63}", packed) else ""
