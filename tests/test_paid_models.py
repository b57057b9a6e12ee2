"""What keeps a paid model cheap and its cap true: prices, caching, and room for a retry."""

from decimal import Decimal

import pytest

from kettle import ClaudeModel, InputError, Price, Response, Usage
from kettle.lab import load
from kettle.parts.handover import handover
from kettle.prices import price_of

from fake_api import Raw, reply, text, tool_use
from prompt_cache import PromptCache
from support import ROOT, lesson, records, turns

HELLO = [{"role": "user", "content": "Hello"}]


class OtherVendor:
    """A model that never stops calling, and uses every token that it is allowed."""

    def __init__(self, **attributes):
        vars(self).update(attributes)

    def max_input_tokens(self, system, messages, tools):
        return 1000

    def complete(self, system, messages, tools, max_tokens):
        call = tool_use("pay", {"amount": 1}, f"call_{len(messages)}")
        return Response([call], "tool_use", Usage(0, max_tokens, cache_write_5m_tokens=1000))


@pytest.mark.parametrize("price", [Price(input="1", output="5"), Price(2.5, 0), Price(0, 3)])
def test_a_price_caps_any_model(rig, price):
    model = OtherVendor(price=price, name="acme-1")
    result = rig.run(model=model, budget_usd="0.01", max_steps=100, max_tool_calls=100)
    assert result.status == "budget" and Decimal("0.006") < result.cost_usd <= Decimal("0.01")
    assert {line["model"] for line in records(rig.ledger)} == {"acme-1"}


def test_a_price_counts_in_dollars_for_a_million_tokens():
    usage = Usage(1_000_000, 2_000_000, 3_000_000, 4_000_000, 5_000_000)
    assert Price(input="0.1", output=5).cost(usage) == Decimal("0.1") + 10 + Decimal("1.8")


@pytest.mark.parametrize("rate", ["-1", "nan", "inf", "$1", "", None, True])
def test_a_rate_that_is_no_amount_is_refused(rate):
    with pytest.raises(InputError, match="A price is a number"):
        Price(input="1", output=rate)


@pytest.mark.parametrize("attributes", [{}, {"price": 5}, {"price": None}, {"price_id": "acme"}])
def test_a_model_without_a_usable_price_is_refused(rig, attributes):
    with pytest.raises(InputError, match="cannot be capped"):
        rig.agent(model=OtherVendor(**attributes))


def test_a_handover_promises_only_a_cap_that_holds(rig):
    def page(**attributes):
        agent = rig.agent(model=OtherVendor(**attributes), budget_usd="0.01")
        return " ".join(handover(agent, starts="A cron job.", free_test="None.").split())

    priced, unpriced = page(price=Price("1", "5"), name="acme-1"), page(price_id=None)
    assert "$0.01 for each run" in priced and "for acme-1: $1.00" in priced
    assert "$" not in unpriced and "no cap in dollars applies" in unpriced
    assert "Anthropic" not in priced + unpriced and "claude" not in priced + unpriced


def test_a_new_claude_needs_a_price_and_a_dated_one_does_not(api, rig):
    api.script = turns("Hi.")
    with pytest.raises(InputError, match="give it a Price"):
        ClaudeModel("claude-next")
    assert rig.run(model=ClaudeModel("claude-next", Price("0", "20"))).cost_usd == Decimal("0.001")
    assert ClaudeModel("claude-haiku-4-5-20251001").price is price_of("claude-haiku-4-5")
    assert ClaudeModel("claude-opus-5-20261001").price is price_of("claude-opus-5")


def test_simulated_money_is_marked(rig):
    rig.run("Hi.", price_as="claude-opus-5-5")
    for line in (*records(rig.ledger), *records(rig.log, "model_call")):
        marks = (line["model"], line["money"], line["priced_as"])
        assert marks == ("stand-in", "simulated", "claude-opus-5-5")


def input_cost(ledger):
    usages = (Usage(**{**line["usage"], "output_tokens": 0}) for line in records(ledger))
    return sum(map(price_of("claude-sonnet-5-6").cost, usages))


def test_caching_halves_the_input_cost_of_the_analysts_question(api, tmp_path):
    analyst = load(lesson("02").solution, "agent")
    api.script, api.cache = load(lesson("02").folder, "stand_in").script, PromptCache()
    for name, model in (("plain", ClaudeModel(cache=False)), ("cached", ClaudeModel())):
        root, system = ROOT / "modules/02-codebase-analyst/data/steep", analyst.system_prompt()
        agent = analyst.build_agent(model, root, tmp_path / name, system)
        assert agent.run("How are the tests run?").status == "done"
    plain, cached = (input_cost(tmp_path / name / "ledger.jsonl") for name in ("plain", "cached"))
    assert cached < plain / 2


def test_a_lone_question_is_not_cached_but_a_long_prompt_that_comes_again_is(api):
    api.script, api.cache = turns("Hi."), PromptCache()
    model, system = ClaudeModel(), "Sort this message. " * 500
    questions = ([{"role": "user", "content": f"Message {n}"}] for n in range(3))
    first, second, third = (model.complete(system, asked, []).usage for asked in questions)
    assert first.input_tokens == first.all_input_tokens
    assert second.cache_write_5m_tokens == third.cache_read_tokens > 3000


@pytest.mark.parametrize("budget", ["0.12", "0.125", "0.14", "0.2"])
def test_the_cap_holds_when_all_that_was_reserved_is_written_to_the_cache(api, rig, budget):
    class Worst:
        def usage(self, request):
            written = model.max_input_tokens("", request["messages"], request["tools"])
            counts = {"input_tokens": 0, "cache_creation_input_tokens": written}
            return {**counts, "output_tokens": request["max_tokens"], "inference_geo": "us"}

    model, api.script, api.cache = ClaudeModel(), turns("Hi."), Worst()
    result = rig.agent(model=model, budget_usd=budget).run("x" * 40_000)
    (call,) = records(rig.log, "model_call")
    assert result.cost_usd == Decimal(call["reserved_usd"]) <= Decimal(budget)


@pytest.mark.parametrize("model", ["claude-sonnet-5-6", "claude-opus-5-6"])
def test_one_504_under_a_small_cap_leaves_room_for_the_retry(api, rig, model):
    api.queue += [Raw(504), reply(tool_use("pay", {"amount": 5})), reply(text("Paid."))]
    result = rig.run(model=ClaudeModel(model), budget_usd="0.10")
    assert (result.status, rig.paid) == ("done", [5]) and result.cost_usd <= Decimal("0.10")
