"""The price list in prices.json, and what a call costs by it. billing.py decides what to spend."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Union

from .errors import InputError
from .jsontext import read_json
from .model import Model, Usage

ZERO = Decimal(0)
MILLIONTH = Decimal("0.000001")
Number = Union[Decimal, float, str]


class Price:
    """What a model costs, in dollars for a million tokens: `Price(input="1", output="5")`.

    `write_5m`, `write_1h` and `read` are the rates of a prompt cache. If you leave them out, a
    write costs 1.25 or 2 times the input, as Claude's does, and a read gets no discount. A call
    whose prompt has more than `long_above` tokens costs `long_factor` times as much.
    """

    def __init__(
        self,
        input: Number,
        output: Number,
        *,
        write_5m: Number | None = None,
        write_1h: Number | None = None,
        read: Number | None = None,
        long_above: Number = 0,
        long_factor: Number = 1,
    ) -> None:
        self.input, self.output = _rate(input), _rate(output)
        self.write_5m = self.input * Decimal("1.25") if write_5m is None else _rate(write_5m)
        self.write_1h = self.input * 2 if write_1h is None else _rate(write_1h)
        self.read = self.input if read is None else _rate(read)
        self.long_above, self.long_factor = _rate(long_above), _rate(long_factor)

    @property
    def is_free(self) -> bool:
        """Whether a call costs nothing, so that no cap applies."""
        return not (self.input or self.output)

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

    def rates(self) -> dict[str, str]:
        """The price as plain JSON. `Price(**rates)` makes it again."""
        return {name: f"{rate:f}" for name, rate in vars(self).items()}

    def __repr__(self) -> str:
        return f"Price(**{self.rates()})"


def exact_amount(number: object) -> Decimal | None:
    """A number from 0 up, or None. It goes through text, because Decimal(0.1) is not 0.1."""
    try:
        value = number if isinstance(number, Decimal) else Decimal(str(number))
        return value if 0 <= value <= 1_000_000_000 else None
    except InvalidOperation:
        return None


def _rate(number: Number) -> Decimal:
    if (rate := exact_amount(number)) is None:
        raise InputError(f'A price is a number from 0 up, such as "2.50", not {number!r}.')
    return rate


def price_for(model: Model) -> Price:
    """A model's own `price`, or else the one that its `price_id` names in prices.json."""
    price = getattr(model, "price", None)
    if isinstance(price, Price):
        return price
    if price is None and hasattr(model, "price_id"):
        return price_of(model.price_id)
    raise InputError(
        f"{type(model).__name__} needs a price, or its cost cannot be capped. Give it one such as "
        'price = Price(input="1", output="5"), in dollars for a million tokens.'
    )


def price_of(price_id: str | None) -> Price:
    """The listed price of a model. A name that ends in a date costs what the plain name costs.

    Apart from that, names match exactly: claude-opus-5 is the start of names that cost less.
    """
    if price_id is None:
        return FREE
    name, _, date = str(price_id).rpartition("-")
    if price := PRICES.get(name if len(date) == 8 and date.isdecimal() else price_id):
        return price
    raise InputError(
        f"No price for {price_id!r}, so its cost cannot be capped. In code, give it a Price. "
        f"These have one: {', '.join(PRICES)}"
    )


def is_free(model: Model) -> bool:
    """Whether calls to this model cost nothing."""
    return price_for(model).is_free


_PRICE_FILE = read_json(Path(__file__).with_name("prices.json"))
PRICES_DATE: str = _PRICE_FILE["date"]
US_ONLY = Decimal(_PRICE_FILE["us_only_factor"])
PRICES = {model: Price(**rates) for model, rates in _PRICE_FILE["models"].items()}
FREE = Price(input=0, output=0)
