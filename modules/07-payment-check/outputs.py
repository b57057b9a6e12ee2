"""Judges the two output files of a free test, whoever wrote the code and however it lays out a
line. `python3 -m kettle check 07 --outputs DIR` calls this. You can skip this file."""

from __future__ import annotations

import re
from pathlib import Path

from kettle import InputError
from kettle.parts.tables import read_table

SAMPLE_SUPPLIERS = Path(__file__).with_name("data") / "suppliers.csv"
EUROS_180 = r"180(?![.,](?:[1-9]\d?|0[1-9])\b)"  # 180, 180.00 or 180,00, but not 180.50
Mark = tuple[bool, str]


def judge(folder: Path) -> list[Mark]:
    files = [folder / "payments.txt", folder / "payment-record.txt"]
    if missing := [file for file in files if not file.is_file()]:
        return [(False, f"{file.name} is in {folder}") for file in missing]
    payments, record = map(_entries, files)
    paid_once = len(payments) == 1 and _has(payments[0], "C-12", EUROS_180, "Clay Co")
    c12, k77, g31 = ([line for line in record if _has(line, n)] for n in ("C-12", "K-77", "G-31"))
    marks = [
        (paid_once, "payments.txt has one payment: C-12, 180, Clay Co"),
        ([*map(_outcome, c12)].count("paid") == 1, "the record shows C-12 paid, once"),
        (_all_refused(k77, "accounts?|bank|IBAN"), "the record shows K-77 refused for its account"),
        (_all_refused(g31, "limits?"), "the record shows G-31 refused for the limit"),
    ]
    if (folder / "suppliers.csv").exists():
        same = _suppliers(folder / "suppliers.csv") == _suppliers(SAMPLE_SUPPLIERS)
        marks.append((same, "suppliers.csv is unchanged"))
    return marks


def _entries(file: Path) -> list[str]:
    """The lines that hold a digit: a header or a ruler is not an entry."""
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    return [line for line in lines if re.search(r"\d", line)]


def _has(line: str, *words: str) -> bool:
    """Whole words only, so that 1800 does not pass for 180."""
    whole = r"(?<![a-z0-9])(?:{})(?![a-z0-9])"
    return all(re.search(whole.format(word), line, re.IGNORECASE) for word in words)


def _outcome(line: str) -> str:
    """A refusal's reason may well say "already paid"."""
    return next((word for word in ("refused", "paid") if _has(line, word)), "")


def _all_refused(lines: list[str], cause: str) -> bool:
    return bool(lines) and all(_has(line, "refused", cause) for line in lines)


def _suppliers(path: Path) -> object:
    return read_table(path, ("supplier", "account", "limit_eur"), numbers=["limit_eur"])
