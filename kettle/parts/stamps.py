"""Ties a store to its workdir's audit log, so that neither can go back in time unnoticed.

Yesterday's copy of payments.db looks as healthy as today's, but it has forgotten a payment. So a
store counts its changes, in a small table called the stamp, and after each change the log gets a
`store` record with that count. The stamp also holds the hash that the log ended with at the time.
integrity.py compares the two.
"""

from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from json import loads
from pathlib import Path
from typing import NamedTuple

from ..audit import REAL_WORK, AuditLog
from ..chain import FIRST_HASH, head_path, read_head
from ..errors import RecordError
from ..run import current_run
from .logs import LOG

CREATE = """BEGIN IMMEDIATE;
CREATE TABLE kettle_stamp (changes INTEGER, merged INTEGER, log_hash TEXT);
INSERT INTO kettle_stamp VALUES (0, 0, '')"""
# The line break and the start of the line are part of the pattern, so no task can pose as this.
STORE_RECORD = re.compile(
    rb'\n\{"v": 1, "seq": \d+, "time": "([^"]*)", "run": "[^"]*", '
    rb'"event": "store", "name": ("(?:[^"\\]|\\.)*"), "changes": (\d+)'
)


class Stamp(NamedTuple):
    """What a store says about itself."""

    changes: int = 0
    merged: int = 0  # at least this many changes are in the file itself, not in SQLite's -wal file
    log_hash: str = ""  # empty if the log had no record yet


class StoreRecord(NamedTuple):
    """What the log says about one change of a store."""

    time: str
    name: str
    changes: int


class Stamper:
    """Keeps the stamp of one open store."""

    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self._path, self._db = path.absolute(), db
        self._log = AuditLog(path.with_name(LOG))
        self._file = os.stat(path)
        self._changes = _stamp_in(db).changes
        self._merged = 0 if _has_unmerged_changes(path) else self._changes

    @classmethod
    def for_store(cls, path: Path, db: sqlite3.Connection, is_new: bool) -> Stamper | None:
        """None for a store that is only for practice, which may be thrown away at any time."""
        if _has_stamp(db):
            return cls(path, db)
        if not path.with_name(REAL_WORK).exists():
            return None
        db.executescript(CREATE)
        stamper = cls(path, db)
        changes = 0 if is_new else stamper.stamp()  # all that it held before counts as one change
        db.commit()
        stamper.committed(changes, tell_log=not is_new)
        return stamper

    def stamp(self) -> int:
        """Count the change that the open transaction makes, and return its number."""
        changes = _stamp_in(self._db).changes
        if changes < self._changes or not self._is_in_place():
            raise RecordError(f"{self._path} was replaced or removed while it was in use.")
        sql = "UPDATE kettle_stamp SET changes = ?, merged = max(merged, ?), log_hash = ?"
        self._db.execute(sql, (changes + 1, self._merged, self._log_hash()))
        return changes + 1

    def committed(self, changes: int, tell_log: bool) -> None:
        """The log hears of a change after the commit, so a crash never leaves the store behind."""
        self._changes = changes
        if tell_log:
            run = current_run()
            with self._log.open(run.id if run else "") as writer:
                writer.write("store", {"name": self._path.name, "changes": changes})

    def _is_in_place(self) -> bool:
        return self._path.exists() and os.path.samestat(self._file, os.stat(self._path))

    def _log_hash(self) -> str:
        with suppress(FileNotFoundError), open(head_path(self._log.path), "rb", 0) as file:
            head = read_head(file.fileno())
            if head and head.hash != FIRST_HASH:
                return head.hash.decode()
        return ""


def _has_unmerged_changes(store: Path) -> bool:
    """SQLite keeps the latest changes in a second file while a store is open, and after a kill."""
    try:
        return os.path.getsize(f"{store}-wal") > 0
    except FileNotFoundError:
        return False


def read_stamp(store: Path) -> Stamp:
    """A store's stamp, read without changing any file. One that was never stamped has 0 changes."""
    if not _has_unmerged_changes(store):
        with suppress(sqlite3.DatabaseError):  # someone may have begun to write just now
            return _read(store, "immutable=1")
    try:
        stamp = _read(store, "mode=ro")
    except sqlite3.DatabaseError as error:
        raise RecordError(f"Cannot use {store}: {error}") from None
    # An old copy that lies beside today's -wal file shows today's stamp, but lacks what came
    # between the two. So we also read the file on its own.
    with suppress(sqlite3.DatabaseError):
        alone = _read(store, "immutable=1")
        if alone.changes < stamp.merged:
            return alone
    return stamp


def store_records(log: Path) -> Iterator[StoreRecord]:
    """The log's `store` records. A pattern finds them many times faster than parsing each line."""
    with suppress(FileNotFoundError), open(log, "rb") as file:
        for block in iter(partial(file.read, 1_000_000), b""):
            for time, name, changes in STORE_RECORD.findall(b"\n" + block + file.readline()):
                yield StoreRecord(time.decode("ascii", "replace"), loads(name), int(changes))


def _read(store: Path, how: str) -> Stamp:
    with closing(sqlite3.connect(f"{store.absolute().as_uri()}?{how}", uri=True)) as db:
        return _stamp_in(db) if _has_stamp(db) else Stamp()


def _has_stamp(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'kettle_stamp'").fetchall())


def _stamp_in(db: sqlite3.Connection) -> Stamp:
    return Stamp(*db.execute("SELECT changes, merged, log_hash FROM kettle_stamp").fetchall()[0])
