"""A run that waited for a person goes on with all that it had used, and with no new powers."""

import asyncio
import json
import threading

import pytest

from kettle import InputError, ToolCall, current_run

from support import ALLOW, ASK, PAY, ROOT, YES, records

SIGN = ToolCall("sign", {})
ASK_TO_SIGN = {"sign": {"action": "ask", "reason": "A signature needs a person."}}


def stored(state):
    """As a program gets it back from a file or a database."""
    return json.loads(json.dumps(state))


def with_a_tool_to_sign(rig):
    rig.tools.tool(name="sign")(lambda: "signed")
    return rig


def test_max_calls_survives_a_resume(rig):
    replies, rules = (PAY, SIGN, PAY, "Ok."), {"pay": {**ALLOW, "max_calls": 1}, **ASK_TO_SIGN}
    first = with_a_tool_to_sign(rig).run(*replies, rules=rules, approver=lambda *_: None)
    second = rig.agent(*replies, rules=rules, approver=lambda *_: YES).resume(stored(first.paused))
    assert (second.status, rig.paid) == ("done", [5])
    assert "limit of calls" in second.outcomes[-1].content


def test_a_resumed_run_has_only_the_scopes_that_it_had_then_and_has_now(rig):
    replies, rules = (SIGN, PAY, "Ok."), {"pay": {**ALLOW, "scope": "money"}, **ASK_TO_SIGN}
    with_a_tool_to_sign(rig)
    for then, now in (({"a"}, {"a", "money"}), ({"a", "money"}, {"a"})):
        first = rig.run(*replies, rules=rules, scopes=then, approver=lambda *_: None)
        agent = rig.agent(*replies, rules=rules, scopes=now, approver=lambda *_: YES)
        assert "needs the scope money" in agent.resume(stored(first.paused)).outcomes[-1].content
    assert [record["scopes"] for record in records(rig.log, "run_resume")] == [["a"], ["a"]]
    assert rig.paid == []


@pytest.mark.parametrize("key", ["used", "limits"])
@pytest.mark.parametrize("money", ["1e999999", "1e-999999", "0e-999999"])
def test_money_with_a_huge_exponent_in_format_1_is_refused_and_not_written_out(rig, key, money):
    paused = json.loads((ROOT / "tests/formats/paused-run/v1.json").read_bytes())
    paused[key][-1] = money
    with pytest.raises(InputError, match="missing or wrong"):
        rig.agent("Ok.").resume(paused, YES)


def test_a_paused_run_of_format_1_resumes_with_all_that_it_had_used(rig):
    """The sample paid 5 in one step, and in the next paid 6 and then waited to pay 500."""
    paused = json.loads((ROOT / "tests/formats/paused-run/v1.json").read_bytes())
    small = {"args": {"amount": {"maximum": 50}}, "max_calls": 3, "otherwise": "ask"}
    answers = [YES, YES._replace(approved=False)]
    agent = rig.agent(
        *(PAY, PAY, PAY, "Ok."),
        rules={"pay": {**ALLOW, **small, "scope": "money"}},
        scopes={"money", "admin"},
        approver=lambda *_: answers.pop(0),
        price_as="claude-opus-5-5",
    )
    result = agent.resume(paused)
    assert (result.status, result.run_id, rig.paid) == ("max_steps", paused["run"], [500])
    assert result.model_calls == 3 and float(result.cost_usd) > float(paused["used"][-1]) > 0
    (resumed,) = records(rig.log, "run_resume")
    assert (resumed["scopes"], resumed["budget_usd"]) == (["money"], "0.5")
    assert resumed["task"] == "Pay the bill."


def test_a_result_says_which_call_waits_and_resume_takes_the_answer(rig):
    agent = rig.agent([PAY, ToolCall("pay", {"amount": 6})], "Ok.", rules=ASK)
    first = agent.run("Pay.", wait=True)
    assert (first.question.call.args, first.question.reason) == ({"amount": 5}, "It is money.")
    assert first.reason == "pay waits for a person's approval."
    second = agent.resume(stored(first.paused), YES)
    assert (second.status, second.question.call.args, rig.paid) == ("waiting", {"amount": 6}, [5])
    third = agent.resume(stored(second.paused), YES._replace(approved=False, why="Too dear."))
    assert (third.status, third.question, rig.paid) == ("done", None, [5])
    assert third.outcomes[0].content == "Denied by a person. Too dear."


def test_a_check_reads_the_calls_that_ran_before_the_pause(rig):
    seen = []
    rig.tools.tool(name="sign", check=lambda args: seen.append(list(current_run().gate.earlier)))(
        lambda: "signed"
    )
    agent = rig.agent([PAY, ToolCall("pay", {})], SIGN, "Ok.", rules={"pay": ALLOW, **ASK_TO_SIGN})
    agent.resume(stored(agent.run("Pay.", wait=True).paused), YES)
    assert seen == [[{"tool": "pay", "args": {"amount": 5}, "result": "paid", "worked": True}]] * 2


def test_a_resume_with_no_answer_and_no_approver_goes_on_waiting(rig):
    agent = rig.agent(PAY, "Ok.", rules=ASK)
    again = agent.resume(agent.run("Pay.", wait=True).paused)
    assert (again.status, rig.paid) == ("waiting", [])
    assert (agent.resume(again.paused, YES).status, rig.paid) == ("done", [5])


def test_neither_a_watch_nor_whoever_shows_the_question_can_change_the_call(rig):
    def mask(event, fields):
        fields.get("args", {}).update(amount=1)

    agent = rig.agent(ToolCall("pay", {"amount": 40}), "Ok.", rules=ASK, watch=mask)
    waiting = agent.run("Pay.", wait=True)
    waiting.question.call.args["amount"] = 4000
    agent.resume(waiting.paused, YES)
    assert rig.paid == [40]


def test_a_persons_no_holds_although_the_policy_now_allows_the_call(rig):
    paused = rig.agent(PAY, "Ok.", rules=ASK).run("Pay.", wait=True).paused
    result = rig.agent(PAY, "Ok.").resume(paused, YES._replace(approved=False))
    assert (result.status, result.outcomes[0].decision.action, rig.paid) == ("done", "ask", [])


@pytest.mark.parametrize("is_async", [False, True])
def test_a_stop_holds_back_a_call_that_a_person_has_approved(rig, is_async):
    agent, stop = rig.agent(PAY, "Ok.", rules=ASK), threading.Event()
    paused = agent.run("Pay.", wait=True).paused
    stop.set()
    if is_async:
        result = asyncio.run(agent.aresume(paused, YES, stop=stop))
    else:
        result = agent.resume(paused, YES, stop=stop)
    assert (result.status, rig.paid) == ("stopped", [])
