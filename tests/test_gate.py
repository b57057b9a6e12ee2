"""The gate: which calls run, which do not, and what the log and the model are told."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import Decision, Gate, Policy, ToolCall, ToolError, verify
from kettle.supervising import supervised
from kettle.tool_results import MAX_RESULT_CHARS

from support import ALLOW, ASK, PAY, YES, Rig, raiser, records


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


def test_an_empty_tool_error_still_says_something(rig):
    rig.tools.tool(raiser(ToolError("")))
    assert rig.run(ToolCall("fail", {}), "Oh.").outcomes[0][2:] == (True, "The tool failed.", True)


def test_a_bug_in_a_tool_reaches_the_learner_but_not_the_model(rig, caplog):
    rig.tools.tool(raiser(KeyError("secret")))
    result = rig.run(ToolCall("fail", {}), "Oh.")
    assert result.status == "done" and result.outcomes[0].is_error
    assert "secret" not in json.dumps(result.messages) and "KeyError: 'secret'" in caplog.text
    assert records(rig.log, "tool_result")[0]["bug"] == "KeyError"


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
        return YES._replace(why="It is due.")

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
