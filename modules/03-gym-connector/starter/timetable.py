"""The gym's weekly timetable and its members, read from two CSV files.

You can skip this file. gym.py uses it to find a class by its id.
"""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import NamedTuple

from kettle.parts.fresh import FreshFile
from kettle.parts.tables import Row, cell_error, parse_table, read_table

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEK = timedelta(days=7)
TIME = re.compile(r"(\d\d?)(?:[:.h](\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


class Slot(NamedTuple):
    """A line of the timetable. It has a weekday and no date, so it never goes out of date."""

    code: str
    name: str
    weekday: int
    at: time
    places: int
    regulars: int  # places that are held every week

    def next_after(self, now: datetime) -> GymClass:
        day = now.date() + timedelta(days=(self.weekday - now.weekday()) % 7)
        starts = datetime.combine(day, self.at)
        return GymClass(starts if starts > now else starts + WEEK, self)


class GymClass(NamedTuple):
    """A slot on one date: what a member books."""

    starts: datetime
    slot: Slot

    @property
    def id(self) -> str:
        # With the date in it, an id from last week's chat cannot book this week's class.
        return f"{self.slot.code}/{self.starts.date()}"


class Timetable:
    def __init__(self, folder: Path) -> None:
        self._slots = FreshFile(folder / "classes.csv", _slots_by_code)
        members = read_table(folder / "members.csv", ["member_id"], key="member_id")
        self.members = [member["member_id"] for member in members]

    @property
    def slots(self) -> dict[str, Slot]:
        """As the file has them now, because a server may run while the gym cancels a class."""
        return self._slots.read()

    def get(self, class_id: str) -> GymClass | None:
        """The class with this id, be it past or future."""
        code, _, day = class_id.rpartition("/")
        slots = self.slots
        try:
            slot = slots[code]
            found = GymClass(datetime.combine(date.fromisoformat(day), slot.at), slot)
        except (KeyError, ValueError):
            return None
        return found if found.id == class_id and found.starts.weekday() == slot.weekday else None


def spelled_out(moment: datetime) -> str:
    """With its weekday, so that a model never has to work one out from a date."""
    return f"{WEEKDAYS[moment.weekday()]} {moment:%Y-%m-%d %H:%M}"


def _slots_by_code(data: bytes, source: str) -> dict[str, Slot]:
    columns, numbers = ("code", "name", "day", "time", "places"), ("places", "regulars")
    rows = parse_table(data, source, columns, key="code", numbers=numbers, optional=["regulars"])
    return {row["code"]: _slot(source, row) for row in rows}


def _slot(source: str, row: Row) -> Slot:
    if not row["name"]:
        raise cell_error(source, row, "name", "it is empty")
    places, regulars = row["places"], row["regulars"] or 0
    if places < 0 or places != int(places):
        raise cell_error(source, row, "places", f"{places} is not a whole number from 0 up")
    if not 0 <= regulars <= places or regulars != int(regulars):
        cause = f"{regulars} is not a whole number from 0 to the {places} places"
        raise cell_error(source, row, "regulars", cause)
    when = _weekday(source, row), _time(source, row)
    return Slot(row["code"], row["name"], *when, int(places), int(regulars))


def _weekday(source: str, row: Row) -> int:
    written = row["day"].lower().rstrip(".")
    for number, name in enumerate(WEEKDAYS):
        if len(written) >= 2 and f"{name.lower()}s".startswith(written):  # Tu, Tues, Tuesdays
            return number
    raise cell_error(source, row, "day", f"{row['day']!r} is not a weekday, such as Tuesday")


def _time(source: str, row: Row) -> time:
    found = TIME.fullmatch(row["time"])
    # A bare 7 could be morning or evening, and 0.25 is how a spreadsheet stores 06:00.
    if found and (found[2] or found[3]) and not row["time"].startswith("0."):
        hour, minute, half = int(found[1]), int(found[2] or 0), (found[3] or "").lower()
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise cell_error(
        source, row, "time", f"{row['time']!r} is not a time, such as 18:30 or 6:30 pm"
    )
