"""The loop and the gate: what runs, what does not, and how a run ends."""

import json
import os
import shutil
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import (
    Approval,
    AuditLog,
    Decision,
    Gate,
    InputError,
    Ledger,
    Policy,
    Response,
    ToolCall,
    ToolError,
    Usage,
    current_run,
    verify,
)
from kettle.supervising import supervised
from kettle.tool_results import MAX_RESULT_CHARS

from support import ALLOW, ASK, PAY, Rig, records

USE = {"type": "tool_use", "id": "a", "name": "pay", "input": {"amount": 5}}
TEXT = {"type": "text", "text": "Half an ans"}
YES = Approval(True, "ada", "2027-01-02T10:00:00+00:00")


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


@pytest.mark.parametrize(
    "call, words",
    [
        (ToolCall("pay_all", {}), "The tools are: pay"),
        (ToolCall(["pay"], {}), "The tools are: pay"),
        (ToolCall("pay", {}), "must include amount"),
        (ToolCall("pay", {"amount": 1, "to": "me"}), "It takes: amount"),
        (ToolCall("pay", {"amount": "5"}), "of type number"),
        (ToolCall("pay", {"amount": True}), "of type number"),
        (ToolCall("pay", {"amount": float("nan")}), "of type number"),
        (ToolCall("pay", '{"amount": 5}'), "of type object"),
    ],
)
def test_a_bad_call_is_answered_and_the_run_goes_on(rig, call, words):
    result = rig.run(call, "Sorry.")
    assert (result.status, rig.paid) == ("done", [])
    assert result.outcomes[0].is_error and words in result.outcomes[0].content
    assert records(rig.log, "tool_call")[0]["by"] == "schema"


@pytest.mark.parametrize(
    "make",
    [lambda: "", lambda: " \n", lambda: None, lambda: {1, 2}]
    + [lambda: float("nan"), lambda: {(1, 2): 10**5000}, lambda: "\ud800", lambda: "x" * 10**7],
)
def test_any_result_reaches_the_model_as_text(rig, make):
    rig.tools.tool(name="odd")(lambda: make())
    result = rig.run(ToolCall("odd", {}), "Fine.")
    content = result.outcomes[0].content
    assert result.status == "done" and not result.outcomes[0].is_error
    assert content.strip() and len(content.encode()) < MAX_RESULT_CHARS + 50
    assert len(content) < MAX_RESULT_CHARS or content.endswith("9,950,000 more characters]")
    assert verify(rig.log) == (True, None)


def raiser(error):
    def fail():
        raise error

    return fail


def test_an_empty_tool_error_still_says_something(rig):
    rig.tools.tool(raiser(ToolError("")))
    assert rig.run(ToolCall("fail", {}), "Oh.").outcomes[0][2:] == (True, "The tool failed.", True)


def test_a_bug_in_a_tool_reaches_the_learner_but_not_the_model(rig, caplog):
    rig.tools.tool(raiser(KeyError("secret")))
    result = rig.run(ToolCall("fail", {}), "Oh.")
    assert result.status == "done" and result.outcomes[0].is_error
    assert "secret" not in json.dumps(result.messages) and "KeyError: 'secret'" in caplog.text
    assert records(rig.log, "tool_result")[0]["bug"] == "KeyError"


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


def test_a_change_is_synced_before_it_happens_and_a_read_is_not(rig, monkeypatch):
    synced = []
    monkeypatch.setattr("os.fsync", lambda fd: synced.append((records(rig.log)[-1], rig.paid[:])))
    rig.tools.tool(name="look", read_only=True)(lambda: "seen")
    rig.run(ToolCall("look", {}), "Seen.")
    assert synced == []
    rig.run(PAY, "Paid.")
    assert (synced[0][0]["event"], synced[0][1], rig.paid) == ("tool_call", [], [5])


def test_a_failed_sync_stops_the_tool(rig, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda fd: raiser(OSError(28, "No space left"))())
    result = rig.run(PAY, "Paid.")
    assert (result.status, rig.paid) == ("error", []) and "No space left" in result.reason


@pytest.mark.parametrize("rule", ["allow", "ask", "deny"])
@pytest.mark.parametrize("opinion", ["allow", "ask", "deny", None])
def test_a_check_can_only_tighten(rig, rule, opinion):
    rig.tools.tool(name="act", check=lambda args: opinion and Decision(opinion, "So."))(
        lambda: "ok"
    )
    result = rig.run(ToolCall("act", {}), "Ok.", rules={"act": {"action": rule, "reason": "So."}})
    expected = next(action for action in ("deny", "ask", "allow") if action in (rule, opinion))
    assert result.outcomes[0].decision.action == expected
    assert (result.status, result.outcomes[0].ran) == ("done", expected == "allow")


@pytest.mark.parametrize(
    "check, reason",
    [
        (lambda a: 1 / 0, "The check of act failed."),
        (lambda a: False, "The check of act failed."),
        (lambda a: raiser(ToolError("No"))(), "No"),
    ],
)
def test_a_broken_check_denies(rig, check, reason):
    rig.tools.tool(name="act", check=check)(lambda: "ok")
    outcome = rig.run(ToolCall("act", {}), "Ok.").outcomes[0]
    assert (outcome.decision, outcome.ran) == (Decision("deny", reason, "check"), False)


