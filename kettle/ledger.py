"""What an agent may cost: prices, the hard cap of a run, and a line for every model call."""

from __future__ import annotations

import threading
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

from .clock import timestamp
from .errors import InputError, RecordError
from .files import append_locked, open_private
from .jsontext import read_json
from .model import MAX_TOKENS, Usage

VERSION = 1
ZERO = Decimal(0)
PER_TOKEN = Decimal("0.000001")
MIN_TOKENS = 256  # with less room than this, a reply would be paid for and then cut off


class Price(NamedTuple):
    """Dollars per million tokens. A prompt longer than `long_above` costs `long_factor` times."""

    input: Decimal = ZERO
    output: Decimal = ZERO
    write_5m: Decimal = ZERO
    write_1h: Decimal = ZERO
    read: Decimal = ZERO
    long_above: Decimal = ZERO
    long_factor: Decimal = Decimal(1)

    def scale(self, prompt_tokens: int, us_only: bool) -> Decimal:
        scale = PER_TOKEN * US_ONLY if us_only else PER_TOKEN
        return scale * self.long_factor if prompt_tokens > self.long_above else scale

    def cost(self, usage: Usage) -> Decimal:
        total = usage.input_tokens * self.input + usage.output_tokens * self.output
        prompt_tokens = usage.all_input_tokens
        if prompt_tokens > usage.input_tokens:
            total += usage.cache_read_tokens * self.read
            total += usage.cache_write_5m_tokens * self.write_5m
            total += usage.cache_write_1h_tokens * self.write_1h
        return total * self.scale(prompt_tokens, usage.us_only)


_PRICE_FILE = read_json(Path(__file__).with_name("prices.json"))
PRICES_DATE: str = _PRICE_FILE["date"]
US_ONLY = Decimal(_PRICE_FILE["us_only_factor"])
PRICES: dict[str | None, Price] = {
    model: Price(**{kind: Decimal(rate) for kind, rate in rates.items()})
    for model, rates in _PRICE_FILE["models"].items()
}
FREE = Price()


def price_of(price_id: str | None) -> Price:
    """Exact names only: claude-opus-5 is the start of names that cost something else."""
    if price_id is None:
        return FREE
    if price_id not in PRICES:
        known = ", ".join(map(str, PRICES))
        raise InputError(f"No price for {price_id!r}, so its cost cannot be capped. Use: {known}")
    return PRICES[price_id]


def dollars(amount: object) -> Decimal:
    """An amount of money. It goes through text, because Decimal(0.1) is not 0.1."""
    try:
        value = Decimal(str(amount))
        if 0 <= value <= 1_000_000_000:
            return value
    except InvalidOperation:
        pass
    raise InputError(f"A budget is a number of dollars from 0 up, such as 0.25, not {amount!r}.")


class Budget:
    """A hard cap. The worst case counts as spent before a call is made, so no call can pass it."""

    def __init__(self, limit: Decimal) -> None:
        self.limit = limit
        self.parent: Budget | None = None  # what a child run spends, its caller spends too
        self.spent = ZERO

    def remaining(self) -> Decimal:
        own = self.limit - self.spent
        return min(own, self.parent.remaining()) if self.parent else own

    def charge(self, amount: Decimal) -> None:
        self.spent += amount
        if self.parent:
            self.parent.charge(amount)

    def reserve(self, price: Price, input_tokens: int) -> tuple[int, Decimal] | None:
        """The longest reply that we can afford and its worst cost. None if too little is left."""
        if not price.output:
            return MAX_TOKENS, ZERO
        # An account's settings can choose the dearer US-only service without our asking.
        scale = price.scale(input_tokens, us_only=True)
        input_cost, token_cost = input_tokens * price.input * scale, price.output * scale
        max_tokens = min(MAX_TOKENS, int((self.remaining() - input_cost) // token_cost))
        if max_tokens < MIN_TOKENS:
            return None
        reserved = input_cost + max_tokens * token_cost
        self.charge(reserved)
        return max_tokens, reserved


class Ledger:
    """Adds up what runs cost. With a `path` it also appends one JSON line for each model call."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.total_usd = ZERO  # since this object was made
        self._adding = threading.Lock()

    def open(self) -> int | None:
        """Called before the first model call: money is not spent if it cannot be written down."""
        try:
            return None if self.path is None else open_private(self.path)
        except OSError as error:
            raise self._cannot_write(error) from None

    def add(self, fd: int | None, run_id: str, bill: str, cost: Decimal) -> None:
        """`bill` is the call's model, usage and cost as a JSON object."""
        with self._adding:
            self.total_usd += cost
        if fd is None:
            return
        line = f'{{"v": {VERSION}, "time": "{timestamp()}", "run": "{run_id}", {bill[1:]}'
        try:
            append_locked(fd, line)
        except OSError as error:
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> RecordError:
        return RecordError(f"Cannot write the ledger {self.path}: {error.strerror}")
