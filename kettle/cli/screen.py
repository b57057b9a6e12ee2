"""Colour, for a terminal that wants it."""

from __future__ import annotations

import os
import sys

CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def is_fancy() -> bool:
    """Whether escape codes will be obeyed rather than shown. The old Windows console shows them."""
    if not sys.stdout.isatty() or os.environ.get("TERM") == "dumb":
        return False
    return os.name != "nt" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ


def paint(text: str, colour: str) -> str:
    if os.environ.get("NO_COLOR") or not is_fancy():
        return text
    return f"\x1b[{CODES[colour]}m{text}\x1b[0m"


def next_step(command: str, why: str = "") -> str:
    return f"Next: {paint(f'python3 -m kettle {command}', 'cyan')}{f'   ({why})' if why else ''}"
