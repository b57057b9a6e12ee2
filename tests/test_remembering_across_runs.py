"""What the rules that remember do over turns, pauses, child runs and replays."""

import contextvars
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kettle import AuditLog
from kettle.parts.evals.replay import replay

from shop import DELIVERED, Shop, call, rule
from support import ALLOW, PAY, ROOT, YES

UP_TO_50 = rule(total={"amount": 50})
SEE_A1 = call("get_order", order_id="A-1", gives={"id": "A-1", "status": "delivered"})
NEEDS_EVIDENCE = [rule(after=[DELIVERED]), rule(**{"from": {"order_id": "get_order"}})]
LIMITS = [rule(max_calls=1), UP_TO_50, rule(not_after="refund")]  # each allows one refund of 30
DELEGATE = call("delegate")


def refund(amount=30):
    return call("refund", amount=amount, order_id="A-1")


def stored(result):
    return json.loads(json.dumps(result.state))


def delegating(parent, child, *calls, **options):
    """Give the parent a tool that has the child make these calls. The list gets their actions."""
    actions = []

    @parent.tools.tool
    def delegate() -> str:
        """Ask a colleague."""
        outcomes = child.agent(**options).run(json.dumps(calls)).outcomes
        actions.extend(outcome.decision.action for outcome in outcomes)
        return "Done."

    return actions


@pytest.mark.parametrize("needs", NEEDS_EVIDENCE)
def test_evidence_serves_later_turns_but_no_new_conversation(needs):
    shop = Shop(refund=needs)
    assert shop.actions(refund(), after=stored(shop.run(SEE_A1))) == ["allow"]
    assert shop.actions(refund()) == ["deny"]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_binds_later_turns_but_no_new_conversation(limit):
    shop = Shop(refund=limit)
    assert shop.actions(refund(), after=stored(shop.run(refund()))) == ["deny"]
    assert shop.actions(refund()) == ["allow"]


def test_two_turns_from_the_same_result_do_not_see_each_other():
    shop = Shop(refund=rule(after=[DELIVERED], total={"amount": 50}))
    first = shop.run(call("list_orders"))
    for _ in range(2):
        assert shop.actions(refund(), SEE_A1, refund(), after=first) == ["deny", "allow", "allow"]


def test_evidence_and_totals_last_over_a_pause():
    shop = Shop(refund=rule(after=[DELIVERED], total={"amount": 50}), read_email=rule(action="ask"))
    waiting = shop.run(SEE_A1, refund(), call("read_email"), refund(21), refund(20), wait=True)
    outcomes = shop.agent().resume(stored(waiting), YES).outcomes
    assert [outcome.ran for outcome in outcomes[-2:]] == [False, True]


@pytest.mark.parametrize("needs", NEEDS_EVIDENCE)
def test_a_new_policy_finds_evidence_in_the_turns_before_it(needs):
    assert Shop(refund=needs).actions(refund(), after=Shop().run(SEE_A1)) == ["allow"]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_new_limit_counts_the_turns_before_it(limit):
    assert Shop(refund=limit).actions(refund(), after=Shop().run(refund())) == ["deny"]


def test_a_total_that_is_raised_keeps_what_was_used():
    first = Shop(refund=UP_TO_50).run(refund())
    raised = Shop(refund=rule(total={"amount": 100}))
    assert raised.actions(refund(71), refund(70), after=first) == ["deny", "allow"]


def test_a_total_that_returns_counts_the_turn_in_which_it_was_gone():
    first = Shop(refund=UP_TO_50).run(refund(10))
    second = Shop().run(refund(30), after=first)
    assert Shop(refund=UP_TO_50).actions(refund(11), refund(10), after=second) == ["deny", "allow"]


