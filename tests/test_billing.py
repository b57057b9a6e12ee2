"""One model call under the cap: its retries, a bill over its reservation, and what is recorded."""

from decimal import Decimal

import pytest

from kettle import ModelError, Price, Response, ScriptedModel, ToolCall, Usage, billing
from kettle.billing import Budget
from kettle.stopping import Brake, Ending
from kettle.supervising import supervised

from support import PAY, records

PRICE = Price(input="1", output="1")
TEXT = {"type": "text", "text": "One moment."}
USE = {"type": "tool_use", "id": "a", "name": PAY.name, "input": PAY.args}


class RealModel:
    """Its calls count as really charged. It gives these replies in turn, or raises them."""

    price = PRICE

    def __init__(self, *replies):
        self.replies = list(replies)

    def max_input_tokens(self, *request):
        return 100

    def complete(self, *request, max_tokens):
        if isinstance(reply := self.replies.pop(0), Exception):
            raise reply
        return reply


@pytest.mark.parametrize("failures, status", [(6, "done"), (7, "error")])
def test_a_call_is_tried_seven_times(rig, monkeypatch, failures, status):
    monkeypatch.setattr(billing, "RETRY_WAITS", [0] * len(billing.RETRY_WAITS))
    model = RealModel(*[ModelError("Busy.", retry=True)] * failures, Response([TEXT]))
    result = rig.run(model=model)
    assert (result.status, result.model_calls) == (status, 7)


@pytest.mark.parametrize(
    "content, stop_reason, input_tokens, status",
    [
        ([TEXT], "end_turn", 100_000, "done"),
        ([TEXT], "end_turn", 300_000, "budget"),
        ([USE], "tool_use", 100_000, "budget"),
    ],
)
def test_after_a_bill_over_its_reservation_only_an_answer_within_the_cap_is_kept(
    rig, content, stop_reason, input_tokens, status
):
    """The reservation is under 2 cents, and the cap is 25. The bills are 10 and 30."""
    result = rig.run(model=RealModel(Response(content, stop_reason, Usage(input_tokens))))
    assert (result.status, rig.paid) == (status, [])


def test_the_log_has_what_was_said_beside_a_call_and_marks_real_money(rig):
    rig.run(model=RealModel(Response([TEXT, USE], "tool_use", Usage(100)), Response([TEXT])))
    paid, free = records(rig.log, "model_call")
    assert (paid["said"], paid["stop_reason"], paid["charged"]) == ("One moment.", "tool_use", True)
    assert not {"said", "charged", "money"} & set(free)


def test_simulated_money_names_the_model_that_it_is_priced_as(rig):
    rig.run("Hi.", price_as="claude-opus-5-5")
    (bill,) = records(rig.ledger)
    assert (bill["money"], bill["priced_as"]) == ("simulated", "claude-opus-5-5")


def test_a_supervisor_sees_the_model_and_can_follow_every_charge(rig):
    model, models, charges = ScriptedModel(lambda *_: "Hi.", "claude-opus-5-5"), [], []

    def supervisor(run, its_model):
        models.append(its_model)
        run.budget.on_charge = charges.append

    with supervised(supervisor):
        result = rig.run(model=model)
    assert models == [model] and charges[0] > sum(charges) == result.cost_usd > 0


def test_a_child_that_can_wait_for_its_parents_money_does_not_settle_for_a_short_reply():
    child = Budget(Decimal(1))
    child.inherit(Budget(Decimal("0.001")))  # which buys about 900 tokens
    assert child.reserve(PRICE, 1, is_simulated=True, can_wait=True) is None
    assert 256 < child.reserve(PRICE, 1, is_simulated=True)[0] < 1000


def test_a_settled_call_no_longer_makes_its_family_wait():
    parent, child, brake = Budget(Decimal("0.001")), Budget(Decimal(1)), Brake()
    child.inherit(parent)
    brake.sleep_unless_stopped = lambda seconds: pytest.fail("It waits for money that is spent.")
    _, reserved = child.reserve_in_turn(PRICE, 1, True, brake)
    child.settle(reserved, reserved)
    assert parent.reserve_in_turn(PRICE, 1, True, brake) is None


def test_a_child_waits_for_a_siblings_call_to_settle_and_then_gets_a_long_reply():
    parent, first, second, brake = Budget(Decimal("0.005")), Budget(1), Budget(1), Brake()
    first.inherit(parent), second.inherit(parent)
    _, reserved = first.reserve_in_turn(PRICE, 1, False, brake)  # it leaves about 1,600 tokens
    brake.sleep_unless_stopped = lambda seconds: first.settle(reserved, Decimal(0))
    assert second.reserve_in_turn(PRICE, 1, True, brake)[0] > 4000


def test_a_child_does_not_wait_for_the_parent_whose_model_call_started_it():
    parent, child, brake = Budget(Decimal("0.001")), Budget(Decimal(1)), Brake()
    child.inherit(parent)
    parent.reserve_in_turn(PRICE, 1, True, brake)
    brake.sleep_unless_stopped = lambda seconds: pytest.fail("Each waits for the other.")
    assert child.reserve_in_turn(PRICE, 1, True, brake) is None


def test_a_child_that_is_stopped_as_it_reserves_gives_the_money_back():
    parent, child, brake = Budget(Decimal(1)), Budget(Decimal(1)), Brake()
    child.inherit(parent)
    brake.has_ended = True
    assert child.reserve_in_turn(PRICE, 1, True, brake) is None and parent.spent == 0


def test_a_child_with_no_ledger_writes_into_its_parents(rig):
    rig.tools.tool(name="delegate")(lambda: rig.run("Hi.", ledger=None).run_id)
    result = rig.run(ToolCall("delegate", {}), "Ok.")
    assert result.outcomes[0].content in [bill["run"] for bill in records(rig.ledger)]


def test_a_failure_that_no_retry_can_mend_is_tried_once_and_recorded(rig):
    assert rig.run(model=RealModel(ModelError("No key."))).status == "error"
    (call,) = records(rig.log, "model_call")
    assert (call["model"], call["error"], call["stop_reason"]) == ("RealModel", "No key.", None)


def test_a_run_that_a_supervisor_refuses_costs_nothing(rig):
    with supervised(lambda run, model: Ending("budget", "The day's money is spent.")):
        result = rig.run(PAY, "Paid.")
    assert (result.status, result.model_calls, rig.paid) == ("budget", 0, [])


@pytest.mark.parametrize("billed", [True, False])
def test_a_failed_call_keeps_its_reservation_only_if_it_may_have_been_billed(rig, billed):
    result = rig.run(model=RealModel(ModelError("It timed out.", billed=billed)))
    (call,) = records(rig.log, "model_call")
    reserved = Decimal(call["reserved_usd"])
    assert reserved > 0 and result.cost_usd == (reserved if billed else 0)


def test_a_tiny_cost_is_written_without_an_exponent(rig):
    model = RealModel(Response([TEXT], usage=Usage(1)))
    model.price = Price(input="0.1", output="1")
    rig.run(model=model)
    assert records(rig.ledger)[0]["cost_usd"].rstrip("0") == "0.0000001"
