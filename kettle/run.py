"""A run: one piece of work under a policy, a budget and a record. It knows nothing of models."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from decimal import Decimal
from threading import Event, RLock
from typing import Any, Callable, NamedTuple

from .audit import AuditLog, AuditWriter
from .billing import Budget, dollars, usd_text
from .errors import InputError, RecordError
from .gate import Approver, Gate, Outcome, Question
from .jsontext import copy_json
from .ledger import Ledger, LedgerWriter
from .model import Message, ToolCall
from .policy import Policy
from .settings import check_limits, check_setup, check_text, checked_labels
from .signals import exit_on_sigterm
from .stopping import Ending
from .tools import ToolRegistry

Watch = Callable[[str, dict[str, Any]], None]  # is told each record's event and fields


_current: ContextVar[Run | None] = ContextVar("kettle_run", default=None)


def current_run() -> Run | None:
    """Inside a tool or a check: the run that called it."""
    return _current.get()


class Result(NamedTuple):
    """What one turn of an agent came to. docs/runtime.md lists the statuses."""

    status: str
    answer: str  # empty unless the status is done
    reason: str  # why the status is not done
    model_calls: int  # failed attempts count too
    cost_usd: Decimal  # of this turn, with what its child runs spent
    outcomes: list[Outcome]  # one for each tool call since the turn started or resumed
    messages: list[Message]  # of the whole conversation
    run_id: str
    paused: dict[str, Any] | None  # when waiting: the same as `state`, for `Agent.resume`
    question: Question | None  # when waiting: which call waits, and why
    value: Any  # the answer as the agent's `output` type
    state: dict[str, Any]  # plain JSON to keep for the next turn's `after=`


class Run:
    """Use it as `with Run(tools, policy) as run:`, and make each tool call with `run.call`.

    Entering writes the first record, and leaving writes exactly one `run_end`, however the block
    ends. A run that is entered inside another one is its child, and is held to its limits.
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
        labels: Mapping[str, str] | None = None,
        budget_usd: Decimal | float | str = 0.25,
        max_depth: int = 3,
        approver: Approver | None = None,
        watch: Watch | None = None,
        stop: Event | None = None,
    ) -> None:
        check_setup(tools, policy, audit, ledger)
        check_limits(max_depth)
        check_text("A task", task)
        self.id = os.urandom(8).hex()
        self.name, self.task, self.labels = name, task, checked_labels(labels)
        self.audit, self.ledger, self.watch = audit, ledger, watch
        self.gate = Gate(tools, policy, self.record, scopes, approver)
        self.brake = self.gate.brake  # asked before every call whether the run may go on
        self.brake.event = stop
        self.budget = Budget(dollars(budget_usd))
        self.depth_left = max_depth
        self.parent: Run | None = None
        self.model_calls = 0
        # An `Agent` sets these four. A run on its own leaves them as they are.
        self.can_wait = False  # whether a question to a person may pause the run
        self.first_event = "run_start"
        self.start_fields: dict[str, Any] = {}  # what the first record says about earlier turns
        self.ending: Ending | None = None
        self._writer: AuditWriter | None = None
        self._bills: LedgerWriter | None = None
        self._stage = "new"  # and then open, and then ended
        self._one_call_at_a_time = RLock()

    def __enter__(self) -> Run:
        if self._stage != "new":
            raise InputError("A run is entered once. Make a new Run for the next piece of work.")
        if parent := current_run():
            self._inherit(parent)
        self._writer = self.audit.open(self.id) if self.audit else None
        self._stage = "open"
        _current.set(self)
        exit_on_sigterm.__enter__()  # it lasts as long as our own `with` block
        try:
            self._record_start()
            self._bills = self.ledger.open(self.id) if self.ledger else None
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def _inherit(self, parent: Run) -> None:
        """Handing work to a child must not be a way around a limit."""
        self.parent = parent
        self.gate.inherit(parent.gate)
        self.budget.inherit(parent.budget)
        self.audit = self.audit or parent.audit
        self.ledger = self.ledger or parent.ledger
        self.can_wait = False  # resumed on its own, it would be free of its parent's limits
        self.depth_left = min(self.depth_left, parent.depth_left - 1)
        if self.depth_left < 0:
            self.brake.failure = "Agents are delegating to each other too deeply."

    def _record_start(self) -> None:
        fields = {
            "agent": self.name,
            "task": self.task,
            "scopes": sorted(self.gate.scopes),
            "budget_usd": usd_text(self.budget.limit),
            **self.start_fields,
        }
        if self.parent:
            fields["parent"] = self.parent.id
        if self.labels:
            fields["labels"] = self.labels
        self.record(self.first_event, fields)

    def call(self, name: str, args: Any) -> Outcome:
        """Take one tool call through the gate. Calls from several threads run one at a time."""
        with self._one_call_at_a_time:
            if self._stage != "open":
                raise InputError("This run is not open. Call it inside `with Run(...) as run:`.")
            call = ToolCall(name, copy_json(args), f"call_{os.urandom(6).hex()}")
            token = _current.set(self)  # another framework may call us from a thread of its own
            try:
                return self.gate.call(call)
            finally:
                _current.reset(token)

    def record(self, event: str, fields: dict[str, Any], sync: bool = False) -> None:
        """Write one record to the audit log, and then tell `watch`."""
        if self._writer:
            self._writer.write(event, fields, sync)
        if self.watch:
            self.watch(event, fields)

    def record_bill(self, bill: dict[str, Any], cost: Decimal, details: dict[str, Any]) -> None:
        """Write one model call into the ledger, and with `details` into the audit log."""
        self.model_calls += 1
        try:
            if self._bills:
                self._bills.add(bill, cost)
        finally:  # money was spent, so if one of the two files fails the other must still say so
            self.record("model_call", {**bill, **details})

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            with self._one_call_at_a_time:  # a call that another thread has begun ends first
                self._stage = "ended"
            if error is None:
                self._record_end(self.ending or self.brake.ending() or Ending("done", ""))
            else:
                self._record_break(error)
        finally:
            for file in (self._writer, self._bills):
                if file:
                    file.close()
            self.gate.record = _no_more_records  # for whoever still holds the gate
            exit_on_sigterm.__exit__()
            _current.set(self.parent)

    def _record_break(self, error: BaseException) -> None:
        """End the record after an exception, such as Ctrl-C. Its message may hold secrets."""
        reason = (
            str(error) if isinstance(error, RecordError) else f"Stopped by {type(error).__name__}."
        )
        with suppress(RecordError):  # the first error is the one that tells the cause
            self._record_end(Ending("error", reason))

    def _record_end(self, ending: Ending) -> None:
        fields = {
            "status": ending.status,
            "answer" if ending.status == "done" else "reason": ending.text,
            "model_calls": self.model_calls,
            "cost_usd": usd_text(self.budget.spent),
        }
        self.record("run_end", fields)


def _no_more_records(event: str, fields: dict[str, Any], sync: bool) -> None:
    """An ended run cannot log a call, and a call that cannot be logged must not run."""
    raise RecordError("This run has ended, so it takes no more calls.")
