"""Exactly what a run tells its log, its watcher, its model, its checks and its approver."""

import json
from decimal import Decimal

from kettle import (
    Approval,
    Decision,
    Ledger,
    ModelError,
    Response,
    ScriptedModel,
    ToolCall,
    ToolError,
    Usage,
    current_run,
)

from support import ALLOW, ASK, PAY, records, turns

OPUS = "claude-opus-5-5"
USE = {"type": "tool_use", "id": "a", "name": "pay", "input": {"amount": 5}}
ANSWER = {"type": "text", "text": "Paid."}
STAMPS = ("v", "seq", "time", "run", "hash")


def contents(log):
    return [{k: v for k, v in record.items() if k not in STAMPS} for record in records(log)]


def test_every_field_of_a_run(rig):
    watched = []
    replies = Response([USE], "tool_use", Usage(100, 10)), Response([ANSWER], usage=Usage(200, 5))
    options = {"price_as": OPUS, "scopes": "money", "rules": {"pay": ALLOW}, "budget_usd": 9}
    result = rig.run(*replies, watch=lambda e, f: watched.append({"event": e, **f}), **options)
    log = contents(rig.log)
    assert watched == log and result.paused is None
    assert all(Decimal(record.pop("reserved_usd")) > Decimal("0.352") for record in log[1:5:3])
    assert Decimal(log[5].pop("cost_usd")) == Decimal("0.0015")
    model = {"event": "model_call", "model": "stand-in", "money": "simulated", "priced_as": OPUS}
    call = {"id": "a", "tool": "pay"}
    first = {"usage": {"input_tokens": 100, "output_tokens": 10}, "cost_usd": "0.000600"}
    second = {"usage": {"input_tokens": 200, "output_tokens": 5}, "cost_usd": "0.000900"}
    terms = {"agent": "agent", "task": "Pay the bill.", "scopes": ["money"], "budget_usd": "9"}
    decision = {"decision": "allow", "by": "policy", "reason": "For the test."}
    assert log == [
        {"event": "run_start", **terms},
        {**model, **first, "stop_reason": "tool_use"},
        {"event": "tool_call", **call, "args": {"amount": 5}, **decision},
        {"event": "tool_result", **call, "ran": True, "is_error": False, "content": "paid"},
        {**model, **second, "stop_reason": "end_turn"},
        {"event": "run_end", "status": "done", "answer": "Paid.", "model_calls": 2},
    ]
    assert result.messages.billed_tokens == 205


def test_a_failure_is_recorded_with_its_cause(rig):
    def down(*_):
        raise ModelError("It is down.")

    rig.run(model=ScriptedModel(down))
    _, call, end = contents(rig.log)
    assert (call["stop_reason"], call["error"]) == (None, "It is down.")
    assert (end["status"], end["reason"]) == ("error", "It is down.")


def test_the_model_is_offered_the_tools_and_told_each_result(rig):
    offered = []
    rig.tools.tool(name="menu")(lambda: {"tea": "Thé"})

    def script(system, messages, tools):
        offered.append((system, [tool["name"] for tool in tools]))
        return turns([ToolCall("menu", {}), PAY], "Ok.")(system, messages, tools)

    rules = {"menu": ALLOW, "pay": {"action": "deny", "reason": "Not today."}}
    result = rig.run(model=ScriptedModel(script), rules=rules, system="Be brief.")
    assert offered == [("Be brief.", ["pay", "menu"])] * 2
    assert [o.content for o in result.outcomes] == ['{"tea": "Thé"}', "Denied: Not today."]


def test_a_long_system_prompt_counts_against_the_cap(rig):
    result = rig.run("Hi.", price_as=OPUS, system="x" * 400_000)
    assert (result.status, result.model_calls) == ("budget", 0)


def test_a_check_sees_the_arguments_and_its_refusal_is_recorded(rig):
    def check(args):
        raise ToolError(f"Not {args['amount']}.")

    rig.tools.tool(name="act", schema={}, check=check)(lambda **args: "ok")
    rig.run([ToolCall("act", {"amount": 5}), PAY], max_tool_calls=1)
    calls = [(r["decision"], r["by"], r["reason"]) for r in records(rig.log, "tool_call")]
    assert calls == [
        ("deny", "check", "Not 5."),
        ("deny", "limit", "Over the limit of 1 tool calls."),
    ]


def test_max_calls_is_counted_for_each_tool(rig):
    result = rig.run([PAY] * 4, "Ok.", rules={"pay": {**ALLOW, "max_calls": 3}})
    assert rig.paid == [5] * 3 and "limit of calls (3)" in result.outcomes[3].content
    assert rig.run(PAY, max_tool_calls=0).status == "max_tool_calls" and len(rig.paid) == 3


def test_an_approval_is_on_disk_before_its_call_and_serves_only_that_call(rig, monkeypatch):
    yes, asked, synced, seen = Approval(True, "ada", "noon", "Fine."), [], [], []
    monkeypatch.setattr("os.fsync", lambda fd: synced.append(records(rig.log)[-1]["event"]))
    for name in ("big", "small"):
        rig.tools.tool(name=name)(lambda: seen.append((current_run().gate.approval, synced[-1])))
    calls = [ToolCall("big", {}, "a"), ToolCall("small", {}, "b")]
    rules = {"big": ASK["pay"], "small": ALLOW}
    result = rig.run(calls, "Ok.", rules=rules, approver=lambda *q: asked.append(q) or yes)
    assert asked == [(calls[0], "It is money.")] and seen == [
        (yes, "approval"),
        (None, "tool_call"),
    ]
    assert result.outcomes[0].decision == Decision("ask", "It is money.", "policy")
    (approval,) = records(rig.log, "approval")
    assert (approval["decided"], approval["why"]) == ("noon", "Fine.")
    assert len(synced) <= 3  # two records, and the new log's folder just once


def test_a_resumed_run_says_so_and_keeps_its_last_bill(rig):
    paused = rig.run(PAY, rules=ASK, approver=lambda *_: None).paused
    again = rig.agent(PAY, rules=ASK, approver=lambda *_: None).resume(
        json.loads(json.dumps(paused))
    )
    assert again.paused["last_bill"] == paused["last_bill"] != [0, 0]
    assert [record["task"] for record in records(rig.log, "run_resume")] == ["Pay the bill."]


def test_an_overrun_stops_tools_at_once_and_an_answer_only_past_the_cap(rig):
    def status(block, stop, cap):
        return rig.run(
            Response([block], stop, Usage(100_000, 1)), price_as=OPUS, budget_usd=cap
        ).status

    # The call costs $0.40002, and about $0.35 was reserved for it.
    assert (status(USE, "tool_use", 9), rig.paid) == ("budget", [])
    assert status(ANSWER, "end_turn", "0.40002") == "done"
    assert status(ANSWER, "end_turn", "0.40001") == "budget"


def test_a_child_without_a_ledger_uses_its_parents(rig):
    child, ledger = rig.agent("Hi.", price_as=OPUS, ledger=None), Ledger()
    rig.tools.tool(name="delegate")(lambda: child.run("Hi?").answer)
    assert rig.run(ToolCall("delegate", {}), "Ok.", ledger=ledger).cost_usd == ledger.total_usd > 0


def test_a_tool_that_crashed_did_run(rig):
    rig.tools.tool(name="crash")(lambda: 1 / 0)
    assert rig.run(ToolCall("crash", {}), "Oh.").outcomes[0].ran is True
