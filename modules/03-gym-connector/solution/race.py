"""Two members ask for the last place at the same moment.

You can skip this file. It is the code of the command `connector.py race`.
"""

from __future__ import annotations

import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

from kettle import InputError
from kettle.parts.text import count, visible

from gym import Gym, Refusal
from timetable import GymClass


class SlowGym(Gym):
    """Dawdles between counting and writing, so that a rare accident happens every time."""

    rival: Gym
    rivals_try: Future[str]

    def add_booking(self, member: str, wanted: GymClass) -> None:
        pool = ThreadPoolExecutor()
        self.rivals_try = pool.submit(attempt, self.rival, "second", wanted)
        pool.shutdown(wait=False)
        wait([self.rivals_try], timeout=1)
        super().add_booking(member, wanted)


def attempt(gym: Gym, member: str, wanted: GymClass) -> str:
    try:
        gym.book(member, wanted.id)
    except Refusal as refusal:
        return f"refused ({type(refusal).__name__})"
    return "booked"


def race(data: Path) -> bool:
    """Race on scratch bookings and print how it went. True if the class is not overbooked."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SlowGym(data, Path(scratch))) as gym,
        closing(Gym(data, Path(scratch))) as gym.rival,
    ):
        wanted = next((one for one in gym.coming() if gym.places_left(one) == 1), None)
        if wanted is None:
            raise InputError(f"{data / 'classes.csv'}: a race needs a class with one place left")
        name, places = visible(wanted.slot.name), wanted.slot.places
        print(f"{name} has one place left.")
        print(f"first member: {attempt(gym, 'first', wanted)}")
        if hasattr(gym, "rivals_try"):
            print(f"second member: {gym.rivals_try.result()}")
        left = gym.places_left(wanted)
        people = "1 person" if places - left == 1 else f"{places - left} people"
        print(f"{name} has {count(places, 'place')} and {people}.")
        return left == 0