@pytest.mark.parametrize("action, by", [("deny", "policy"), ("allow", "check")])
def test_a_refusal_is_logged_with_its_maker_and_no_earlier_answer_can_lift_it(rig, action, by):
    def recall_a_yes(run, model):
        run.gate.recall = lambda call, decision: Decision("allow", "A person said yes before.")

    rig.tools.tool(name="act", check=lambda args: raiser(ToolError("No."))())(lambda: "ok")
    with supervised(recall_a_yes):
        rig.run(ToolCall("act", {}), "Ok.", rules={"act": {"action": action, "reason": "So."}})
    (call,) = records(rig.log, "tool_call")
    assert (call["decision"], call["by"]) == ("deny", by)


def test_max_calls_counts_the_calls_that_ran_in_this_run(rig):
    agent = rig.agent(
        [ToolCall("pay", {}), PAY, PAY], "Ok.", rules={"pay": {**ALLOW, "max_calls": 1}}
    )
    for _ in range(2):
        assert [outcome.ran for outcome in agent.run("Pay.").outcomes] == [False, True, False]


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


@given(
    st.lists(st.none() | st.booleans() | st.floats() | st.integers(-9, 99) | st.text(), max_size=8)
)
def test_a_denied_call_never_runs(tmp_path_factory, amounts):
    rig = Rig(tmp_path_factory.getbasetemp())
    rules = {"pay": {**ALLOW, "args": {"amount": {"exclusiveMinimum": 0, "maximum": 50}}}}
    calls = [ToolCall("pay", {"amount": amount}) for amount in amounts]
    rig.run(calls or "No.", "Ok.", rules=rules, audit=None, ledger=None)
    assert rig.paid == [a for a in amounts if type(a) in (int, float) and 0 < a <= 50]


def test_only_a_true_yes_approves(rig):
    rig.run(PAY, "Ok.", rules=ASK, approver=lambda *_: YES._replace(approved="no"))
    assert rig.paid == []


def test_one_scope_given_as_text_is_not_searched_for_others(rig):
    policy = Policy({"tools": {"pay": {**ALLOW, "scope": "pay"}}})
    assert not Gate(rig.tools, policy, lambda *_: None, scopes="pay:view").call(PAY).ran


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open file be replaced")
def test_nothing_changes_once_the_log_has_been_replaced(rig):
    def save_in_an_editor():
        shutil.copy(rig.log, rig.log.with_name("new")).replace(rig.log)

    rig.tools.tool(read_only=True)(save_in_an_editor)
    result = rig.run([ToolCall("save_in_an_editor", {}), PAY], "Paid.")
    assert (result.status, rig.paid) == ("error", []) and "replaced" in result.reason


def test_a_tool_cannot_change_the_history(rig):
    rig.tools.tool(name="sort", schema={})(lambda rows: rows[0].clear())
    result = rig.run(ToolCall("sort", {"rows": [[2, 1]]}), "Ok.")
    assert result.messages[1]["content"][0]["input"] == {"rows": [[2, 1]]}


def test_a_bare_path_for_a_record_is_explained(rig):
    with pytest.raises(InputError, match="not a bare path"):
        rig.agent("Hi.", audit=rig.log)


def test_a_check_that_edits_its_arguments_changes_nothing(rig):
    rig.tools.by_name["pay"] = rig.tools.by_name["pay"]._replace(
        check=lambda args: args.update(amount=4000)
    )
    rig.run(ToolCall("pay", {"amount": 40}), "Paid.")
    assert rig.paid == [records(rig.log, "tool_call")[0]["args"]["amount"]] == [40]


def test_a_check_is_not_shown_a_call_that_the_policy_denies(rig):
    shown = []
    rig.tools.tool(name="act", check=shown.append)(lambda: "ok")
    assert not rig.run(ToolCall("act", {}), "Ok.", rules={}).outcomes[0].ran
    assert shown == []


def test_the_log_says_why_a_check_or_the_schema_refused_a_call(rig):
    rig.tools.tool(name="act", check=lambda args: Decision("deny", "Not today."))(lambda: "ok")
    rig.run([ToolCall("act", {}), ToolCall("pay", {})], "Ok.")
    by_check, by_schema = records(rig.log, "tool_call")
    assert (by_check["by"], by_check["reason"]) == ("check", "Not today.")
    assert by_schema["by"] == "schema" and "must include amount" in by_schema["reason"]


def test_the_approver_is_told_why_and_the_log_ties_the_answer_to_its_call(rig):
    reasons = []

    def approver(call, reason):
        reasons.append(reason)
        return Approval(True, "ada", "2027-01-02T10:00:00+00:00", "It is due.")

    rig.run(PAY, "Paid.", rules=ASK, approver=approver)
    (call,), (answer,) = records(rig.log, "tool_call"), records(rig.log, "approval")
    assert reasons == ["It is money."]
    assert [answer[key] for key in ("id", "tool", "args")] == [call["id"], "pay", PAY.args]
    assert (answer["approved"], answer["person"], answer["why"]) == (True, "ada", "It is due.")
    assert answer["decided"] == "2027-01-02T10:00:00+00:00"


def test_the_model_hears_that_a_tool_ran_although_its_result_was_lost(rig, monkeypatch):
    monkeypatch.setattr("kettle.gate.as_text", lambda value: 1 / 0)
    outcome = rig.run(PAY, "Ok.").outcomes[0]
    assert (outcome.ran, outcome.is_error, rig.paid) == (True, True, [5])
    assert outcome.content.startswith("pay ran to its end")
