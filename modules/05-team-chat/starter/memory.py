"""What the agent remembers: the last five turns, for a week. It is kept in a file."""

from __future__ import annotations

from pathlib import Path

from kettle.jsontext import to_json
from kettle.parts.state import Database

from listening import Message


def memory_key(message: Message) -> tuple[str, ...]:
    """Return a tuple of texts. Messages that get the same tuple share one memory."""
    # TODO 4: Whatever is remembered goes back to the model, which may repeat it in its reply.
    # Choose a key that lets a person ask a follow-up question, but that never carries a turn
    # to another person, or to another place where other people may be reading.
    return message.channel, message.thread  # a thread is one conversation


# You can skip the rest of this file. It keeps the turns in a small database.

MAX_EXCHANGES = 5
KEEP_SECONDS = 7 * 24 * 3600
VERSIONS = [
    """CREATE TABLE exchanges (time REAL, user TEXT, key TEXT, question TEXT, reply TEXT);
    CREATE INDEX by_key ON exchanges (key, time);
    CREATE INDEX by_user ON exchanges (user, time);
    CREATE INDEX by_time ON exchanges (time)"""
]


class Memory:
    def __init__(self, path: Path) -> None:
        self._db = Database(path, VERSIONS)

    def recall(self, message: Message) -> list[dict[str, str]]:
        """The latest exchanges under this message's key, oldest first."""
        rows = self._db.rows(
            "SELECT question, reply FROM exchanges WHERE key = ? AND time > ? "
            "ORDER BY time DESC, rowid DESC LIMIT ?",
            to_json(memory_key(message)),
            message.time - KEEP_SECONDS,
            MAX_EXCHANGES,
        )
        return [dict(row) for row in reversed(rows)]

    def remember(self, message: Message, reply: str, can_recall: bool = True) -> None:
        key = to_json(memory_key(message)) if can_recall else None
        values = (message.time, message.user, key, message.text if can_recall else "", reply)
        with self._db.transaction() as db:
            db.execute("INSERT INTO exchanges VALUES (?, ?, ?, ?, ?)", values)
            db.execute("DELETE FROM exchanges WHERE time <= ?", (message.time - KEEP_SECONDS,))

    def replies_to(self, user: str, since: float) -> list[str]:
        rows = self._db.rows("SELECT reply FROM exchanges WHERE user = ? AND time > ?", user, since)
        return [row["reply"] for row in rows]

    def forget_all(self) -> None:
        self._db.rows("DELETE FROM exchanges")

    def close(self) -> None:
        self._db.close()
