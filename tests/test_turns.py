"""Conversations: what one turn hands on to the next, and what it does not."""

import json
import threading
from decimal import Decimal

import pytest

from kettle import (
    ClaudeModel,
    InputError,
    Policy,
    RecordError,
    Response,
    ScriptedModel,
    current_run,
    state_from_exchanges,
)
from kettle.parts.approvals import Approvals
from kettle.parts.evals.replay import replay
from kettle.scripted import latest_results

from fake_api import reply, text
from support import ALLOW, ASK, PAY, ROOT, YES, kettle, records

OPUS = "claude-opus-5-5"
ONCE = {"pay": {**ALLOW, "max_calls": 1}}


def pays_in_each_turn(system, messages, tools):
    return "Paid." if latest_results(messages) else PAY


@pytest.fixture
def chat(rig):
    """Builds an agent whose model pays once in each turn."""
    return lambda **options: rig.agent(model=ScriptedModel(pays_in_each_turn, OPUS), **options)


@pytest.fixture(params=["result", "stored state"])
def keep(request):
    """The two ways in which a program can keep a turn for the next one."""
    if request.param == "result":
        return lambda result: result
    return lambda result: json.loads(json.dumps(result.state))


def test_a_turn_has_the_messages_and_labels_before_it_and_its_own_cost(rig, chat, keep):
    first = chat().run("One.", labels={"customer": "C-107", "message": "m1"})
    second = chat().run("Two.", after=keep(first), labels={"message": "m2"})
    assert second.messages[:4] == first.messages and len(second.messages) == 8
    assert (second.model_calls, len(second.outcomes)) == (2, 1)
    costs = [Decimal(line["cost_usd"]) for line in records(rig.ledger)]
    assert (first.cost_usd, second.cost_usd) == (sum(costs[:2]), sum(costs[2:]))
    one, two = records(rig.log, "run_start")
    assert "after" not in one and (two["after"], two["run"]) == (first.run_id, second.run_id)
    assert two["labels"] == {"customer": "C-107", "message": "m2"}
    assert "C-107" not in json.dumps(second.messages)
    shown = kettle("show", rig.log).stdout
    assert "customer C-107" in shown and f"after run {first.run_id}" in shown


def test_both_ways_of_keeping_a_turn_cost_the_same_and_leave_it_unchanged(chat):
    first = chat().run("One.")
    before = json.dumps(first.state)
    costs = {chat().run("Two.", after=kept).cost_usd for kept in (first, first, json.loads(before))}
    assert len(costs) == 1 and json.dumps(first.state) == before and len(first.messages) == 4


def test_the_budget_and_max_calls_hold_for_the_whole_conversation(rig, chat, keep):
    agent = chat(rules=ONCE, budget_usd="0.05", max_steps=2, max_tool_calls=1)
    results = [agent.run("Pay.")]
    while results[-1].status == "done":
        results.append(agent.run("Pay.", after=keep(results[-1])))
    assert len(results) > 3 and results[-1].status == "budget" and rig.paid == [5]
    assert Decimal("0.035") < sum(result.cost_usd for result in results) <= Decimal("0.05")
    assert agent.run("Pay.", after=keep(results[-1])).model_calls == 0


def test_a_check_reads_the_calls_of_earlier_turns(rig, chat, keep):
    seen = []
    rig.tools.by_name["pay"] = rig.tools.by_name["pay"]._replace(
        check=lambda args: seen.append(len(current_run().gate.earlier))
    )
    chat().run("Three.", after=keep(chat().run("Two.", after=keep(chat().run("One.")))))
    assert seen == [0, 1, 2]


def test_a_turn_that_waits_resumes_with_the_conversations_spending(rig, chat, keep):
    first = chat().run("One.", labels={"ticket": "T-7"})
    waiting = chat(rules=ASK).run("Two.", after=keep(first), wait=True)
    with pytest.raises(InputError, match="resume"):
        chat().run("Three.", after=keep(waiting))
    second = chat(rules=ASK).resume(json.loads(json.dumps(waiting.paused)), YES)
    assert Decimal(second.state["spent_usd"]) == first.cost_usd + second.cost_usd
    assert second.cost_usd > waiting.cost_usd > 0 and second.state["calls_run"] == {"pay": 2}
    (resumed,) = records(rig.log, "run_resume")
    assert (resumed["task"], resumed["labels"]) == ("Two.", {"ticket": "T-7"})


def test_a_stored_request_can_be_a_later_turn(rig, chat, tmp_path):
    approvals, rules = Approvals(tmp_path), {"pay": {**ONCE["pay"], "otherwise": "ask"}}
    first = approvals.run(chat(rules=rules), "One.")
    assert approvals.run(chat(rules=rules), "Two.", after=first).status == "waiting"
    (request,) = approvals.open_requests()
    approvals.decide(request.id, True, "ada")
    assert len(approvals.resume(request.id, lambda _: chat(rules=rules)).messages) == 8
    assert rig.paid == [5, 5]


def cannot_record(event, fields):
    if event == "tool_result":
        raise RecordError("The disk is full.")


@pytest.mark.parametrize(
    "options, status",
    [({"max_steps": 1}, "max_steps"), ({"max_tool_calls": 0}, "max_tool_calls")]
    + [({"watch": cannot_record}, "error"), ({"budget_usd": 0}, "budget")],
)
def test_a_conversation_goes_on_after_a_turn_that_ended_badly(rig, chat, keep, options, status):
    first = chat(rules=ONCE, **options).run("One.")
    assert first.status == status
    assert chat(rules=ONCE).run("Two.", after=keep(first)).status == "done" and rig.paid == [5]


