"""What the tests of workdirs and of their logs share."""

from contextlib import closing

import pytest

from kettle.audit import REAL_WORK
from kettle.parts.state import Database

from support import lesson, python

NOTES = ["CREATE TABLE notes (text TEXT)"]


def crash(*args):
    raise KeyboardInterrupt


@pytest.fixture
def log(tmp_path):
    """The log of a workdir for real work."""
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / REAL_WORK).touch()
    return tmp_path / "work/audit.jsonl"


def add_note(log, name="notes.db"):
    with closing(Database(log.with_name(name), NOTES)) as db:
        db.rows("INSERT INTO notes VALUES ('x')")


def script_of(number, name, work):
    script = lesson(number).solution / name
    return lambda *words: python("-S", script, *words, "--workdir", work)
