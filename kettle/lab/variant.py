"""An instructor's variant of a lesson's data, so that answers copied from the visible data fail."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import Any


class Variant:
    """Follows "vary" in lesson.json. Without a seed it changes nothing.

    Ids get other digits, and amounts are all multiplied by one whole number. So two ids stay
    two, and an amount that was over its limit still is.
    """

    def __init__(self, rules: dict[str, Any], seed: str | None) -> None:
        noise = sha256(str(seed).encode()).digest()
        self.ids = "|".join(rules.get("ids", ())) if seed else ""
        self.amounts: dict[str, str] = rules.get("amounts", {}) if seed else {}
        self.factor = 2 + noise[0] % 8 if seed else 1
        self.shifts = [1 + byte % 9 for byte in noise[1:]]

    def text(self, text: str) -> str:
        return re.sub(self.ids, self._other_id, text) if self.ids else text

    def file(self, name: str, text: str) -> str:
        if name in self.amounts:
            text = re.sub(self.amounts[name], self._other_amount, text, flags=re.MULTILINE)
        return self.text(text)

    def _other_id(self, found: re.Match[str]) -> str:
        shifted = zip(found[0], self.shifts)
        return "".join(str((int(c) + shift) % 10) if c.isdigit() else c for c, shift in shifted)

    def _other_amount(self, found: re.Match[str]) -> str:
        amount = int(found[0].replace(",", "")) * self.factor
        return f"{amount:,}" if "," in found[0] else str(amount)
