import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kettle import RecordError
from kettle.parts.state import Database

FIRST = "CREATE TABLE counter (n); INSERT INTO counter VALUES (0)"
SECOND = "ALTER TABLE counter ADD COLUMN note DEFAULT 'new'"


def test_transactions_take_turns_from_the_very_first_open(tmp_path):
    def add_one(_):
        with closing(Database(tmp_path / "s.db", [FIRST])) as state, state.transaction() as db:
            (n,) = db.execute("SELECT n FROM counter").fetchone()
            db.execute("UPDATE counter SET n = ?", (n + 1,))
            return n

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(add_one, range(24))) == list(range(24))


def test_a_failed_transaction_changes_nothing(tmp_path):
    with closing(Database(tmp_path / "s.db", [FIRST])) as state:
        with pytest.raises(sqlite3.ProgrammingError), state.transaction() as db:
            db.execute("UPDATE counter SET n = 9")
            db.execute("SELECT ?")
        assert state.rows("SELECT n FROM counter")[0]["n"] == 0


def test_an_older_file_is_upgraded_and_a_newer_or_broken_one_is_refused(tmp_path):
    path = tmp_path / "s.db"
    Database(path, [FIRST]).close()
    with closing(Database(path, [FIRST, SECOND])) as state:
        assert tuple(state.rows("SELECT * FROM counter")[0]) == (0, "new")
    with pytest.raises(RecordError, match="newer kettle"):
        Database(path, [FIRST])
    path.write_text("not a database" * 100)
    with pytest.raises(RecordError, match="Cannot use"):
        Database(path, [FIRST])
