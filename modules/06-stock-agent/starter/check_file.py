"""Formats and finds the lines of stock-check.txt.

You can skip this file. It has nothing for you to write.
"""

from __future__ import annotations

import json
import re
from pathlib import Path

NAME = "stock-check.txt"
NOT_CHECKED = "not checked"


def format_line(order_id: str, product: str, verdict: str) -> str:
    # In quotes, a product that is called "LT-101 OK" cannot pass for a verdict.
    name = product if re.fullmatch(r'[^\s"]+', product) else json.dumps(product, ensure_ascii=False)
    return f"{order_id} {name} {verdict}"


def lines_of(path: Path, order_id: str) -> list[str]:
    if not path.exists():
        return []
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return [line.rstrip("\n") for line in file if line.startswith(f"{order_id} ")]
