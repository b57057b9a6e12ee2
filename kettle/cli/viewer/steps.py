"""Puts one record into words. An edited log may hold anything, so no field's type is trusted."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any, Callable, NamedTuple

from ...jsontext import to_json
from ...model import Usage
from ...parts.request_table import TOOL_CHANGE

Record = dict[str, Any]
AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,30})?")
# What kettle itself tells a model, after the tool's name, when it gives up on a read-only tool.
GAVE_UP = re.compile(r"\S+ (did not finish within \S+ seconds|was cancelled)\.")
# What the guard tells a model when it has turned a call away and left a request for a person.
# No field of the record says so, and stored logs have these words, so they must stay as they are.
LEFT_A_REQUEST = re.compile(r"Not run: it needs a person's approval, and request (\w+) now waits")
UNMARKED = "real or simulated"  # an older log does not say which


class Step(NamedTuple):
    line: int
    kind: str  # a key of TONES
    label: str  # a word or two, such as `deny`
    tool: str = ""
    text: str = ""
    note: str = ""
    time: str = ""
    changes: tuple[str, ...] = ()  # how a tool was and is, with a line for each part


TONES = {
    "task": "",
    "model": "",
    "said": "",  # a model call with words that are not the run's answer
    "allowed": "good",
    "in vain": "",  # the gate allowed the call, but it did not work
    "asked": "warn",
    "held": "warn",  # the guard left a request, and the same call may come again after a yes
    "withheld": "bad",  # the guard hid a tool that its server had changed
    "denied": "bad",  # by the gate or a person, so the tool never ran
    "refused": "bad",  # by the tool itself
    "approved": "good",
    "result": "",
    "failed": "warn",
    "done": "good",
    "stopped": "warn",
    "damage": "bad",
    "reset": "warn",
    "other": "",
}


def step_of(line: int, record: Record, before: Step | None) -> Step:
    """The step that tells of a record. `before` is the same run's last step."""
    step = DESCRIBERS.get(record["event"], _other)(line, record)
    if before and before.kind == "asked" and step.label == "not run":
        step = step._replace(kind="denied")  # there was nobody to ask
    if before and record["event"] == "run_resume":  # its task is already shown above
        step = step._replace(text="The run goes on.")
    return step._replace(time=field(record, "time")[:19].replace("T", " "))


def field(record: Record, name: str) -> str:
    value = record.get(name)
    if value is None:
        return ""
    return value if isinstance(value, str) else to_json(value, ascii_only=False)


def cost_of(record: Record) -> Decimal:
    text = field(record, "cost_usd")
    return Decimal(text if AMOUNT.fullmatch(text) else 0)


def money_of(record: Record) -> str:
    """In a word, whether anybody paid the cost of this model call."""
    money = field(record, "money")
    if money in ("simulated", "replayed"):
        return money
    if not cost_of(record):
        return "free"
    return "real" if record.get("charged") is True or record["event"] == "probe" else UNMARKED


def labels_of(record: Record) -> dict[str, str]:
    labels = record.get("labels")
    return {name: field(labels, name) for name in labels} if isinstance(labels, dict) else {}


def _start(line: int, record: Record) -> Step:
    budget = field(record, "budget_usd")
    note = "" if budget in ("", "0") else f"budget ${budget}"  # the guard, for one, spends nothing
    scopes = record.get("scopes")
    if scopes and isinstance(scopes, list):
        note = joined(note, f"scopes {' '.join(map(str, scopes))}")
    if "after" in record:
        note = joined(note, f"after run {field(record, 'after')}")
    note = joined(*(f"{name} {text}" for name, text in labels_of(record).items()), note)
    label = "task" if record["event"] == "run_start" else "resumed"
    return Step(line, "task", label, "", field(record, "task"), note)


def _model_call(line: int, record: Record) -> Step:
    name, cost = field(record, "model") or "stand-in", f"${cost_of(record):.6f}"
    if priced_as := field(record, "priced_as"):
        name += f", priced as {priced_as}"
    if field(record, "money") == "replayed":
        name = f"a recording of {name}"
    said = field(record, "said")
    said = said and f"it wrote: {said}"
    if "error" in record:
        note = joined(name, cost, said)
        return Step(line, "failed", "no reply", "", field(record, "error"), note)
    text = joined(name, _tokens(record.get("usage")), cost, field(record, "stop_reason"))
    note = joined(field(record, "stop_details"), said)
    return Step(line, "said" if said else "model", "model", "", text, note)


def _tokens(usage: object) -> str:
    if not isinstance(usage, dict):
        return ""
    counts: Record = {
        name: n for name, n in usage.items() if name in Usage._fields and _is_count(n)
    }
    tokens = Usage(**counts)
    return f"{tokens.all_input_tokens:,} tokens in, {tokens.output_tokens:,} out"


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < 10**12


def _tool_call(line: int, record: Record) -> Step:
    decision = field(record, "decision")
    kind = {"allow": "allowed", "ask": "asked", "deny": "denied"}.get(decision, "other")
    note = f"{field(record, 'by')}: {field(record, 'reason')}"
    return Step(line, kind, decision[:20], field(record, "tool"), field(record, "args"), note)


