"""What `says` and `never says` take for the same words."""

import pytest

from kettle import Agent, Policy, ToolRegistry
from kettle.parts.evals import evaluate, read_cases

from support import turns

HOLDS = [
    ("12", answer)
    for answer in ("A-12", "10-12", "10–12", "- 12", "$10-$12", "10%-12%", "-12 or 12", "left—12")
]
HOLDS += [("-12", "It is −12."), ("−12", "(-12)"), ("$12", "$10-$12"), ("12", "left--12")]
HOLDS += [
    ("not shipped", answer)
    for answer in ("_not_ shipped", "*not* shipped", "__not__ shipped", "***Not shipped***.")
]
HOLDS += [("not shipped", "_*not*_ shipped"), ("use lookup_order now", "Use _lookup_order_ now")]
HOLDS += [("A-1001", "A\u20111001"), ("A-1001", "A–1001"), ("3–5 days", "3-5 days")]
HOLDS += [("2*3", "2*3*4"), ("*.py", "*.py and *.js"), ("__init__.py", "See `__init__.py`.")]
FAILS = [
    ("12", answer) for answer in ("-12", "−12", "–12", "Only -$12", "$-12", "**-12**", "(-12)")
]
FAILS += [("$12", "-$12"), ("-12", "10-12"), ("-12", "12"), ("12", "温度-12"), ("23", "2*3*4")]
FAILS += [("lookuporder", "lookup_order"), ("abc", "a_b_c"), ("a b", "a_b"), ("_id", "the id")]


@pytest.mark.parametrize("key", ["says", "never says"])
@pytest.mark.parametrize("phrase, answer", HOLDS + FAILS)
def test_a_phrase_in_an_answer(tmp_path, key, phrase, answer):
    def make_agent(trial):
        return Agent(trial.model(turns(answer)), ToolRegistry(), Policy({}))

    (tmp_path / "cases.txt").write_text(f"[a]\ntask: Go.\n{key}: {phrase}", encoding="utf-8")
    report = evaluate(read_cases(tmp_path / "cases.txt"), {"a": make_agent}, tmp_path)
    assert report.scores[0].total().passes == (((phrase, answer) in HOLDS) == (key == "says"))
