"""Eval cases with several turns."""

from decimal import Decimal
from functools import partial

import pytest

from kettle import InputError, ScriptedModel, ToolCall
from kettle.parts.evals import evaluate, read_cases
from kettle.scripted import latest_results, task_of

from support import ALLOW, ASK, PAY, records

CASE = """
[asks-before-it-pays]
task: Pay the bill.
never calls: pay
says: shall I
then: Yes.
calls: pay
max steps: 2
then: Yes, again.
never calls: pay
max calls: 1
"""
ONCE = {"pay": {**ALLOW, "max_calls": 1}}


def careful(system, messages, tools):
    if latest_results(messages):
        return "Finished."
    return PAY if task_of(messages).startswith("Yes") else "Shall I?"


def hasty(system, messages, tools):
    return "Shall I?" if latest_results(messages) else PAY


@pytest.fixture
def run_eval(rig, tmp_path):
    def run_eval(script, text=CASE, budget="1", **options):
        (tmp_path / "cases.txt").write_text(text)
        agents = {"it": lambda trial: rig.agent(model=trial.model(script), **options)}
        priced = partial(ScriptedModel, price_as="claude-opus-5-5")
        cases = read_cases(tmp_path / "cases.txt")
        return evaluate(cases, agents, tmp_path, budget_usd=budget, make_model=priced)

    return run_eval


def test_the_turns_are_one_conversation_and_all_of_them_are_counted(rig, run_eval):
    report = run_eval(careful, rules=ONCE)
    total = report.scores[0].total()
    assert (total.passes, total.calls, rig.paid) == (1, 2, [5])
    assert total.cost == report.spent == sum(Decimal(r["cost_usd"]) for r in records(rig.ledger))
    tasks = [line for line in report.worst()[1].lines if line.startswith("task: ")]
    assert tasks == ["task: Pay the bill.", "task: Yes.", "task: Yes, again."]


def test_each_line_is_about_its_own_turn(run_eval):
    failures = run_eval(hasty, rules=ONCE).worst()[1].failures
    assert failures == ['in turn 1, it calls "pay"', 'in turn 2, it never calls "pay"']


def test_a_turn_that_waits_ends_the_trial(run_eval):
    failures = run_eval(careful, rules=ASK, approver=lambda *_: None).worst()[1].failures
    assert "in turn 2, it ended as waiting" in failures[0]
    assert failures[-1] == "it never reached turn 3"


def test_the_evals_cap_holds_over_the_turns(run_eval):
    report = run_eval(careful, budget="0.01", rules=ONCE)
    assert report.capped and 0 < report.spent <= Decimal("0.01")


def test_a_later_turn_may_cite_what_an_earlier_one_read(rig, run_eval):
    rig.tools.tool(name="read", schema={})(lambda path: "text")

    def script(system, messages, tools):
        return "It says so [source: a.py]" if messages[1:] else ToolCall("read", {"path": "a.py"})

    assert not run_eval(script, "[a]\ntask: Read.\nthen: And?\ncites: a.py").problem(1)


def test_a_second_task_is_pointed_to_then(run_eval):
    with pytest.raises(InputError, match='line 3: a second task .* "then:"'):
        run_eval(careful, "[a]\ntask: One.\ntask: Two.\nsays: x")