def test_a_task_that_the_model_never_took_up_is_not_left_for_a_later_turn(rig, chat, keep):
    stop = threading.Event()
    stop.set()
    refusing = rig.agent(Response([], "refusal"))
    last = chat().run("Hello.")
    for agent, task, options in [(chat(), "Cancel.", {"stop": stop}), (chat(), " ", {})]:
        last = agent.run(task, after=keep(last), **options)
    last = refusing.run("Steal.", after=keep(last))
    messages = chat().run("Bye.", after=keep(last)).messages
    assert [m["content"] for m in messages if isinstance(m["content"], str)] == ["Hello.", "Bye."]


def test_replay_counts_over_the_turns_even_if_the_first_is_in_another_log(rig, chat):
    def decisions():
        return [call.after for call in replay(rig.log, Policy({"tools": ONCE}))]

    first = chat().run("One.")
    chat().run("Another conversation.")
    second = chat().run("Two.", after=first)
    assert decisions() == ["allow", "allow", "deny"]
    for file in rig.log.parent.glob("audit.*"):
        file.unlink()
    chat().run("Three.", after=second)
    assert decisions() == ["deny"]


def test_claude_takes_the_turns_and_each_reservation_covers_its_bill(rig, api, keep):
    api.script = pays_in_each_turn
    api.queue.append(reply(text("Hi."), usage={"input_tokens": 100, "output_tokens": 9000}))
    agent = rig.agent(model=ClaudeModel(), system="Be brief. " * 300, budget_usd=1)
    first = agent.run("Hello.")
    second = agent.run("Pay.", after=keep(first))
    assert agent.run("Pay.", after=keep(second)).status == "done" and rig.paid == [5, 5]
    # The first reply's hidden thinking comes back as input, so the next turn must reserve for it.
    reserved = [Decimal(call["reserved_usd"]) for call in records(rig.log, "model_call")]
    assert reserved[1] - reserved[0] > 9000 * Decimal("0.000002")


def test_another_models_bill_is_not_trusted_as_a_bound(rig, api, chat):
    api.takes_made_up_turns = True
    api.script = lambda *_: "Hi."
    first = chat().run("é" * 5000)
    rig.agent(model=ClaudeModel(), budget_usd=1).run("Two.", after=first)
    reserved = Decimal(records(rig.log, "model_call")[-1]["reserved_usd"])
    assert reserved > (30_000 * 2 + 16_000 * 10) * Decimal("0.0000011")


def test_the_cap_holds_when_a_stored_conversation_was_trimmed(rig, api):
    api.takes_made_up_turns = True
    api.queue += [reply(text("Hi.")) for _ in range(3)]
    agent = rig.agent(model=ClaudeModel(), budget_usd=1)
    state = agent.run("Two.", after=agent.run("x" * 90_000)).state
    agent.run("y" * 60_000, after={**state, "messages": state["messages"][-2:]})
    reserved = Decimal(records(rig.log, "model_call")[-1]["reserved_usd"])
    assert reserved > (60_000 * 2 + 16_000 * 10) * Decimal("0.0000011")


def test_exchanges_that_a_program_kept_become_earlier_turns(rig, chat):
    after = state_from_exchanges([("Hi?", "Hello."), ("", "Pardon?")])
    result = chat().run("Pay.", after=after)
    assert [m["content"] for m in result.messages[:3]] == ["Hi?", "Hello.", "Pay."]
    assert result.status == "done" and "after" not in records(rig.log)[0]


@pytest.mark.parametrize(
    "spoil, words",
    [
        (json.dumps, "not a str"),
        (lambda state: state["messages"], "not a list"),
        (lambda state: {**state, "version": 3}, "format that this kettle does not know"),
        (lambda state: {**state, "spent_usd": "-5"}, "state.spent_usd must"),
        (lambda state: {**state, "calls_run": {"pay": -1}}, "at least 0"),
        (lambda state: {"version": 2}, "must include run"),
        (lambda state: {"version": 1}, "damaged"),
    ],
)
def test_a_state_that_is_not_one_is_refused_before_anything_runs(rig, chat, spoil, words):
    state = chat().run("One.").state
    for go_on in (lambda bad: chat().run("Two.", after=bad), chat().resume):
        with pytest.raises(InputError, match=words):
            go_on(spoil(state))
    with pytest.raises(InputError, match="No call waits"):
        chat().resume(state)
    assert len(records(rig.log, "run_end")) == 1


@pytest.mark.parametrize(
    "labels", [["T-7"], {"ticket": 7}, {"note": "x" * 201}, {str(n): "x" for n in range(21)}]
)
def test_labels_are_a_few_short_texts(chat, labels):
    with pytest.raises(InputError, match="(?i)label"):
        chat().run("One.", labels=labels)


def test_a_state_of_format_2_goes_on(rig, chat):
    """The sample paid once in its first turn, and waits to pay again in its second."""
    paused = json.loads((ROOT / "tests/formats/paused-run/v2.json").read_bytes())
    second = chat(rules=ASK).resume(paused, YES)
    third = chat(rules={"pay": {**ALLOW, "max_calls": 2}}).run("Three.", after=second.state)
    assert (third.status, rig.paid, third.state["labels"]) == ("done", [5], {"ticket": "T-7"})
    assert Decimal(third.state["spent_usd"]) > Decimal(paused["spent_usd"]) + third.cost_usd