@pytest.mark.parametrize("limit, paid", [(9, []), (10, [5])])
def test_a_state_that_was_stored_without_totals_has_its_earlier_calls_added_up(rig, limit, paid):
    """One payment of 5 has run in it, and a second one waits."""
    paused = json.loads((ROOT / "tests/formats/paused-run/v2.json").read_text())
    rules = {"pay": {**ALLOW, "total": {"amount": limit}}}
    rig.agent(PAY, "Done.", rules=rules, price_as="claude-opus-5-5").resume(paused, YES)
    assert rig.paid == paid


@pytest.mark.parametrize("needs", NEEDS_EVIDENCE)
def test_evidence_passes_neither_down_to_a_child_nor_up_from_it(needs):
    parent = Shop(refund=needs)
    in_child = delegating(parent, Shop(refund=needs), refund(), SEE_A1)
    assert parent.actions(DELEGATE, refund(), SEE_A1, DELEGATE)[1] == "deny"
    assert in_child == ["deny", "allow"] * 2


@pytest.mark.parametrize("needs", NEEDS_EVIDENCE)
def test_a_parents_need_for_evidence_does_not_bind_its_child(needs):
    parent = Shop(refund=needs)
    in_child = delegating(parent, Shop(), refund())
    parent.run(DELEGATE)
    assert in_child == ["allow"]


@pytest.mark.parametrize("otherwise", ["deny", "ask"])
@pytest.mark.parametrize("limit", LIMITS)
def test_a_parents_limit_binds_and_counts_a_grandchild(limit, otherwise):
    parent, child = Shop(refund={**limit, "otherwise": otherwise}), Shop()
    delegating(parent, child, DELEGATE)
    in_grandchild = delegating(child, Shop(), refund(), refund())
    assert parent.actions(refund(), after=stored(parent.run(DELEGATE))) == [otherwise]
    assert in_grandchild == ["allow", otherwise]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_childs_own_limit_counts_only_from_the_child_down(limit):
    parent = Shop()
    in_child = delegating(parent, Shop(refund=limit), refund(), refund())
    parent.run(refund(), DELEGATE, DELEGATE)
    assert in_child == ["allow", "deny"] * 2


def test_two_children_in_threads_cannot_both_take_the_rest_of_a_total():
    parent, child, both_checked = Shop(refund=UP_TO_50), Shop(), threading.Barrier(2, timeout=10)
    met = threading.local()

    def wait_for_the_other(args):
        """A check comes after the policy, so each child has by now been told that there is room."""
        if not hasattr(met, "already"):
            met.already = True
            both_checked.wait()

    child.tools.by_name["refund"] = child.tools.by_name["refund"]._replace(check=wait_for_the_other)

    @parent.tools.tool
    def delegate() -> list:
        """Ask two colleagues at once."""
        with ThreadPoolExecutor(2) as pool:
            jobs = [pool.submit(contextvars.copy_context().run, child.run, refund()) for _ in "ab"]
        return sorted(job.result().outcomes[0].ran for job in jobs)

    together, too_much, the_rest = parent.run(DELEGATE, refund(21), refund(20)).outcomes
    assert json.loads(together.content) == [False, True]
    assert (too_much.ran, the_rest.ran) == (False, True)


@pytest.mark.parametrize("limited, replayed", [("top", "middle"), ("middle", "top")])
def test_a_replay_for_one_agent_keeps_the_refusals_of_another_parent(tmp_path, limited, replayed):
    shops = {"top": Shop(), "middle": Shop(), limited: Shop(refund=rule(total={"amount": 5}))}
    delegating(shops["top"], shops["middle"], DELEGATE, name="middle")
    delegating(shops["middle"], Shop(), refund(), name="bottom")
    log = tmp_path / "audit.jsonl"
    shops["top"].agent(name="top", audit=AuditLog(log)).run(json.dumps([DELEGATE]))
    unchanged = shops[replayed].agent().policy
    calls = [call for call in replay(log, unchanged, replayed) if call.tool == "refund"]
    assert [(call.before, call.after) for call in calls] == [("deny", "deny")]
