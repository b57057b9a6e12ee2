"""Prices, the cap and the ledger file."""

import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import InputError, ScriptedModel, Usage
from kettle.billing import Budget
from kettle.prices import PRICES, PRICES_DATE, price_of

from support import PAY, Rig, records

OPUS = "claude-opus-5-5"


@pytest.mark.parametrize("model", PRICES)
@pytest.mark.parametrize("usage", [Usage(1000, 300, 5000, 700), Usage(150_000, 20, 3, 11)])
def test_prices_agree_with_genai_prices(model, usage):
    oracle = pytest.importorskip("genai_prices")
    counted = oracle.Usage(
        input_tokens=usage.all_input_tokens,  # it counts cached tokens as input too
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_5m_tokens,
    )
    day = datetime.datetime.fromisoformat(f"{PRICES_DATE}T12:00:00+00:00")
    try:
        theirs = oracle.calc_price(
            counted, model, provider_id="anthropic", genai_request_timestamp=day
        )
    except LookupError:
        assert "mythos" in model  # sold at the price of its Fable twin
        assert PRICES[model].rates() == PRICES[model.replace("mythos", "fable")].rates()
    else:
        assert price_of(model).cost(usage) == theirs.total_price


def test_each_kind_of_token_is_billed_once_at_its_own_rate():
    usage = Usage(1000, 100, 10_000, 2000, 500)
    by_hand = (
        Decimal("0.004") + Decimal("0.002") + Decimal("0.002") + Decimal("0.01") + Decimal("0.004")
    )
    assert price_of(OPUS).cost(usage) == by_hand
    assert price_of(OPUS).cost(usage._replace(us_only=True)) == by_hand * Decimal("1.1")


def test_the_long_prompt_rate_starts_above_its_line():
    haiku = price_of("claude-haiku-5-5")
    assert haiku.cost(Usage(100_000)) == Decimal("0.01")
    assert haiku.cost(Usage(100_001)) == Decimal("0.0500005")


@pytest.mark.parametrize("name", ["claude-opus-5-9", "claude-opus", "gpt", ""])
def test_an_unpriced_model_is_an_error(name):
    with pytest.raises(InputError, match="No price"):
        ScriptedModel(lambda *_: "Hi.", price_as=name)


def test_a_reservation_is_the_longest_reply_that_fits():
    budget = Budget(Decimal("0.25"))
    assert budget.reserve(price_of(OPUS), 2000, is_simulated=True) == (10_963, Decimal("0.249986"))
    assert budget.reserve(price_of(OPUS), 1) is None
    assert Budget(Decimal(100)).reserve(price_of(OPUS), 2000)[0] == 16_000


@pytest.mark.parametrize(
    "cap, tokens", [("0.25", 5181), ("0.18", 4096), ("0.10", 2530), ("0.06", 2048), ("0.033", 1000)]
)
def test_a_real_call_spares_money_for_a_retry_unless_its_reply_would_be_too_short(cap, tokens):
    """The input is 2,000 tokens at $5.50 a million, or $0.011. A reply costs $22 a million."""
    assert Budget(Decimal(cap)).reserve(price_of(OPUS), 2000)[0] == tokens


@given(st.integers(0, 300_000), st.sampled_from(sorted(PRICES)), st.integers(1, 60_000))
def test_spending_never_passes_the_cap(tmp_path_factory, microdollars, model, wordiness):
    cap, rig = Decimal(microdollars) / 10**6, Rig(tmp_path_factory.getbasetemp())
    limits = {
        "budget_usd": cap,
        "max_steps": 50,
        "max_tool_calls": 50,
        "audit": None,
        "ledger": None,
    }
    result = rig.run(["w" * wordiness, PAY], price_as=model, **limits)
    assert isinstance(result.cost_usd, Decimal) and 0 <= result.cost_usd <= cap
    assert result.status in ("budget", "truncated", "max_steps")


def test_the_ledger_adds_up_even_after_a_torn_line(rig):
    rig.ledger.write_text('{"v": 1, "ti')
    result = rig.run(PAY, "Paid.", price_as=OPUS)
    torn, whole = rig.ledger.read_text().split("\n", 1)
    rig.ledger.write_text(whole)
    lines = records(rig.ledger)
    assert torn == '{"v": 1, "ti' and [line["run"] for line in lines] == [result.run_id] * 2
    assert sum(Decimal(line["cost_usd"]) for line in lines) == result.cost_usd > 0


def test_ctrl_c_during_a_call_keeps_its_reservation(rig):
    def interrupted(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rig.run(model=ScriptedModel(interrupted, OPUS))
    assert Decimal("0.249") < Decimal(records(rig.ledger)[0]["cost_usd"]) <= Decimal("0.25")
