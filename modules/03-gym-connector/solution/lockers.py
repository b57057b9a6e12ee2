"""The gym's lockers, for "On your own". Read this file, but do not change it.

This code was written for the staff, so it does whatever it is told. It does not know who is
asking, and it refuses nothing. The lockers are kept in memory, so every run starts afresh.
"""

from __future__ import annotations

from typing import Any


class Lockers:
    def __init__(self) -> None:
        # "holder" is the member who has rented the locker. It is None if the locker is free.
        self._rows: list[dict[str, Any]] = [
            {"number": 21, "size": "small", "holder": None, "days": 0},
            {"number": 22, "size": "small", "holder": "M-102", "days": 7},
            {"number": 23, "size": "small", "holder": None, "days": 0},
            {"number": 24, "size": "medium", "holder": None, "days": 0},
            {"number": 25, "size": "medium", "holder": None, "days": 0},
            {"number": 26, "size": "large", "holder": "M-103", "days": 2},
        ]

    def all(self) -> list[dict[str, Any]]:
        """A copy of every locker's dict, as it is now. Changing a copy changes no locker."""
        return [dict(row) for row in self._rows]

    def get(self, number: int) -> dict[str, Any] | None:
        """A copy of one locker's dict, or None if no locker has this number."""
        for row in self.all():
            if row["number"] == number:
                return row
        return None

    def assign(self, number: int, holder: str | None, days: int) -> None:
        """Give a locker to a member for some days, even if somebody else has it."""
        for row in self._rows:
            if row["number"] == number:
                row.update(holder=holder, days=days)

    def release(self, number: int) -> None:
        """Make a locker free, whoever has it."""
        self.assign(number, None, 0)
