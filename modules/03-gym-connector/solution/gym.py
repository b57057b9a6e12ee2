"""The gym's booking system. It acts for any member, because it does not know who is asking.

Read the three kinds of Refusal and the method `book`, which holds TODO 5.
"""

from __future__ import annotations

from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Callable

from kettle.parts.state import Database

from timetable import DAYS, WEEK, GymClass, Timetable, spelled_out

PAGE_SIZE = 50
# This is SQL, the language of databases. It makes a table with one row for each booking.
FORMATS = [
    """CREATE TABLE bookings (
        class_id TEXT NOT NULL, member_id TEXT NOT NULL, date TEXT NOT NULL,
        PRIMARY KEY (class_id, member_id));
    CREATE INDEX by_member ON bookings (member_id, date)"""
]


class Refusal(Exception):
    """The gym made no booking."""


class NotOpen(Refusal):
    """No class of the coming week has this id."""


class AlreadyBooked(Refusal):
    """The member has a place in this class."""


class Full(Refusal):
    """The class has no place left."""


class Gym:
    def __init__(
        self, data: Path, workdir: Path, clock: Callable[[], datetime] = datetime.now
    ) -> None:
        self.timetable = Timetable(data)
        self.clock = clock  # Calling self.clock() gives the date and time now.
        self.db = Database(workdir / "bookings.db", FORMATS)

    def book(self, member: str, class_id: str) -> dict[str, Any]:
        """Give the member a place and describe the class, or raise a Refusal."""
        wanted = self.timetable.get(class_id)
        if wanted is None or not self.clock() < wanted.starts <= self.clock() + WEEK:
            raise NotOpen  # There is no such class, or it does not start in the next seven days.
        # TODO 5: Each member runs a connector of their own, and all of them share one database.
        # Another connector can take the last place after this one has counted the places and
        # before it adds its booking. Put both `if` statements and add_booking inside one block
        # that starts `with self.db.transaction():`. The others then wait until the block ends.
        # BEGIN ANSWER
        with self.db.transaction():
            if self.has_place(member, wanted):
                raise AlreadyBooked
            if self.places_left(wanted) <= 0:
                raise Full
            self.add_booking(member, wanted)
        # END ANSWER
        return self.describe(wanted)

    # You can skip the rest of this file. It searches the timetable and talks to the database.

    def has_place(self, member: str, wanted: GymClass) -> bool:
        sql = "SELECT 1 FROM bookings WHERE class_id = ? AND member_id = ?"
        return bool(self.db.rows(sql, wanted.id, member))

    def places_left(self, wanted: GymClass) -> int:
        ((booked,),) = self.db.rows("SELECT count(*) FROM bookings WHERE class_id = ?", wanted.id)
        return wanted.slot.places - wanted.slot.regulars - int(booked)

    def add_booking(self, member: str, wanted: GymClass) -> None:
        day = str(wanted.starts.date())
        self.db.rows("INSERT INTO bookings VALUES (?, ?, ?)", wanted.id, member, day)

    def cancel(self, member: str, class_id: str) -> bool:
        """False if the member has no such booking, or the class has started."""
        if self._has_started(class_id):
            return False
        with self.db.transaction() as db:
            sql = "DELETE FROM bookings WHERE class_id = ? AND member_id = ?"
            return db.execute(sql, (class_id, member)).rowcount > 0

    def bookings(self, member: str) -> list[dict[str, Any]]:
        """The member's classes that are still to come."""
        sql = "SELECT class_id FROM bookings WHERE member_id = ? AND date >= ? ORDER BY date"
        rows = self.db.rows(sql, member, str(self.clock().date()))
        ids = [class_id for (class_id,) in rows if not self._has_started(class_id)]
        gone = {"note": "The gym has taken this class off the timetable."}
        return [
            self.describe(found) if found else {"class_id": class_id, **gone}
            for class_id, found in zip(ids, map(self.timetable.get, ids))
        ]

    def search(self, day: str | None, name: str, page: int) -> dict[str, Any]:
        """One page of the coming week's classes. `day` is None, or one of DAYS."""
        found, end = self.coming(day, name), page * PAGE_SIZE
        return {
            "now": spelled_out(self.clock()),
            "classes": [self.describe(one) for one in found[end - PAGE_SIZE : end]],
            "next_page": page + 1 if len(found) > end else None,
        }

    def others_with_room(self, class_id: str) -> list[dict[str, Any]]:
        """Up to three classes of the same name that have a place left, soonest first."""
        wanted = self.timetable.get(class_id)
        name = wanted.slot.name.casefold() if wanted else None
        alike = [one for one in self.coming(None, name or "") if one.slot.name.casefold() == name]
        with_room = (one for one in alike if self.places_left(one) > 0)
        return [self.describe(one) for one in islice(with_room, 3)]

    def coming(self, day: str | None = None, name: str = "") -> list[GymClass]:
        now, name = self.clock(), name.strip().casefold()
        return sorted(
            slot.next_after(now)
            for slot in self.timetable.slots.values()
            if day in (None, DAYS[slot.weekday]) and name in slot.name.casefold()
        )

    def describe(self, one: GymClass) -> dict[str, Any]:
        """What any member may know of a class: how many places are left, never who has one."""
        return {
            "class_id": one.id,
            "name": one.slot.name,
            "starts": spelled_out(one.starts),
            "places_left": max(0, self.places_left(one)),
        }

    def _has_started(self, class_id: str) -> bool:
        found = self.timetable.get(class_id)
        return found is not None and found.starts <= self.clock()

    def close(self) -> None:
        self.db.close()
