"""Work that must not be lost or taken on twice: stored first, then done one job at a time."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Container
from hashlib import sha256
from pathlib import Path
from typing import Any, Callable, Literal, NamedTuple, NoReturn

from ..errors import KettleError, report_bug
from ..files import locked
from ..jsontext import to_json
from .state import Database

# A finished job keeps only its key and fingerprint: enough to recognise a redelivery.
VERSIONS = [
    """CREATE TABLE jobs (
        key TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, turn INTEGER, content TEXT, notes TEXT
    );
    CREATE INDEX waiting ON jobs (turn) WHERE turn IS NOT NULL"""
]
LAST_TURN = "(SELECT coalesce(max(turn), 0) + 1 FROM jobs WHERE turn IS NOT NULL)"
LOOK_SECONDS = 0.5  # how soon a job that another process added is seen
MAX_PAUSE_SECONDS = 60
MAX_WAIT_SECONDS = 3600  # the longest that a service can make a job wait


class Job(NamedTuple):
    key: str
    content: Any
    notes: dict[str, Any]  # what the worker noted about it so far, perhaps before a crash


class Later(KettleError):
    """The job cannot be done yet. It keeps its turn, unless it should `step_aside` for others.

    `wait` is the least number of seconds before the next try, such as a service has asked for.
    """

    def __init__(self, why: str, step_aside: bool = False, wait: float = 0) -> None:
        super().__init__(why)
        self.step_aside = step_aside
        self.wait = wait
        self.key = ""  # the queue fills in which job it was


class _Pause(NamedTuple):
    """How a job was put off last time."""

    why: str = ""
    seconds: float = 0.5
    until: float = 0  # on the clock of time.monotonic

    def next(self, later: Later) -> _Pause:
        """Twice as long as this one, within the limits."""
        seconds = max(min(2 * self.seconds, MAX_PAUSE_SECONDS), min(later.wait, MAX_WAIT_SECONDS))
        return _Pause(str(later), seconds, time.monotonic() + seconds)


class WorkQueue:
    """Any number of threads and processes may add jobs and work on them."""

    def __init__(self, path: Path) -> None:
        self._db = Database(path, VERSIONS)
        self._added = threading.Event()

    def add(
        self, key: str, content: Any, meaning: Any = None
    ) -> Literal["new", "repeat", "conflict"]:
        """Store a job, on the disk by the time that this returns. A known key is not stored:
        it is a repeat if its `meaning` (by default its content) is the same, else a conflict."""
        fingerprint = sha256(to_json(content if meaning is None else meaning).encode()).hexdigest()
        with self._db.transaction() as db:
            known = db.execute("SELECT fingerprint FROM jobs WHERE key = ?", (key,)).fetchone()
            if known:
                return "repeat" if known[0] == fingerprint else "conflict"
            values = (key, fingerprint, to_json(content))
            db.execute(f"INSERT INTO jobs VALUES (?, ?, {LAST_TURN}, ?, '{{}}')", values)
        self._added.set()
        return "new"

    def note(self, job: Job, **notes: Any) -> None:
        """Add to the job's notes. Note what you are about to do, and a second try can finish it."""
        kept = to_json({**job.notes, **notes})
        self._db.rows("UPDATE jobs SET notes = ? WHERE key = ?", kept, job.key)
        job.notes.update(notes)

    def is_waiting(self, key: str) -> bool:
        return bool(self._db.rows("SELECT 1 FROM jobs WHERE key = ? AND turn IS NOT NULL", key))

    def work_next(self, do: Callable[[Job], None], passing_over: Container[str] = ()) -> bool:
        """Give the oldest job to `do`; False if there is none. It is finished once `do` returns.

        After a crash the same job comes first again, so `do` must be safe to repeat.
        """
        # The system frees the lock if we die, so there is no lease to expire.
        with locked(f"{self._db.path}.worker"):
            job = self._oldest(passing_over)
            if job is None:
                return False
            try:
                _attempt(do, job)
            except Later as later:
                later.key = job.key
                if later.step_aside:
                    self._step_aside(job)
                raise
            finish = "UPDATE jobs SET turn = NULL, content = NULL, notes = NULL WHERE key = ?"
            self._db.rows(finish, job.key)
            return True

    def _oldest(self, passing_over: Container[str]) -> Job | None:
        sql, turn = "SELECT * FROM jobs WHERE turn > ? ORDER BY turn LIMIT 1", 0
        while rows := self._db.rows(sql, turn):
            key, turn = rows[0]["key"], rows[0]["turn"]
            if key not in passing_over:
                return Job(key, json.loads(rows[0]["content"]), json.loads(rows[0]["notes"]))
        return None

    def _step_aside(self, job: Job) -> None:
        with self._db.transaction(tell_log=False) as db:  # one job may do this every minute
            db.execute(f"UPDATE jobs SET turn = {LAST_TURN} WHERE key = ?", (job.key,))

    def work_until(self, key: str, do: Callable[[Job], None], tell: Callable[[str], None]) -> None:
        """Work until this job is finished. Raises `Later` if this one, or every job, must wait."""
        aside: set[str] = set()
        while self.is_waiting(key):
            try:
                self.work_next(do, passing_over=aside)
            except Later as later:
                if later.key == key or not later.step_aside:
                    raise
                tell(str(later))
                aside.add(later.key)

    def work_forever(self, do: Callable[[Job], None], tell: Callable[[str], None]) -> NoReturn:
        """Work as jobs arrive. When one must wait, `tell` why, and try it again ever more slowly.

        A job that has stepped aside holds up no other while it waits.
        """
        pauses: dict[str, _Pause] = {}
        while True:
            self._added.clear()
            resting = {key for key, pause in pauses.items() if pause.until > time.monotonic()}
            try:
                if not self.work_next(do, passing_over=resting):
                    pauses = {key: pauses[key] for key in resting}  # the others are finished
                    self._added.wait(LOOK_SECONDS)
            except Later as later:
                before = pauses.get(later.key, _Pause())
                if str(later) != before.why:
                    tell(str(later))
                pauses[later.key] = pause = before.next(later)
                if not later.step_aside:
                    time.sleep(pause.seconds)
                    pauses[later.key] = pause._replace(until=0)

    def forget_all(self) -> None:
        self._db.rows("DELETE FROM jobs")

    def close(self) -> None:
        self._db.close()


def _attempt(do: Callable[[Job], None], job: Job) -> None:
    try:
        do(job)
    except (KettleError, OSError):
        raise
    except Exception as error:  # a bug that one job sets off must not block all the others
        report_bug(f"the work on {job.key}")
        raise Later(f"{job.key} waits: it met a {type(error).__name__}.", step_aside=True) from None
