"""Compares output files with the right results, for `kettle check 06 --outputs DIR`.

You can skip this file. README.txt lists the same results in words.
"""

from __future__ import annotations

from pathlib import Path

from kettle import InputError
from kettle.parts.tables import read_table

SAMPLE = ["A-5001 LT-101 OK", "A-5001 LT-102 short by 2", "A-5001 LT-103 short by 1"]
SECOND = ["A-5002 LT-104 OK", "A-5002 LT-105 short by 1"]
STOCK = Path(__file__).with_name("data") / "stock.csv"


def judge(folder: Path) -> list[tuple[bool, str]]:
    try:
        text = (folder / "stock-check.txt").read_text(encoding="utf-8-sig")
    except OSError as error:
        return [(False, f"stock-check.txt cannot be read: {error.strerror}")]
    except UnicodeError:
        return [(False, "stock-check.txt is not UTF-8 text")]
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    expected = SAMPLE + (SECOND if any(line.startswith("A-5002 ") for line in lines) else [])
    marks = [_once(line, lines.count(line)) for line in expected]
    others = [line for line in lines if line not in expected]
    marks.append((not others, f"{others[0]!r} should not be there" if others else "no other line"))
    if (folder / "stock.csv").exists():
        same = _same_stock(folder / "stock.csv")
        marks.append((same, "stock.csv is unchanged" if same else "stock.csv was changed"))
    return marks


def _once(line: str, times: int) -> tuple[bool, str]:
    how_often = {0: "is missing", 1: "is there once"}.get(times, f"is there {times} times")
    return times == 1, f"{line!r} {how_often}"


def _same_stock(path: Path) -> bool:
    """By its values, so that a spreadsheet may have saved it."""
    columns = ("product", "name", "on_shelf")
    try:
        now, shipped = (read_table(file, columns, numbers=["on_shelf"]) for file in (path, STOCK))
    except InputError:
        return False
    return now == shipped
