"""A paused run as plain JSON."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from .history import History
from .model import ToolCall
from .run import Run

VERSION = 1


def save(run: Run, history: History) -> dict[str, Any]:
    return {
        "version": VERSION,
        "run": run.id,
        "messages": list(history),
        "last_bill": list(history.last_bill),
        "pending": [list(call) for call in history.pending],
        "results": history.results,
        "used": [history.steps, run.model_calls, history.tool_calls, str(run.budget.spent)],
        "limits": [history.max_steps, history.max_tool_calls, str(run.budget.limit)],
        "calls_run": run.gate.calls_run,
        "scopes": sorted(run.gate.scopes),
    }


def restore(paused: dict[str, Any], run: Run, history: History) -> None:
    """Take up a paused run with what it had used, and with no more than it was given."""
    run.id, run.first_event = paused["run"], "run_resume"
    history.extend(paused["messages"])
    history.last_bill = tuple(paused["last_bill"])
    history.pending = [ToolCall(*call) for call in paused["pending"]]
    history.results = list(paused["results"])
    run.gate.asked_id = history.pending[len(history.results)].id
    history.steps, run.model_calls, history.tool_calls, spent = paused["used"]
    history.max_steps, history.max_tool_calls, limit = paused["limits"]
    run.budget.spent, run.budget.limit = Decimal(spent), Decimal(limit)
    run.gate.calls_run = dict(paused["calls_run"])
    run.gate.scopes = run.gate.scopes.intersection(paused["scopes"])


def with_budget_spent(paused: dict[str, Any]) -> dict[str, Any]:
    """The same paused run with no money left, for when nobody knows what a crashed try spent."""
    return {**paused, "used": [*paused["used"][:-1], paused["limits"][-1]]}
