"""The targets for kettle's own formats. What is accepted is also put to use."""

from __future__ import annotations

import io
import json
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from kettle import (
    Agent,
    Approval,
    AuditLog,
    InputError,
    Policy,
    RecordedModel,
    Run,
    ScriptedModel,
    ToolCall,
    ToolError,
    ToolRegistry,
    verify,
)
from kettle.__main__ import run_command
from kettle.errors import NoUsableReply
from kettle.parts.evals.cases import read_cases
from kettle.scripted import latest_results

from .. import ROOT, require
from .edits import edit_json, edit_json_lines
from .target import Target, files, saved

REMEMBERING = ROOT / "tests/formats/policy-2/policy.json"
CALLS = [
    ToolCall("list_my_orders", {}),
    ToolCall("get_order", {"order_id": "A-1"}),
    ToolCall("refund", {"order_id": "A-1", "amount": 30, "note": "Broken."}),
    ToolCall("refund", {"order_id": "A-1", "amount": 30.5}),  # over the total, so a person is asked
    ToolCall("read_email", {}),
]
YES = Approval(True, "Ada", "2027-01-04T09:00:00Z", "")
SCHEMA = {
    "type": "object",
    "required": ["id"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "string", "pattern": "^[A-Z]-[0-9]+$", "maxLength": 9},
        "sum": {"type": ["number", "null"], "exclusiveMinimum": 0, "multipleOf": 0.01},
        "tags": {"prefixItems": [{"const": 1}], "items": {"enum": ["a"]}, "uniqueItems": True},
        "tree": {"$ref": "#/$defs/tree"},
        "kind": {"oneOf": [{"type": "integer"}, {"allOf": [{"not": {"type": "number"}}]}]},
    },
    "$defs": {"tree": {"anyOf": [{"type": "null"}, {"items": {"$ref": "#/$defs/tree"}}]}},
}
ARGUMENTS = {"id": "A-1", "sum": 19.99, "tags": [1, "a"], "tree": [[None], []], "kind": 2.0}


def shop_tools() -> ToolRegistry:
    tools = ToolRegistry()
    schema = {"type": "object", "properties": {"order_id": {}, "amount": {}, "note": {}}}
    for name in ("list_my_orders", "get_order", "refund", "read_email", "pay"):
        add = tools.tool(name=name, description="A tool.", schema=schema)
        add(lambda **args: {"order_id": "A-1", "status": "delivered"})
    return tools


def shop_agent(audit: AuditLog | None = None) -> Agent:
    """In each turn it makes all of `CALLS`, and then answers."""
    model = ScriptedModel(
        lambda _, messages, __: "Done." if latest_results(messages) else CALLS, "claude-opus-5-5"
    )
    return Agent(model, shop_tools(), Policy.load(REMEMBERING), audit=audit, budget_usd=5)


def _paused_refund(agent: Agent) -> dict[str, Any]:
    """The state of a run that waits for a person."""
    paused = agent.run("Refund A-1.", labels={"ticket": "T-7"}, wait=True).paused
    assert paused
    return paused


def policies(scratch: Path) -> Target:
    tools = shop_tools()

    def read(data: bytes) -> None:
        with Run(tools, Policy.load(saved(scratch / "policy.json", data))) as run:
            for call in CALLS:
                outcome = run.call(call.name, call.args)
                require(outcome.ran == (outcome.decision.action == "allow"), "It ran unallowed.")

    # Only this sample has rules for the calls above, so it is picked half of the time.
    lessons = files("modules/*/solution/policy.json", "tests/formats/runtime-1/policy.json")
    return Target(lessons + [REMEMBERING.read_bytes()] * len(lessons), read, edit_json)


def schemas(scratch: Path) -> Target:
    def read(data: bytes) -> None:
        tools = ToolRegistry()
        schema, arguments = _parsed(data, "schema", "arguments")
        tools.tool(name="it", description="A tool.", schema=schema)(lambda **args: "Done.")
        tools.call("it", arguments)

    sample = json.dumps({"schema": SCHEMA, "arguments": ARGUMENTS}).encode()
    return Target([sample], read, edit_json, (InputError, ToolError))


def states(scratch: Path) -> Target:
    agent = shop_agent()
    paused = _paused_refund(agent)
    finished = agent.resume(paused, YES).state

    def read(data: bytes) -> None:
        (state,) = _parsed(b'{"state": %b}' % data, "state")
        if isinstance(state, dict) and state.get("version") != 1 and not state.get("waiting"):
            agent.run("Once more.", after=state)
        else:
            agent.resume(state, YES)

    samples = [json.dumps(state).encode() for state in (paused, finished)]
    return Target([*samples, *files("tests/formats/paused-run/*.json")], read, edit_json)


def _parsed(data: bytes, *keys: str) -> list[Any]:
    """For what kettle is given as Python values. Text that is not JSON would never get that far."""
    try:
        whole = json.loads(data)
        return [whole[key] for key in keys]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError("The edit has left nothing to give to kettle.") from None


def logs(scratch: Path) -> Target:
    agent = shop_agent(AuditLog(scratch / "sample.jsonl"))
    first = agent.resume(_paused_refund(agent), YES)
    agent.run("Once more.", after=first)
    samples = [(scratch / "sample.jsonl").read_bytes(), *files("tests/formats/*/audit.jsonl")]

    def read(data: bytes) -> None:
        log = saved(scratch / "audit.jsonl", data)
        if verify(log)[0]:  # with no head file, only the loss of a tail may go unseen
            start = b"\n".join(data.splitlines())
            require(any(sample.startswith(start) for sample in samples), "An edit went unseen.")
        (scratch / "page.html").unlink(missing_ok=True)
        _command("verify", log)
        _command("show", log)
        _command("show", log, "--html", scratch / "page.html")
        _command("replay", log, "--policy", REMEMBERING)

    return Target(samples, read, edit_json_lines)


def _command(*words: object) -> None:
    screen = io.StringIO()
    with redirect_stdout(screen), redirect_stderr(screen):
        run_command([*map(str, words)])
    require("\x1b" not in screen.getvalue(), "Text from the log could steer the terminal.")


def recordings(scratch: Path) -> Target:
    samples = files("tests/formats/recording-1/*.jsonl", "modules/0[0578]-*/recordings/*")
    lines = [json.loads(line) for sample in samples for line in sample.splitlines()]
    openings = [line["sent"] for line in lines if line["kind"] == "call" and not line["after"]]
    replies = [line["reply"]["content"] for line in lines if "reply" in line]

    def read(data: bytes) -> None:
        model = RecordedModel(saved(scratch / "a.recording", data))
        for messages in openings:
            with suppress(NoUsableReply):  # this recording does not have that task
                played = model.complete("", messages, [])
                require(played.content in replies, "It played what no model has said.")

    return Target(samples, read, edit_json_lines)


def cases(scratch: Path) -> Target:
    def read(data: bytes) -> None:
        for case in read_cases(saved(scratch / "cases.txt", data)):
            require(case.task and case.expectations, "A case would check nothing.")

    return Target(files("tests/formats/eval-cases/*", "modules/*/solution/cases.txt"), read)


TARGETS = {
    target.__name__: target for target in (policies, schemas, states, logs, recordings, cases)
}
