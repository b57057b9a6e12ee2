"""The state of one run, and the result that it leaves."""

from __future__ import annotations

import os
from contextvars import ContextVar
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

from .audit import AuditWriter
from .gate import Gate, Outcome
from .history import History
from .ledger import Budget
from .model import Block, Message, ToolCall

if TYPE_CHECKING:
    from .loop import Agent

PAUSED_VERSION = 1


class Result(NamedTuple):
    status: str  # done, max_steps, max_tool_calls, budget, truncated, refused, waiting or error
    answer: str  # empty unless the status is done
    reason: str  # why the status is not done
    model_calls: int  # failed attempts count too
    cost_usd: Decimal  # with what child runs spent
    outcomes: list[Outcome]  # one for each tool call since the run started or resumed
    messages: list[Message]
    run_id: str
    paused: dict[str, Any] | None  # when waiting: plain JSON to keep for `Agent.resume`


class Run:
    """All that changes during a run lives here, so one `Agent` can serve many runs at once."""

    def __init__(self, agent: Agent) -> None:
        self.id = os.urandom(8).hex()
        self.messages = History()
        self.schemas = agent.tools.schemas()
        self.max_steps, self.max_tool_calls = agent.max_steps, agent.max_tool_calls
        self.steps = self.model_calls = self.tool_calls = 0
        self.pending: list[ToolCall] = []  # this turn's calls
        self.results: list[Block] = []  # and the results of those that are through the gate
        self.outcomes: list[Outcome] = []
        self.audit, self.ledger, self.watch = agent.audit, agent.ledger, agent.watch
        self.writer: AuditWriter | None = None
        self.ledger_fd: int | None = None
        self.budget = Budget(agent.budget_usd)
        self.gate = Gate(agent.tools, agent.policy, self.record, agent.scopes, agent.approver)
        self.depth_left = agent.max_depth
        self.parent = current_run()
        if self.parent:
            self._inherit(self.parent)

    def _inherit(self, parent: Run) -> None:
        """A run that a tool starts is a child. Delegating must not be a way around a limit."""
        self.budget.parent = parent.budget
        self.gate.scopes = self.gate.scopes & parent.gate.scopes
        self.gate.can_wait = False  # resumed on its own, it would be free of its parent's budget
        self.depth_left = min(self.depth_left, parent.depth_left - 1)
        self.audit = self.audit or parent.audit
        self.ledger = self.ledger or parent.ledger

    def open(self) -> None:
        self.writer = self.audit.open(self.id) if self.audit else None
        self.ledger_fd = self.ledger.open() if self.ledger else None

    def close(self) -> None:
        if self.writer:
            self.writer.close()
        if self.ledger_fd is not None:
            os.close(self.ledger_fd)

    def record(self, event: str, fields: dict[str, Any], sync: bool = False) -> None:
        if self.writer:
            self.writer.write(event, fields, sync)
        if self.watch:
            self.watch(event, fields)

    def result(self, status: str, text: str) -> Result:
        answer, reason = (text, "") if status == "done" else ("", text)
        paused = self._pause() if status == "waiting" else None
        costs = (self.model_calls, self.budget.spent)
        return Result(status, answer, reason, *costs, self.outcomes, self.messages, self.id, paused)

    def _pause(self) -> dict[str, Any]:
        return {
            "version": PAUSED_VERSION,
            "run": self.id,
            "messages": list(self.messages),
            "last_bill": list(self.messages.last_bill),
            "pending": [list(call) for call in self.pending],
            "results": self.results,
            "used": [self.steps, self.model_calls, self.tool_calls, str(self.budget.spent)],
            "limits": [self.max_steps, self.max_tool_calls, str(self.budget.limit)],
            "calls_run": self.gate.calls_run,
            "scopes": sorted(self.gate.scopes),
        }

    def restore(self, paused: dict[str, Any]) -> None:
        """Take up a paused run with what it had used, and with no more than it was given."""
        self.id = paused["run"]
        self.messages = History(paused["messages"])
        self.messages.last_bill = tuple(paused["last_bill"])
        self.pending = [ToolCall(*call) for call in paused["pending"]]
        self.results = list(paused["results"])
        self.gate.asked_id = self.pending[len(self.results)].id
        self.steps, self.model_calls, self.tool_calls, spent = paused["used"]
        self.max_steps, self.max_tool_calls, limit = paused["limits"]
        self.budget.spent, self.budget.limit = Decimal(spent), Decimal(limit)
        self.gate.calls_run = dict(paused["calls_run"])
        self.gate.scopes = self.gate.scopes.intersection(paused["scopes"])


def with_budget_spent(paused: dict[str, Any]) -> dict[str, Any]:
    """The same paused run with no money left, for when nobody knows what a crashed try spent."""
    return {**paused, "used": [*paused["used"][:-1], paused["limits"][-1]]}


ACTIVE: ContextVar[Run | None] = ContextVar("kettle_run", default=None)


def current_run() -> Run | None:
    """Inside a tool or a check: the run that called it."""
    return ACTIVE.get()
