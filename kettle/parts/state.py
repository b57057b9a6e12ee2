"""State that must survive a crash: one SQLite file, shared by threads and processes."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import RecordError
from ..files import locked

WAIT_SECONDS = 60  # for another process's transaction


class Database:
    """`versions[0]` is the SQL that creates format 1, `versions[1]` takes that to format 2, ...

    Never edit a version that was released. Add one, and every older file is brought up to date.
    """

    def __init__(self, path: Path, versions: Sequence[str]) -> None:
        self.path = path
        self._turn = threading.RLock()
        # SQLite does not queue those who set a new file up at once, so a lock file does.
        with self._explained(), locked(f"{path}.lock"):
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
            self._db = sqlite3.connect(
                path, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._db.row_factory = sqlite3.Row
            self._upgrade(versions)

    def _upgrade(self, versions: Sequence[str]) -> None:
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > len(versions):
            self._db.close()
            raise RecordError(f"{self.path} is in format {found}, which needs a newer kettle.")
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")  # a commit is on the disk when it returns
        for number, sql in enumerate(versions[found:], found + 1):
            self._db.executescript(f"BEGIN; {sql}; PRAGMA user_version = {number}; COMMIT;")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and one at a time: what you read in here stays true until you leave."""
        with self._turn, self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        """Run one statement on its own. Values go in by `?`, never into the SQL's text."""
        with self._turn, self._explained():
            return self._db.execute(sql, values).fetchall()

    def close(self) -> None:
        with self._turn:
            self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # these are the caller's to handle or to fix
        except sqlite3.DatabaseError as error:
            raise RecordError(f"Cannot use {self.path}: {error}") from None
