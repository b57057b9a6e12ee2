"""Calls that wait for a person, kept on disk so that the process may exit.

A request goes one way: waiting, decided, resuming, closed. It holds one call of one run, so its
answer can serve no other. docs/approvals.md has the rules.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ..audit import AuditLog
from ..clock import timestamp
from ..errors import InputError, KettleError
from ..jsontext import to_json
from ..loop import Agent
from ..model import Model, ToolCall
from ..policy import Decision
from ..questions import Approval, Question
from ..restoring import read_paused, waiting_call, with_budget_spent
from ..run import Result, Run, current_run
from ..supervising import supervised
from .claims import claimed
from .logs import LOG
from .matters import matter_of
from .programs import fingerprint
from .state import Database
from .unfinished import going_on_with

FILE = "approvals.db"
MAX_HOURS = 24 * 365
FORMAT_1 = """
CREATE TABLE requests (
    id TEXT PRIMARY KEY, state TEXT, agent TEXT, run TEXT, tool TEXT, args TEXT, reason TEXT,
    asked REAL, terms TEXT, answer TEXT, made_in TEXT, paused TEXT
);
CREATE INDEX still_open ON requests (asked) WHERE state != 'closed'
"""
# The empty text marks the old rows that are yet to get their `matter_of`.
FORMAT_2 = """
ALTER TABLE requests ADD COLUMN code TEXT;
ALTER TABLE requests ADD COLUMN unapproved TEXT;
UPDATE requests SET unapproved = '' WHERE answer IS NULL OR answer NOT LIKE '[true%';
CREATE INDEX not_approved ON requests (unapproved, asked) WHERE unapproved IS NOT NULL
"""
COLUMNS = "id, state, agent, run, tool, args, reason, asked, terms, answer, made_in, code"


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
    code: str | None  # the `fingerprint` of the program that asked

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

    @property
    def story(self) -> str:
        """What became of a request that has no yes, in words for the next person who is asked."""
        if self.answer and not self.answer.approved:
            day, why = self.answer.time[:10], self.answer.why.strip().rstrip(".")
            return f"{self.answer.person} denied it on {day}" + (f": {why}" if why else "")
        state = "has expired" if self.has_expired or self.state == "closed" else "is still open"
        return f"it was put to a person as request {self.id}, which {state}"


class CannotDecide(KettleError):
    """The request has been answered, or has expired."""


class Approvals:
    """One workdir's requests. Any number of threads and processes may share them."""

    def __init__(self, workdir: str | Path) -> None:
        self.workdir = Path(workdir)
        self.path = self.workdir / FILE
        self.db = Database(self.path, [FORMAT_1, FORMAT_2])
        for old in self._requests("unapproved = ''"):
            self._remember_no(old)

    def run(self, agent: Agent, task: str, terms: Terms = DEFAULT_TERMS, **options: Any) -> Result:
        """Like `agent.run`, with its options. A `waiting` run's request is on the disk."""
        if not 0 < terms.hours <= MAX_HOURS:
            raise InputError(f"A request may wait for up to {MAX_HOURS} hours, not {terms.hours}.")
        terms = terms._replace(script=terms.script and str(Path(terms.script).resolve()))
        with supervised(partial(self._join, None)):
            result = agent.run(task, wait=True, **options)
        if result.question:
            with self.db.transaction():
                self._keep(agent, result.question, result, terms)
        return result

    def open_requests(self) -> list[Request]:
        return self._requests("state != 'closed' ORDER BY asked")

    def get(self, request_id: str) -> Request | None:
        found = self._requests("id = ?", request_id) if request_id.isascii() else []
        return found[0] if found else None

    def unapproved(self, tool: str) -> list[Request]:
        """The calls of a tool that a person denied or has not answered, with no yes since."""
        return self._requests("unapproved IS NOT NULL AND state != 'resuming' AND tool = ?", tool)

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
            with AuditLog(self.workdir / LOG).open(request.run) as log:
                log.write("decision", fields, sync=True)  # no record, no act
            sql = "UPDATE requests SET state = 'decided', answer = ? WHERE id = ?"
            self.db.rows(sql, to_json(answer), request.id)
            if not approved:
                self._remember_no(request)
        return request._replace(state="decided", answer=answer)

    def resume(self, request_id: str, build: Callable[[Any], Agent]) -> Result | None:
        """Go on with a request's run, on the agent `build(settings)`.

        Returns None if it is not due, or if another thread or process is resuming it just now.
        """
        with claimed(self.workdir, f"request {request_id}", wait=False) as is_ours:
            request = self.get(request_id) if is_ours else None
            if request is None or not request.is_due:
                return None
            agent = build(request.terms.settings)
            if agent.name != request.agent:
                raise KettleError(f"{request.agent} asked this, so {agent.name} cannot resume it.")
            with going_on_with(self.workdir, request.run) as attempt:
                result = self._go_on(request, agent)
                if attempt:
                    attempt.keep_or_finish(result, still_waits=not _has_moved_on(result))
                if _has_moved_on(result):
                    with self.db.transaction():
                        self._close(request)
                        if result.question:
                            self._keep(agent, result.question, result, request.terms)
            return result

    def _go_on(self, request: Request, agent: Agent) -> Result:
        paused = self._claim(request)
        answer = _answer_to(waiting_call(paused), request)
        with supervised(partial(self._join, request)):
            return agent.resume(paused, answer)

    def _join(self, resumed: Request | None, run: Run, model: Model) -> None:
        """Let a run that is about to start know of earlier answers, and let us hear of its own."""
        record = run.gate.record

        def record_and_hear(event: str, fields: dict[str, Any], sync: bool) -> None:
            record(event, fields, sync)
            if event == "approval":
                self._hear_answer(run, fields, resumed)

        run.gate.record, run.gate.recall = record_and_hear, self._recall

    def _recall(self, call: ToolCall) -> Decision | None:
        """Once a person has been asked about something, only a person's yes settles it."""
        matter = matter_of(call.name, call.args)
        found = self._requests("unapproved = ? ORDER BY asked DESC LIMIT 1", matter)
        if not found or found[0].state == "resuming":
            return None
        return Decision("ask", f"This was asked before, and {found[0].story}.", "check")

    def _hear_answer(self, run: Run, fields: dict[str, Any], resumed: Request | None) -> None:
        call = ToolCall(fields["tool"], fields["args"])
        matter = matter_of(call.name, call.args)
        if fields["approved"] is True:
            self.db.rows("UPDATE requests SET unapproved = NULL WHERE unapproved = ?", matter)
        elif resumed and matter == matter_of(resumed.tool, resumed.args):
            self._remember_no(resumed)
        else:  # an approver said no on the spot, so there is no request yet to remember it by
            answer = Approval(False, fields["person"], fields["decided"], fields["why"])
            self._insert(call, run.name, run.id, state="closed", answer=to_json(answer))

    def _remember_no(self, request: Request) -> None:
        sql = "UPDATE requests SET unapproved = ? WHERE id = ?"
        self.db.rows(sql, matter_of(request.tool, request.args), request.id)

    def was_made_here(self, request: Request) -> bool:
        """Whether this user's own program wrote it: the file is no copy, and nobody else's."""
        return self.is_private() and request.made_in == self._identity()

    def is_private(self) -> bool:
        """Whether this user owns the file, and nobody else may write it."""
        status = self.path.stat()
        if not hasattr(os, "getuid"):  # on Windows, the folder's permissions see to that
            return True
        return status.st_uid == os.getuid() and not status.st_mode & 0o022

    def clear(self) -> None:
        """For a free test only: forget every request."""
        self.db.rows("DELETE FROM requests")

    def _requests(self, where: str, *values: object) -> list[Request]:
        rows = self.db.rows(f"SELECT {COLUMNS} FROM requests WHERE {where}", *values)
        return [*map(_request, rows)]

    def _keep(self, agent: Agent, question: Question, result: Result, terms: Terms) -> None:
        self._insert(
            question.call,
            agent.name,
            result.run_id,
            state="waiting",
            reason=to_json(question.reason),
            terms=to_json(terms._asdict()),
            paused=to_json(result.paused),
            code=terms.script and fingerprint(Path(terms.script)),
        )

    def _insert(self, call: ToolCall, agent: str, run: str, **more: object) -> None:
        args = to_json(call.args)
        # The id comes from the call, so an id typed from an old list cannot mean another call.
        request_id = sha256(f"{call.name} {args}".encode()).hexdigest()[:10]
        while self.get(request_id):  # the same call has been asked before
            request_id = os.urandom(5).hex()
        row = {"id": request_id, "agent": agent, "run": run, "tool": call.name, "args": args}
        more.update(row, asked=time.time(), made_in=self._identity())
        more["unapproved"] = matter_of(call.name, call.args)
        sql = f"INSERT INTO requests ({', '.join(more)}) VALUES ({', '.join('?' * len(more))})"
        self.db.rows(sql, *more.values())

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


def _has_moved_on(result: Result) -> bool:
    """An error before the call had its result leaves the request open, like a crash."""
    return bool(result.outcomes or result.paused)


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
    fields["terms"] = Terms(**(fields["terms"] or {}))
    fields["answer"] = fields["answer"] and Approval(*fields["answer"])
    return Request(**fields)
