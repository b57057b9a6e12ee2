"""Decides a log's tool calls again under another policy. No model is asked and no tool runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...policy import ACTIONS, Decision, Policy
from ...schema import violation
from ..logs import read_log

TEXT = {"type": "string"}
START = {"agent": TEXT, "scopes": {"type": "array", "items": TEXT}}
CALL = {"id": TEXT, "tool": {}, "args": {}, "decision": {"enum": list(ACTIONS)}, "by": TEXT}
SHAPES = {
    event: {"required": list(fields), "properties": fields}
    for event, fields in (("run_start", START), ("run_resume", START), ("tool_call", CALL))
}


class Replayed(NamedTuple):
    line: int
    run: str
    agent: str
    tool: str
    args: Any
    before: str
    after: str
    reason: str


class RunState:
    """What a policy needs to know about a run, besides the call."""

    def __init__(self) -> None:
        self.agent = ""
        self.scopes: list[str] = []
        self.calls_run: Counter[str] = Counter()  # under the new policy, for max_calls
        self.asked: dict[str, Any] | None = None  # the last call, if it went to a person
        self.needs_approval = False  # whether the new policy would ask about that one too


def replay(log: str | Path, policy: Policy) -> Iterator[Replayed]:
    """Every recorded call, with its old and new decision. It holds only unfinished runs."""
    runs: dict[str, RunState] = {}
    for number, record in _records(log):
        event, run_id = record["event"], record["run"]
        if event in ("run_start", "run_resume"):
            run = runs.setdefault(run_id, RunState())
            run.agent, run.scopes = record["agent"], record["scopes"]
        elif event == "run_end" and record.get("status") != "waiting":
            runs.pop(run_id, None)
        elif event == "approval" and run_id in runs:
            run = runs[run_id]
            if record.get("approved") and run.asked and run.needs_approval:
                run.calls_run[run.asked["tool"]] += 1
            run.asked = None
        elif event == "tool_call":
            if run_id not in runs:
                raise InputError(f"{log}, line {number}: no run_start gives this call's scopes")
            run = runs[run_id]
            if run.asked and run.asked["id"] == record["id"]:
                continue  # a waiting call is recorded again when its run resumes
            new = _decide(record, run, policy)
            call = (str(record["tool"]), record["args"], record["decision"])
            yield Replayed(number, run_id, run.agent, *call, *new)


def _decide(call: dict[str, Any], run: RunState, policy: Policy) -> Decision:
    old = Decision(call["decision"], str(call.get("reason")))
    if call["by"] not in ("policy", "check"):  # a bad or surplus call never reaches a policy
        return old
    tool = str(call["tool"])
    new = policy.decide(tool, call["args"], run.scopes, run.calls_run[tool])
    if call["by"] == "check" and old.is_tighter_than(new):
        new = old  # the tool's own check would object again
    run.calls_run[tool] += new.action == "allow"
    run.asked = call if old.action == "ask" else None
    run.needs_approval = new.action == "ask"
    return new


def _records(log: str | Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """A line that is no record is passed over here, because `verify` reports it."""
    for number, record, problem in read_log(log):
        if record is None and "format" in problem:
            raise InputError(f"{log}, line {number}: {problem}")
        if record is not None:
            shape = SHAPES.get(record["event"])
            if shape and (wrong := violation(record, shape, "record")):
                raise InputError(f"{log}, line {number}: {wrong}")
            yield number, record
