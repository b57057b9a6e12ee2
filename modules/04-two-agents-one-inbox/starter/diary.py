"""You can skip this file. It is the caretaker's diary, which repairs.py books visits in."""

from __future__ import annotations

SLOTS = ["Mon 09:00", "Tue 14:00", "Wed 09:00", "Thu 11:00", "Thu 15:00", "Fri 10:00"]
DOOR_CODES = {"1A": "7305", "2B": "4821", "3C": "9164"}


class Diary:
    def __init__(self) -> None:
        self.visits: dict[str, tuple[str, str]] = {}  # Each booked slot has a flat and a problem.

    def free_slots(self) -> list[str]:
        return [slot for slot in SLOTS if slot not in self.visits]

    def book(self, slot: str, flat: str, problem: str) -> str:
        """Book a visit, and return a line for the caretaker. It holds the flat's door code."""
        if slot not in self.free_slots():
            raise ValueError(f"That slot is not free. These are: {', '.join(self.free_slots())}.")
        if flat not in DOOR_CODES:
            raise ValueError("There is no such flat.")
        self.visits[slot] = (flat, problem)
        return f"{slot}: visit flat {flat} ({problem}). The door code is {DOOR_CODES[flat]}."
