"""Calls that wait for a person, kept on disk so that the process may exit.

A request goes one way: waiting, decided, resuming, closed. It holds one call of one run, so its
answer can serve no other. docs/approvals.md has the rules.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from hashlib import sha256
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ..audit import AuditLog
from ..clock import timestamp
from ..errors import InputError, KettleError
from ..files import locked
from ..jsontext import to_json
from ..loop import Agent
from ..model import ToolCall
from ..questions import Approval, Question
from ..restoring import read_paused, waiting_call, with_budget_spent
from ..run import Result, current_run
from .state import Database

FILE = "approvals.db"
MAX_HOURS = 24 * 365
FORMAT_1 = """
CREATE TABLE requests (
    id TEXT PRIMARY KEY, state TEXT, agent TEXT, run TEXT, tool TEXT, args TEXT, reason TEXT,
    asked REAL, terms TEXT, answer TEXT, made_in TEXT, paused TEXT
);
CREATE INDEX still_open ON requests (asked) WHERE state != 'closed'
"""
COLUMNS = "id, state, agent, run, tool, args, reason, asked, terms, answer, made_in"


class Terms(NamedTuple):
    """How a run waits. They are stored with its request."""

    hours: float = 72  # from the asking until the request, and any approval of it, expires
    safe_to_repeat: bool = False  # every tool refuses to do the same thing twice
    script: str | None = None  # a program that takes `resume ID --workdir DIR`
    settings: Any = None  # plain JSON: what it takes to build the same agent again. No secrets


DEFAULT_TERMS = Terms()


class Request(NamedTuple):
    id: str
    state: str
    agent: str
    run: str
    tool: str
    args: Any
    reason: str  # the policy's or the check's, never the model's
    asked: float
    terms: Terms
    answer: Approval | None
    made_in: str

    @property
    def expires(self) -> float:
        return self.asked + self.terms.hours * 3600

    @property
    def has_expired(self) -> bool:
        return time.time() >= self.expires

    @property
    def is_due(self) -> bool:
        """Whether its run has nothing more to wait for."""
        return self.state != "closed" and (self.answer is not None or self.has_expired)


class CannotDecide(KettleError):
    """The request has been answered, or has expired."""


class Approvals:
    """One workdir's requests. Any number of threads and processes may share them."""

    def __init__(self, workdir: str | Path) -> None:
        self.workdir = Path(workdir)
        self.path = self.workdir / FILE
        self.db = Database(self.path, [FORMAT_1])

    def run(self, agent: Agent, task: str, terms: Terms = DEFAULT_TERMS, **options: Any) -> Result:
        """Like `agent.run`, with its options. A `waiting` run's request is on the disk."""
        if not 0 < terms.hours <= MAX_HOURS:
            raise InputError(f"A request may wait for up to {MAX_HOURS} hours, not {terms.hours}.")
        terms = terms._replace(script=terms.script and str(Path(terms.script).resolve()))
        result = agent.run(task, wait=True, **options)
        if result.question:
            with self.db.transaction():
                self._keep(agent, result.question, result, terms)
        return result

    def open_requests(self) -> list[Request]:
        sql = f"SELECT {COLUMNS} FROM requests WHERE state != 'closed' ORDER BY asked"
        return [*map(_request, self.db.rows(sql))]

    def get(self, request_id: str) -> Request | None:
        sql = f"SELECT {COLUMNS} FROM requests WHERE id = ?"
        rows = self.db.rows(sql, request_id) if request_id.isascii() else []
        return _request(rows[0]) if rows else None

    def decide(self, request_id: str, approved: bool, person: str, why: str = "") -> Request:
        """Record a person's answer. The first one stands."""
        if current_run():
            raise KettleError("An agent's run cannot answer a request. Only a person can.")
        if not person.strip():
            raise InputError("An answer needs the name of the person who gives it.")
        with self.db.transaction():
            request = self._undecided(request_id)
            answer = Approval(approved, person, timestamp(), why)
            fields = {"request": request.id, "tool": request.tool, "args": request.args}
            fields.update(approved=approved, person=person, why=why)
            with AuditLog(self.workdir / "audit.jsonl").open(request.run) as log:
                log.write("decision", fields, sync=True)  # no record, no act
            sql = "UPDATE requests SET state = 'decided', answer = ? WHERE id = ?"
            self.db.rows(sql, to_json(answer), request.id)
        return request._replace(state="decided", answer=answer)

    def resume(self, request_id: str, build: Callable[[Any], Agent]) -> Result | None:
        """Go on with a request's run, on the agent `build(settings)`. None if it is not due."""
        with locked(self.workdir / "resume.lock"):
            request = self.get(request_id)
            if request is None or not request.is_due:
                return None
            agent = build(request.terms.settings)
            paused = self._claim(request)
            result = agent.resume(paused, _answer_to(waiting_call(paused), request))
            # An error before the call had its result leaves the request open, like a crash.
            if result.outcomes or result.paused:
                with self.db.transaction():
                    self._close(request)
                    if result.question:
                        self._keep(agent, result.question, result, request.terms)
            return result

    def was_made_here(self, request: Request) -> bool:
        """Whether this user's own program wrote it: the file is no copy, and nobody else's."""
        status = self.path.stat()
        if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
            return False
        return request.made_in == self._identity()

    def clear(self) -> None:
        """For a free test only: forget every request."""
        self.db.rows("DELETE FROM requests")

    def _keep(self, agent: Agent, question: Question, result: Result, terms: Terms) -> None:
        call, reason = question.call, question.reason
        args = to_json(call.args)
        # The id comes from the call, so an id typed from an old list cannot mean another call.
        request_id = sha256(f"{call.name} {args}".encode()).hexdigest()[:10]
        while self.get(request_id):  # the same call has been asked before
            request_id = os.urandom(5).hex()
        self.db.rows(
            "INSERT INTO requests VALUES (?, 'waiting', ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?)",
            *(request_id, agent.name, result.run_id, call.name, args, to_json(reason)),
            *(time.time(), to_json(terms._asdict()), self._identity(), to_json(result.paused)),
        )

    def _undecided(self, request_id: str) -> Request:
        request = self.get(request_id)
        if request is None:
            raise InputError(f"{self.path}: there is no request {request_id}")
        if answer := request.answer:
            verb = "approved" if answer.approved else "denied"
            raise CannotDecide(f"{request_id} was already {verb} by {answer.person}.")
        if request.has_expired or request.state != "waiting":
            raise CannotDecide(f"{request_id} has expired. The agent must be asked afresh.")
        return request

    def _claim(self, request: Request) -> dict[str, Any]:
        """The paused run, marked on the disk as taken up before any of it happens."""
        sql = "SELECT paused FROM requests WHERE id = ?"
        paused = read_paused(json.loads(self.db.rows(sql, request.id)[0][0]))
        if request.state != "resuming":
            self.db.rows("UPDATE requests SET state = 'resuming' WHERE id = ?", request.id)
            return paused
        # We hold the lock, so whoever took it up before us died. The tool may or may not have run.
        if request.terms.safe_to_repeat:
            return with_budget_spent(paused)
        self._close(request)
        raise KettleError(
            f"The run of {request.id} was cut off, and its tools are not safe to repeat, so it is "
            f"closed. See whether {request.tool} took effect: the log's run is {request.run}."
        )

    def _close(self, request: Request) -> None:
        self.db.rows("UPDATE requests SET state = 'closed', paused = NULL WHERE id = ?", request.id)

    def _identity(self) -> str:
        return to_json([str(self.path.resolve()), self.path.stat().st_ino])


def _answer_to(call: ToolCall, request: Request) -> Approval | None:
    """The request's answer, if `call` is exactly the call that the person was shown."""
    if (call.name, to_json(call.args)) != (request.tool, to_json(request.args)):
        return None
    # A no lasts. A yes that comes to be used too late counts as a no, and so does silence.
    if request.answer and not (request.answer.approved and request.has_expired):
        return request.answer
    return Approval(False, "nobody", timestamp(), "The request expired.")


def _request(row: sqlite3.Row) -> Request:
    fields = dict(row)
    for name in ("args", "reason", "terms", "answer"):
        fields[name] = json.loads(fields[name] or "null")
    fields["terms"] = Terms(**fields["terms"])
    fields["answer"] = fields["answer"] and Approval(*fields["answer"])
    return Request(**fields)
