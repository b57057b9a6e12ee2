"""A run and its conversation as plain JSON, to go on with later or in another process."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from .conversation import Conversation
from .errors import InputError
from .jsontext import to_json
from .model import ToolCall
from .run import Run

VERSION = 2
State = dict[str, Any]


def save(run: Run, conversation: Conversation) -> State:
    return {
        "version": VERSION,
        "run": run.id,
        "messages": list(conversation),
        "last_bill": {"tokens": conversation.billed_tokens, "bytes": conversation.billed_size},
        "spent_usd": f"{run.budget.spent:f}",
        "earlier": run.gate.earlier,
        "calls_run": run.gate.calls_run,
        "waiting": {
            "task": run.task,
            "results": conversation.results,
            "steps": conversation.steps,
            "max_steps": conversation.max_steps,
            "tool_calls": conversation.tool_calls,
            "max_tool_calls": conversation.max_tool_calls,
            "model_calls": run.model_calls,
            "budget_usd": f"{run.budget.limit:f}",
            "scopes": sorted(run.gate.scopes),
        },
    }


def read(state: State) -> State:
    if state.get("version") == 1:
        return _from_format_1(state)
    if state.get("version") != VERSION:
        raise InputError("This paused run is in a format that this kettle does not know.")
    return state


def restore(state: State, run: Run, conversation: Conversation) -> None:
    """Take up a paused run with what it had used, and with no more than it was given."""
    waiting = state["waiting"]
    run.id, run.first_event = state["run"], "run_resume"
    run.model_calls = waiting["model_calls"]
    run.budget.spent, run.budget.limit = Decimal(state["spent_usd"]), Decimal(waiting["budget_usd"])
    run.gate.earlier, run.gate.calls_run = list(state["earlier"]), dict(state["calls_run"])
    run.gate.scopes &= frozenset(waiting["scopes"])
    conversation.extend(state["messages"])
    conversation.billed_tokens = state["last_bill"]["tokens"]
    conversation.billed_size = state["last_bill"]["bytes"]
    conversation.calls, conversation.results = _last_calls(state), list(waiting["results"])
    conversation.steps, conversation.max_steps = waiting["steps"], waiting["max_steps"]
    conversation.tool_calls, conversation.max_tool_calls = (
        waiting["tool_calls"],
        waiting["max_tool_calls"],
    )


def waiting_call(state: State) -> ToolCall:
    return _last_calls(state)[len(state["waiting"]["results"])]


def _last_calls(state: State) -> list[ToolCall]:
    blocks = state["messages"][-1]["content"]
    return [ToolCall(b["name"], b["input"], b["id"]) for b in blocks if b["type"] == "tool_use"]


def with_budget_spent(state: State) -> State:
    """The same paused run with no money left, for when nobody knows what a crashed try spent."""
    return {**state, "spent_usd": state["waiting"]["budget_usd"]}


def _from_format_1(old: State) -> State:
    steps, model_calls, tool_calls, spent = old["used"]
    max_steps, max_tool_calls, limit = old["limits"]
    return {
        "version": VERSION,
        "run": old["run"],
        "messages": old["messages"],
        "last_bill": {"tokens": old["last_bill"][0], "bytes": len(to_json(old["messages"][:-1]))},
        "spent_usd": spent,
        "earlier": [],
        "calls_run": old["calls_run"],
        "waiting": {
            "task": old["messages"][0]["content"],
            "results": old["results"],
            "steps": steps,
            "max_steps": max_steps,
            "tool_calls": tool_calls,
            "max_tool_calls": max_tool_calls,
            "model_calls": model_calls,
            "budget_usd": limit,
            "scopes": old["scopes"],
        },
    }
