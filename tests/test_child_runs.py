"""A run that a tool starts is no way around its parent's limits."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from decimal import Decimal

from kettle import ToolCall, current_run, verify
from kettle.parts.daily import DailyTotal, worst_cost

from support import ALLOW, ASK, PAY, records


def test_a_child_run_stays_inside_its_parents_limits(rig):
    rules = {"pay": {**ALLOW, "scope": "money"}}
    child = rig.agent(PAY, rules=rules, scopes={"money"}, price_as="claude-opus-5-5", audit=None)
    child.max_steps = child.max_tool_calls = 1000
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    result = rig.run(ToolCall("delegate", {}), "Ok.", budget_usd="0.05")
    assert (result.outcomes[0].content, rig.paid) == ("budget", [])
    assert 0.03 < result.cost_usd <= 0.05
    assert [r.get("parent") for r in records(rig.log, "run_start")] == [None, result.run_id]
    assert verify(rig.log) == (True, None)


def test_a_child_does_not_gain_the_scopes_of_its_parent(rig):
    child = rig.agent(PAY, "Ok.", rules={"pay": {**ALLOW, "scope": "money"}}, scopes={"mail"})
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    rig.run(ToolCall("delegate", {}), "Ok.", scopes={"money", "mail"})
    assert rig.paid == [] and records(rig.log, "run_start")[1]["scopes"] == ["mail"]


def test_delegation_has_a_depth_limit(rig):
    agent = rig.agent(ToolCall("delegate", {}), "Ok.", max_depth=2)
    rig.tools.tool(name="delegate")(lambda: agent.run("Again.").status)
    agent.run("Go.")
    assert [r["status"] for r in records(rig.log, "run_end")] == ["error", "done", "done", "done"]


def test_a_child_run_cannot_pause_and_outlive_its_parents_budget(rig):
    child = rig.agent(PAY, "Could not.", rules=ASK, approver=lambda *_: None)
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    assert (rig.run(ToolCall("delegate", {}), "Ok.").outcomes[0].content, rig.paid) == ("done", [])


DELEGATE = ToolCall("delegate", {})
ONCE = {"pay": {**ALLOW, "max_calls": 1}, "delegate": ALLOW}


def test_a_parents_max_calls_binds_and_counts_its_children_and_theirs(rig):
    grandchild = rig.agent(PAY, "Ok.")
    rig.tools.tool(name="pass_on")(lambda: grandchild.run("Pay.").status)
    child = rig.agent(ToolCall("pass_on", {}), "Ok.")
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    result = rig.run([DELEGATE] * 3, PAY, "Ok.", rules=ONCE)
    assert (result.status, rig.paid) == ("done", [5])
    deciders = [r["by"] for r in records(rig.log, "tool_call") if r["decision"] == "deny"]
    assert deciders == ["parent", "parent", "policy"]


def test_children_that_run_at_once_cannot_both_take_the_last_call(rig):
    rig.tools.by_name["pay"] = rig.tools.by_name["pay"]._replace(check=lambda _: time.sleep(0.01))
    child = rig.agent(PAY, "Ok.")

    @rig.tools.tool
    def delegate() -> None:
        with ThreadPoolExecutor(4) as pool:
            for _ in range(4):
                pool.submit(copy_context().run, child.run, "Pay.")

    assert (rig.run(DELEGATE, "Ok.", rules=ONCE).status, rig.paid) == ("done", [5])


def test_a_childs_calls_are_not_among_its_parents_earlier_calls(rig):
    child = rig.agent(PAY, "Ok.")
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    rig.tools.tool(name="look")(lambda: [call["tool"] for call in current_run().gate.earlier])
    assert rig.run(DELEGATE, ToolCall("look", {}), "Ok.").outcomes[1].content == '["delegate"]'


def test_a_daily_total_holds_for_a_free_parent_with_a_priced_child(rig, tmp_path):
    child = rig.agent(PAY, price_as="claude-opus-5-5")
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    daily = DailyTotal(tmp_path / "daily.db", Decimal("0.01"))
    for options in ({}, {"max_depth": 0}, {"budget_usd": "0.01"}):
        parent = rig.agent(DELEGATE, "Ok.", **options)
        if hold := daily.reserve(worst_cost(parent)):
            daily.settle(hold, parent.run("Go.").cost_usd)
    spent = sum(Decimal(line["cost_usd"]) for line in records(rig.ledger))
    assert 0 < spent == daily.spent() <= Decimal("0.01")