def _approval(line: int, record: Record) -> Step:
    approved = record.get("approved") is True
    kind, label = ("approved", "approved") if approved else ("denied", "rejected")
    text = f"by {field(record, 'person')} at {field(record, 'decided')}"
    return Step(line, kind, label, field(record, "tool"), text, field(record, "why"))


def _decision(line: int, record: Record) -> Step:
    """A person's answer as given. It takes effect, as an `approval`, when the run resumes."""
    answer = "yes" if record.get("approved") is True else "no"
    why = field(record, "why")
    note = f"{field(record, 'person')} said {answer}" + (why and f": {why}")
    args = record.get("args")
    if record.get("tool") == TOOL_CHANGE and isinstance(args, dict):
        tool, text = field(args, "tool"), "has changed. May its new version be used?"
        return Step(line, "other", "decision", tool, text, note, changes=_changes(args))
    return Step(line, "other", "decision", field(record, "tool"), field(record, "args"), note)


def _withheld(line: int, record: Record) -> Step:
    tool, text = field(record, "tool"), "was changed by its server, so the guard hid it."
    request = field(record, "request")
    note = request and f"A person was asked to accept the change, in request {request}."
    return Step(line, "withheld", "withheld", tool, text, note, changes=_changes(record))


def _accepted(line: int, record: Record) -> Step:
    tool, person = field(record, "tool"), field(record, "person")
    text = f"is offered again, because {person} accepted the change."
    return Step(line, "approved", "accepted", tool, text, changes=_changes(record))


def _changes(fields: Record) -> tuple[str, ...]:
    """The server wrote these texts. As JSON, none of them can pass for another line."""
    parts = [name for name in fields if name.endswith((" before", " now"))]
    return tuple(f"{name}: {to_json(fields[name], ascii_only=False)}" for name in parts)


def _tool_result(line: int, record: Record) -> Step:
    content = field(record, "content")
    if not record.get("ran") and (request := LEFT_A_REQUEST.match(content)):
        text = f"The call did not run. It was put to a person, in request {request[1]}."
        return Step(line, "held", "held", "", text, f"the model was told: {content}")
    if not record.get("ran"):
        return Step(line, "result", "not run", "", content)
    if record.get("unknown"):
        return Step(line, "failed", "unknown", "", content)
    if not record.get("is_error"):
        return Step(line, "result", "result", "", content)
    if "bug" in record:
        note = f"a bug in the tool: {field(record, 'bug')}"
        return Step(line, "failed", "failed", "", content, note)
    if GAVE_UP.fullmatch(content):
        return Step(line, "failed", "failed", "", content)
    return Step(line, "refused", "refused", "", content)  # the tool raised ToolError on purpose


def _end(line: int, record: Record) -> Step:
    status = field(record, "status")[:20]
    text = field(record, "answer") or field(record, "reason")
    return Step(line, "done" if status == "done" else "stopped", status, "", text)


def _reply(line: int, record: Record) -> Step:
    """What a chat agent posted, which need not be what its model answered."""
    note = f"to {field(record, 'user')} in {field(record, 'channel')}"
    return Step(line, "other", "reply", "", field(record, "text"), note)


def _recovered(line: int, record: Record) -> Step:
    text = f"A crash left {field(record, 'bytes')} bytes of a line unfinished."
    return Step(line, "failed", "mended", "", text, f"kept in {field(record, 'kept_in')}")


def _cut(line: int, record: Record) -> Step:
    text = f"A writer found that the log had lost all after line {field(record, 'records_left')}."
    return Step(line, "damage", "cut", "", text)


def _reset(line: int, record: Record) -> Step:
    text = "A free test started afresh here. It emptied its outputs and dropped what was waiting."
    return Step(line, "reset", "reset", "", text)


def _closed(line: int, record: Record) -> Step:
    return Step(line, "other", "closed", "", "This log ends here, and a new one follows it.")


def _continued(line: int, record: Record) -> Step:
    text = f"This log follows {field(record, 'previous') or 'one that is gone'}."
    if "loss" not in record:
        return Step(line, "other", "continued", "", text)
    text += f" {field(record, 'loss')}."
    return Step(line, "failed", "continued", "", text, f"accepted by {field(record, 'accepted')}")


def _probe(line: int, record: Record) -> Step:
    text = field(record, "error") or "The model answers again."
    return Step(line, "failed" if "error" in record else "other", "probe", "", text)


def _retry(line: int, record: Record) -> Step:
    text = f"{field(record, 'person')} gave {field(record, 'about')} a new cap."
    return Step(line, "other", "retry", "", text)


def _other(line: int, record: Record) -> Step:
    """An event of somebody's own: show all that it says."""
    rest = {k: v for k, v in record.items() if k not in ("v", "seq", "time", "run", "hash")}
    return Step(line, "other", "event", "", to_json(rest, ascii_only=False))


def joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


DESCRIBERS: dict[str, Callable[[int, Record], Step]] = {
    "run_start": _start,
    "run_resume": _start,
    "model_call": _model_call,
    "tool_call": _tool_call,
    "approval": _approval,
    "decision": _decision,
    "tool_result": _tool_result,
    "tool_withheld": _withheld,
    "tool_accepted": _accepted,
    "run_end": _end,
    "reply": _reply,
    "log_recovered": _recovered,
    "log_cut": _cut,
    "log_closed": _closed,
    "log_continued": _continued,
    "probe": _probe,
    "retry": _retry,
    "reset": _reset,
}
