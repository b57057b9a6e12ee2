"""A run that a tool starts is no way around its parent's limits."""

from kettle import ToolCall, verify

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


def test_delegation_has_a_depth_limit(rig):
    agent = rig.agent(ToolCall("delegate", {}), "Ok.", max_depth=2)
    rig.tools.tool(name="delegate")(lambda: agent.run("Again.").status)
    agent.run("Go.")
    assert [r["status"] for r in records(rig.log, "run_end")] == ["error", "done", "done", "done"]


def test_a_child_run_cannot_pause_and_outlive_its_parents_budget(rig):
    child = rig.agent(PAY, "Could not.", rules=ASK, approver=lambda *_: None)
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    assert (rig.run(ToolCall("delegate", {}), "Ok.").outcomes[0].content, rig.paid) == ("done", [])
