"""The loop: its limits, the replies that it cannot use, and how a run ends."""

import json
import threading

import pytest

from kettle import AuditLog, InputError, Ledger, Response, ToolCall, Usage, current_run, verify

from support import ALLOW, ASK, PAY, YES, raiser, records

USE = {"type": "tool_use", "id": "a", "name": "pay", "input": {"amount": 5}}
TEXT = {"type": "text", "text": "Half an ans"}


def test_a_one_tool_run_writes_six_records_and_prints_nothing(rig, capfd):
    result = rig.run(PAY, "Paid.", rules={"pay": ALLOW})
    assert result[:5] == ("done", "Paid.", "", 2, 0)
    events = ["run_start", "model_call", "tool_call", "tool_result", "model_call", "run_end"]
    log = records(rig.log)
    assert [(r["v"], r["seq"], r["run"], r["event"]) for r in log] == [
        (1, seq, result.run_id, event) for seq, event in enumerate(events, 1)
    ]
    assert (log[2]["args"], log[2]["decision"], log[2]["by"]) == ({"amount": 5}, "allow", "policy")
    assert (log[3]["ran"], log[3]["content"], log[5]["answer"]) == (True, "paid", "Paid.")
    assert capfd.readouterr() == ("", "")


def test_a_bug_in_a_script_ends_the_run(rig, caplog):
    assert rig.run(42).status == "error" and "A script returns text" in caplog.text


def test_calls_past_the_limit_are_answered_but_not_run(rig):
    result = rig.run([PAY] * 200, max_tool_calls=6)
    assert (result.status, len(rig.paid)) == ("max_tool_calls", 6)
    asked, answered = (message["content"] for message in result.messages[1:])
    assert [b["id"] for b in asked] == [b["tool_use_id"] for b in answered]
    assert len(records(rig.log, "tool_result")) == 200


def test_reaching_the_limits_exactly_is_fine(rig):
    assert rig.run([PAY] * 6, "Paid.", max_tool_calls=6, max_steps=2).status == "done"


def test_the_default_limits(rig):
    result = rig.run(PAY)
    assert (result.status, result.model_calls) == ("max_steps", 10)
    rig.paid.clear()
    assert rig.run([PAY] * 3).status == "max_tool_calls" and len(rig.paid) == 25


@pytest.mark.parametrize(
    "stop, content, status",
    [
        ("max_tokens", [TEXT, USE], "truncated"),
        ("model_context_window_exceeded", [USE], "truncated"),
        ("refusal", [TEXT, USE], "refused"),
        ("schema_enforcement_failed", [USE], "error"),
        ("something_new", [TEXT, USE], "error"),
        ("end_turn", [TEXT, USE], "error"),
        ("end_turn", [], "error"),
        ("end_turn", [{"type": "text", "text": " "}], "error"),
        ("tool_use", [TEXT], "error"),
        ("tool_use", [USE, USE], "error"),
    ],
)
def test_an_unusable_reply_runs_nothing_and_is_still_billed(rig, stop, content, status):
    result = rig.run(Response(content, stop, Usage(100, 10)), price_as="claude-opus-5-5")
    assert (result.status, result.answer, rig.paid) == (status, "", []) and result.reason
    assert [line["cost_usd"] for line in records(rig.ledger)] == ["0.000600"]


def test_ctrl_c_still_ends_the_record(rig):
    rig.tools.tool(raiser(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        rig.run(ToolCall("fail", {}))
    assert records(rig.log, "run_end")[0]["status"] == "error" and verify(rig.log) == (True, None)
    assert current_run() is None


def test_nothing_runs_without_its_record(rig, tmp_path):
    for blocked in ({"audit": AuditLog(tmp_path)}, {"ledger": Ledger(tmp_path)}):
        result = rig.run(PAY, "Paid.", **blocked)
        assert (result.status, result.model_calls, rig.paid) == ("error", 0, [])
        assert result.reason.startswith("Cannot write") and "\n" not in result.reason


def test_a_waiting_run_resumes_with_what_it_had_used(rig):
    answers = [YES, None]
    options = {"rules": ASK, "approver": lambda *_: answers.pop(0), "price_as": "claude-opus-5-5"}
    first = rig.run([PAY, ToolCall("pay", {"amount": 6}), PAY], max_tool_calls=3, **options)
    assert (first.status, rig.paid) == ("waiting", [5])
    answers += [YES, YES._replace(approved=False)]
    second = rig.agent(PAY, **options).resume(json.loads(json.dumps(first.paused)))
    assert (second.status, second.run_id, rig.paid) == ("max_tool_calls", first.run_id, [5, 6])
    assert second.model_calls == 2 and second.cost_usd > first.cost_usd > 0
    approvals = [(r["person"], r["approved"]) for r in records(rig.log, "approval")]
    assert approvals == [("ada", True), ("ada", True), ("ada", False)]


def test_one_agent_serves_many_threads(rig):
    agent = rig.agent(PAY, "Paid.", price_as="claude-opus-5-5")
    one = agent.run("Pay.").cost_usd
    threads = [threading.Thread(target=agent.run, args=("Pay.",)) for _ in range(19)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert (len(records(rig.log)), verify(rig.log)) == (120, (True, None))
    assert agent.ledger.total_usd == 20 * one


@pytest.mark.parametrize(
    "options",
    [{"max_steps": -1}, {"max_tool_calls": None}, {"budget_usd": "nan"}, {"budget_usd": -1}],
)
def test_a_limit_that_limits_nothing_is_refused(rig, options):
    with pytest.raises(InputError):
        rig.agent("Hi.", **options)


def test_a_blank_or_huge_task_costs_nothing(rig):
    result = rig.agent("Hi.").run(" ")
    assert (result.status, result.model_calls) == ("error", 0)
    with pytest.raises(InputError, match="1,000,000"):
        rig.agent("Hi.").run("x" * 1_000_001)


def test_a_bare_path_for_a_record_is_explained(rig):
    with pytest.raises(InputError, match="not a bare path"):
        rig.agent("Hi.", audit=rig.log)
