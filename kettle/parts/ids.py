"""Ids and names as people type them, and as spreadsheets save them."""

from __future__ import annotations

import re
import unicodedata


def without_decimals(some_id: str) -> str:
    """Some exports take the id 100234 for a number, and write 100234.0."""
    return re.sub(r"^([0-9]+)[.,]00?$", r"\1", some_id)


def spelling(some_id: str) -> str:
    """One spelling to look things up by: `#a-1001` finds A-1001, and `ana` finds Ana."""
    plain = " ".join(unicodedata.normalize("NFC", some_id).split()).lstrip("#").casefold()
    return without_decimals(plain)
