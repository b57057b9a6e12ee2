"""The price list in prices.json, and what a call costs by it. billing.py decides what to spend."""

from __future__ import annotations

from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from .errors import InputError
from .jsontext import read_json
from .model import Model, Usage

ZERO = Decimal(0)
MILLIONTH = Decimal("0.000001")


class Price(NamedTuple):
    """Dollars per million tokens. A prompt longer than `long_above` costs `long_factor` times."""

    input: Decimal = ZERO
    output: Decimal = ZERO
    write_5m: Decimal = ZERO
    write_1h: Decimal = ZERO
    read: Decimal = ZERO
    long_above: Decimal = ZERO
    long_factor: Decimal = Decimal(1)

    def cost(self, usage: Usage) -> Decimal:
        """What one call with this usage costs, in dollars."""
        total = usage.input_tokens * self.input + usage.output_tokens * self.output
        prompt_tokens = usage.all_input_tokens
        if prompt_tokens > usage.input_tokens:  # some of the prompt was cached
            total += usage.cache_read_tokens * self.read
            total += usage.cache_write_5m_tokens * self.write_5m
            total += usage.cache_write_1h_tokens * self.write_1h
        return total * self.scale(prompt_tokens, usage.us_only)

    def scale(self, prompt_tokens: int, us_only: bool) -> Decimal:
        """What turns a rate into the dollars for one token of this call."""
        scale = MILLIONTH * US_ONLY if us_only else MILLIONTH
        return scale * self.long_factor if prompt_tokens > self.long_above else scale


def price_of(price_id: str | None) -> Price:
    """Exact names only: claude-opus-5 is the start of names that cost something else."""
    if price_id is None:
        return FREE
    if price_id not in PRICES:
        known = ", ".join(PRICES)
        raise InputError(f"No price for {price_id!r}, so its cost cannot be capped. Use: {known}")
    return PRICES[price_id]


def is_free(model: Model) -> bool:
    """Whether calls to this model cost nothing."""
    return price_of(model.price_id) is FREE


_PRICE_FILE = read_json(Path(__file__).with_name("prices.json"))
PRICES_DATE: str = _PRICE_FILE["date"]
US_ONLY = Decimal(_PRICE_FILE["us_only_factor"])
PRICES: dict[str, Price] = {
    model: Price(**{kind: Decimal(rate) for kind, rate in rates.items()})
    for model, rates in _PRICE_FILE["models"].items()
}
FREE = Price()
