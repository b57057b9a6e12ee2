"""Decides a log's tool calls again under another policy. No model is asked and no tool runs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...gate import Gate
from ...model import ToolCall
from ...policy import Decision, Policy, scope_set
from ...rules import ACTIONS
from ...schema import violation
from ...tools import ToolRegistry
from ..logs import read_log
from ..series import earlier_logs

Record = dict[str, Any]

TEXT = {"type": "string"}
START = {
    "required": ["agent", "scopes"],
    "properties": {
        "agent": TEXT,
        "scopes": {"type": "array", "items": TEXT},
        "parent": TEXT,
        "after": TEXT,
        "calls_before": {"type": "object", "additionalProperties": {"type": "integer"}},
    },
}
CALL = {
    "required": ["id", "tool", "args", "decision", "by"],
    "properties": {"id": TEXT, "decision": {"enum": list(ACTIONS)}, "by": TEXT},
}
SHAPES = {"run_start": START, "run_resume": START, "tool_call": CALL}
NO_OBJECTION = Policy({"default": "allow"})


class Replayed(NamedTuple):
    """One recorded call, with the action that it got then and the one that it would get now."""

    line: int
    run: str
    agent: str
    tool: str
    args: Any
    before: str
    after: str
    reason: str


def replay(log: str | Path, policy: Policy, agent: str | None = None) -> Iterator[Replayed]:
    """Every recorded call. With `agent`, only the runs of that name get the new policy."""
    runs = Runs(policy, agent)
    # A run that was under way when a new log was started has its beginning in an earlier one.
    for earlier in reversed(earlier_logs(Path(log))):
        for _ in _replay_one(earlier, runs):
            pass
    yield from _replay_one(log, runs)


def _replay_one(log: str | Path, runs: Runs) -> Iterator[Replayed]:
    for number, record in _records(log):
        event, run = record["event"], runs.unfinished.get(record["run"])
        if event in ("run_start", "run_resume"):
            runs.start(record)
        elif event == "run_end" and record.get("status") != "waiting":
            runs.end(record["run"])
        elif event == "approval" and run:
            run.hear_answer(record)
        elif event == "tool_result" and run:
            run.hear_result(record)
        elif event == "tool_call":
            if run is None:
                raise InputError(f"{log}, line {number}: no run_start gives this call's scopes")
            if run.asked and run.asked["id"] == record["id"]:
                continue  # a waiting call is recorded again when its run resumes
            new = run.decide(record)
            yield Replayed(
                line=number,
                run=record["run"],
                agent=run.agent,
                tool=str(record["tool"]),
                args=record["args"],
                before=record["decision"],
                after=new.action,
                reason=new.reason,
            )


class Runs:
    """The runs that are open at one point in the log, and the counts that later turns need."""

    def __init__(self, policy: Policy, agent: str | None) -> None:
        self.policy, self.agent = policy, agent
        self.unfinished: dict[str, RecordedRun] = {}
        self.limited = [name for name, rule in policy.rules.items() if rule.max_calls is not None]
        self.counts_at_end: dict[str, tuple[int, ...]] = {}  # of the limited tools, by run

    def start(self, record: Record) -> None:
        """Take up a run_start or a run_resume record."""
        if record["run"] not in self.unfinished:
            self.unfinished[record["run"]] = self._new_run(record)
        self.unfinished[record["run"]].gate.scopes = scope_set(record["scopes"])

    def _new_run(self, record: Record) -> RecordedRun:
        is_chosen = self.agent in (None, record["agent"])
        run = RecordedRun(record["agent"], self.policy if is_chosen else NO_OBJECTION)
        if parent := self.unfinished.get(record.get("parent", "")):
            run.gate.inherit(parent.gate)
        # If the turn before is in another log, all that we know is what ran under the old policy.
        run.gate.calls_run.update(record.get("calls_before", {}))
        run.gate.calls_run.update(
            zip(self.limited, self.counts_at_end.get(record.get("after", ""), ()))
        )
        return run

    def end(self, run_id: str) -> None:
        """Forget a run, except for what a later turn of its conversation would count on from."""
        run = self.unfinished.pop(run_id, None)
        if run and self.limited:
            counts = run.gate.calls_run
            self.counts_at_end[run_id] = tuple(counts.get(name, 0) for name in self.limited)


class RecordedRun:
    """One run of the log, behind a gate that has no tools and keeps no record."""

    def __init__(self, agent: str, policy: Policy) -> None:
        self.agent = agent
        self.gate = Gate(ToolRegistry(), policy, lambda *record: None)
        self.asked: Record | None = None  # the last call, if it went to a person
        self.needs_approval = False  # whether the new policy would ask about that one too
        self.about_to_run = ""  # the tool that both policies let through last

    def decide(self, record: Record) -> Decision:
        """The new decision on a tool_call record."""
        old = Decision(record["decision"], str(record.get("reason")), record["by"])
        if old.by not in ("policy", "parent", "check"):  # it never reached a policy
            return old
        call = ToolCall(str(record["tool"]), record["args"])
        new = self.gate.decide(call, lambda: old if self._would_object_again(old.by) else None)
        if new.action == "allow":
            self.gate.count(call.name)
        self.about_to_run = call.name if old.action == new.action == "allow" else ""
        self.asked = record if old.action == "ask" else None
        self.needs_approval = new.action == "ask"
        return new

    def _would_object_again(self, by: str) -> bool:
        """An old decision stands if it came from a check, or from a policy that is not replaced."""
        makers = {"check": [], "policy": [self.gate], "parent": self.gate.parents}[by]
        return all(gate.policy is NO_OBJECTION for gate in makers)

    def hear_answer(self, record: Record) -> None:
        """A call that the new policy asks about counts as run if a person approved it then."""
        if record.get("approved") is True and self.asked and self.needs_approval:
            self.about_to_run = str(self.asked["tool"])
            self.gate.count(self.about_to_run)
        self.asked = None

    def hear_result(self, record: Record) -> None:
        """A call that was let through does not count if a stop kept it from running."""
        if self.about_to_run and record.get("ran") is False:
            self.gate.count(self.about_to_run, -1)
        self.about_to_run = ""


def _records(log: str | Path) -> Iterator[tuple[int, Record]]:
    """A line that is no record is passed over here, because `verify` reports it."""
    for number, record, problem in read_log(log):
        if record is None and "format" in problem:
            raise InputError(f"{log}, line {number}: {problem}")
        if record is not None:
            shape = SHAPES.get(record["event"])
            if shape and (wrong := violation(record, shape, "record")):
                raise InputError(f"{log}, line {number}: {wrong}")
            yield number, record
