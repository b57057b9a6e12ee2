"""Handles each message once. You need only the function `identity`, below the imports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Callable

from kettle import InputError
from kettle.clock import timestamp
from kettle.files import open_private, sync_folder
from kettle.jsontext import to_json
from kettle.parts.claims import claimed
from kettle.parts.mail import Mail
from kettle.parts.state import Database
from kettle.parts.text import visible
from kettle.parts.unfinished import Attempt, UnfinishedWork
from kettle.parts.workqueue import Later

from drafts import make_draft
from verdict import Verdict


def identity(mail: Mail) -> tuple[str, ...]:
    """Two mails with the same identity count as one message, and only the first is handled."""
    # TODO 5: A mail that was delivered twice must get one answer, and a different mail must never
    # be mistaken for it. The Message-ID alone is not enough, as a sender may repeat or omit it.
    # A Mail has the fields sender, sender_name, reply_to, date, subject, text and message_id.
    # BEGIN ANSWER
    return (mail.sender, mail.date, mail.subject, mail.text, mail.message_id)
    # END ANSWER


# You can skip the rest of this file. It remembers which messages are handled, even when several
# workers share an inbox or one of them is killed.

MAX_TRIES = 3  # a message that kills its worker must not do so for ever
STATE = "handled.db"
VERSIONS = [
    """CREATE TABLE messages (
        key TEXT PRIMARY KEY, file TEXT, sender TEXT, tries INTEGER,
        outcome TEXT, why TEXT, run TEXT, time TEXT)"""
]


def key_of(mail: Mail) -> str:
    """A name for the message's files, with none of the sender's characters in it."""
    return sha256(to_json(identity(mail)).encode()).hexdigest()[:32]


class Worker:
    def __init__(self, workdir: Path, consider: Callable[[Mail], Verdict]) -> None:
        self.workdir, self.consider = workdir, consider
        self.claims, self.drafts = workdir / "claims", workdir / "drafts"
        for folder in (self.claims, self.drafts):
            folder.mkdir(exist_ok=True)
        self.state = Database(workdir / STATE, VERSIONS)

    def work(self, inbox: Iterable[tuple[str, Mail]]) -> Iterator[tuple[str, Mail, Verdict]]:
        """Pass over what another worker holds. Come back to it, in case that worker dies.

        While the model's service is out, this raises `Later`, and the other messages stay new.
        """
        held = []
        with closing(UnfinishedWork(self.workdir)) as unfinished:
            for name, mail in inbox:
                if verdict := self._claim(name, mail, unfinished, wait=False):
                    yield name, mail, verdict
                else:
                    held.append((name, mail))
            for name, mail in held:
                if verdict := self._claim(name, mail, unfinished, wait=True):
                    yield name, mail, verdict

    def _claim(
        self, name: str, mail: Mail, unfinished: UnfinishedWork, wait: bool
    ) -> Verdict | None:
        """A claim is a lock on a file, which the system frees the moment that its holder dies."""
        key = key_of(mail)
        with claimed(self.workdir, key, wait) as is_ours:
            if not is_ours:
                return None
            with unfinished.attempt(key, name) as attempt:  # all tries at a message share one cap
                return self._handle(key, name, mail, attempt)

    def _handle(self, key: str, name: str, mail: Mail, attempt: Attempt) -> Verdict:
        """Write the draft out of sight, record the message as handled, and then show the draft.

        Die before the record, and the next worker starts again. Die after it, and the next
        worker only does the last step. Either way a person gets one draft.
        """
        hidden = self.claims / f"{key}.draft"
        if first := self._handled_as(key):
            verdict = Verdict("skipped", f"Already handled as {first}.")
        else:
            hidden.unlink(missing_ok=True)
            verdict = self._try(key, name, mail)
            if verdict.outcome == "failed" and not _is_a_verdict(verdict, attempt):
                return self._leave_open(key, verdict, attempt.setback)
            if verdict.outcome == "drafted":
                _write_to_disk(hidden, make_draft(mail, verdict.text))
            self._record(key, verdict)
        attempt.finish()
        with suppress(FileNotFoundError):
            hidden.replace(self.drafts / f"{key}.eml")
        return verdict

    def _handled_as(self, key: str) -> str | None:
        rows = self.state.rows("SELECT file FROM messages WHERE key = ? AND outcome NOT NULL", key)
        return rows[0]["file"] if rows else None

    def _try(self, key: str, name: str, mail: Mail) -> Verdict:
        with self.state.transaction() as db:
            new = "INSERT OR IGNORE INTO messages (key, file, sender, tries) VALUES (?, ?, ?, 0)"
            db.execute(new, (key, visible(name), mail.sender))
            (tries,) = db.execute("SELECT tries FROM messages WHERE key = ?", (key,)).fetchone()
            db.execute("UPDATE messages SET tries = tries + 1 WHERE key = ?", (key,))
        if tries >= MAX_TRIES:
            return Verdict("for a person", f"A worker died on it {tries} times.")
        try:
            return self.consider(mail)
        except InputError:  # a mistake in the set-up is not the message's fault
            self._forgive_try(key)
            raise

    def _forgive_try(self, key: str) -> None:
        self.state.rows("UPDATE messages SET tries = tries - 1 WHERE key = ?", key)

    def _leave_open(self, key: str, verdict: Verdict, setback: Later | None) -> Verdict:
        self._forgive_try(key)
        if setback and not setback.step_aside:
            raise setback
        if setback:
            verdict = verdict._replace(outcome="waiting", text=str(setback))
        self.state.rows("UPDATE messages SET why = ? WHERE key = ?", visible(verdict.text), key)
        return verdict

    def _record(self, key: str, verdict: Verdict) -> None:
        why = f"drafts/{key}.eml" if verdict.outcome == "drafted" else visible(verdict.text)
        done = "UPDATE messages SET outcome = ?, why = ?, run = ?, time = ? WHERE key = ?"
        self.state.rows(done, verdict.outcome, why, verdict.run_id, timestamp(), key)


def _is_a_verdict(failure: Verdict, attempt: Attempt) -> bool:
    """Whether the agents had a fair try. An outage or a wrong key says nothing about a message."""
    return bool(failure.model_calls) and not attempt.setback and not attempt.model_error


def _write_to_disk(path: Path, content: bytes) -> None:
    with open(open_private(path), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    sync_folder(path.parent)
