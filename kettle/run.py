"""A run: one piece of work under a policy, a budget and a record. It knows nothing of models."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, Callable, NamedTuple

from .audit import AuditLog, AuditWriter
from .billing import Budget, dollars
from .errors import InputError, RecordError
from .gate import Approver, Gate, Outcome, Question
from .ledger import Ledger, LedgerWriter
from .model import Message, ToolCall
from .policy import Policy
from .signals import exit_on_sigterm
from .tools import ToolRegistry

Watch = Callable[[str, dict[str, Any]], None]  # is told each record's event and fields


class Ending(NamedTuple):
    """How a run ends: its status, and the answer if that is `done` or else the reason."""

    status: str
    text: str
    question: Question | None = None


class Result(NamedTuple):
    """What an agent's run came to."""

    status: str  # done, max_steps, max_tool_calls, budget, truncated, refused, waiting or error
    answer: str  # empty unless the status is done
    reason: str  # why the status is not done
    model_calls: int  # failed attempts count too
    cost_usd: Decimal  # with what child runs spent
    outcomes: list[Outcome]  # one for each tool call since the run started or resumed
    messages: list[Message]
    run_id: str
    paused: dict[str, Any] | None  # when waiting: plain JSON to keep for `Agent.resume`
    question: Question | None  # when waiting: which call waits, and why


class Run:
    """Use it as `with Run(tools, policy) as run:`, and make each tool call with `run.call`.

    Entering writes the first record, and leaving writes exactly one `run_end`, however the block
    ends. A run that is made while another one is open is its child, and is held to its limits.
    """

    def __init__(
        self,
        tools: ToolRegistry,
        policy: Policy,
        *,
        audit: AuditLog | None = None,
        ledger: Ledger | None = None,
        scopes: Iterable[str] = (),
        name: str = "agent",
        task: str = "",
        budget_usd: Decimal | float | str = 0.25,
        max_depth: int = 3,
        approver: Approver | None = None,
        watch: Watch | None = None,
    ) -> None:
        self.id = os.urandom(8).hex()
        self.name, self.task = name, task
        self.audit, self.ledger, self.watch = audit, ledger, watch
        self.gate = Gate(tools, policy, self.record, scopes, approver)
        self.budget = Budget(dollars(budget_usd))
        self.depth_left = max_depth
        self.model_calls = 0
        self.outcomes = self.gate.outcomes
        self.first_event = "run_start"
        self.ending = Ending("done", "")
        self._bills: LedgerWriter | None = None
        self._writer: AuditWriter | None = None
        self._is_open = False
        self._one_call_at_a_time = threading.RLock()
        self.parent: Run | None = None

    def __enter__(self) -> Run:
        self.parent = current_run()
        if self.parent:
            self._inherit(self.parent)
        self._writer = self.audit.open(self.id) if self.audit else None
        self._is_open = True
        _CURRENT.set(self)
        exit_on_sigterm.__enter__()
        try:
            self.record(self.first_event, self._terms())
            self._bills = self.ledger.open(self.id) if self.ledger else None
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def _inherit(self, parent: Run) -> None:
        """Handing work to a child must not be a way around a limit."""
        self.budget.inherit(parent.budget)
        self.gate.inherit(parent.gate)
        self.depth_left = min(self.depth_left, parent.depth_left - 1)
        self.audit = self.audit or parent.audit
        self.ledger = self.ledger or parent.ledger

    def _terms(self) -> dict[str, Any]:
        terms = {
            "agent": self.name,
            "task": self.task,
            "scopes": sorted(self.gate.scopes),
            "budget_usd": f"{self.budget.limit:f}",
        }
        if self.parent:
            terms["parent"] = self.parent.id
        return terms

    def call(self, name: str, args: Any) -> Outcome:
        """Take one tool call through the gate. Calls from several threads take turns."""
        with self._one_call_at_a_time:
            if not self._is_open:
                raise InputError("This run is not open. Call it inside `with Run(...) as run:`.")
            token = _CURRENT.set(self)  # another framework may call us from a thread of its own
            try:
                return self.gate.call(ToolCall(name, args, f"call_{os.urandom(6).hex()}"))
            finally:
                _CURRENT.reset(token)

    def record(self, event: str, fields: dict[str, Any], sync: bool = False) -> None:
        """Write one record to the audit log, and then tell `watch`."""
        if self._writer:
            self._writer.write(event, fields, sync)
        if self.watch:
            self.watch(event, fields)

    def record_bill(self, bill: dict[str, Any], cost: Decimal, notes: dict[str, Any]) -> None:
        """Write one model call into the ledger, and with `notes` into the audit log."""
        self.model_calls += 1
        try:
            if self._bills:
                self._bills.add(bill, cost)
        finally:  # money was spent, so if one of the two files fails the other must still say so
            self.record("model_call", {**bill, **notes})

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if error is None:
                self._record_end(self.ending)
            else:
                with suppress(RecordError):  # the first error is the one that tells the cause
                    self._record_end(ending_of(error))
        finally:
            self._close()

    def _record_end(self, ending: Ending) -> None:
        fields = {
            "status": ending.status,
            "answer" if ending.status == "done" else "reason": ending.text,
            "model_calls": self.model_calls,
            "cost_usd": f"{self.budget.spent:f}",
        }
        self.record("run_end", fields)

    def _close(self) -> None:
        self._is_open = False
        if self._writer:
            self._writer.close()
        if self._bills:
            self._bills.close()
        exit_on_sigterm.__exit__()
        _CURRENT.set(self.parent)


def ending_of(error: BaseException) -> Ending:
    """How a run ends when an exception, such as Ctrl-C, breaks it off."""
    if isinstance(error, RecordError):
        return Ending("error", str(error))
    return Ending("error", f"Stopped by {type(error).__name__}.")


_CURRENT: ContextVar[Run | None] = ContextVar("kettle_run", default=None)


def current_run() -> Run | None:
    """Inside a tool or a check: the run that called it."""
    return _CURRENT.get()
