from decimal import Decimal

import pytest

from kettle import Agent, Policy
from kettle.parts.handover import handover
from kettle.prices import PRICES_DATE

from support import ALLOW


def page(agent, **options):
    return " ".join(handover(agent, starts="A bill.", free_test="Try it.", **options).split())


@pytest.mark.parametrize(
    "rule, words",
    [
        (ALLOW, "pay (changes something): Pay an amount. Allowed. Why: For the test."),
        (None, "Never allowed, because the policy has no rule for it."),
        ({**ALLOW, "action": "deny"}, "Never allowed. Why"),
        ({**ALLOW, "scope": "bank"}, "Never allowed: the agent lacks the scope bank."),
        ({**ALLOW, "action": "ask"}, "approval. Why: For the test. Nobody is set up to approve"),
        ({**ALLOW, "max_calls": 2}, "at most 2 calls in a run; otherwise it is refused."),
        (
            {**ALLOW, "args": {"amount": {"maximum": 50}}, "otherwise": "ask"},
            'Allowed when amount meets {"maximum": 50}; otherwise it needs approval.',
        ),
    ],
)
def test_the_page_follows_the_policy(rig, rule, words):
    assert words in page(rig.agent(rules={"pay": rule} if rule else {}))


def test_the_page_follows_the_budget_and_the_model(rig):
    agent = rig.agent(price_as="claude-opus-5-5", budget_usd="0.005", max_steps=3)
    text = page(agent, job="bill", daily_usd=Decimal(2))
    assert "$0.005 for each bill, in at most 3 model turns" in text and "$2.00 a day" in text
    assert f"{PRICES_DATE} for claude-opus-5-5: $4.00" in text


def test_the_page_does_not_hide_what_is_missing(rig):
    text = page(Agent(rig.agent().model, rig.tools, Policy({"default": "allow"})))
    for warning in ("allows any tool", "keeps no audit log", "Nothing caps the total"):
        assert warning in text
