"""All that decides about money: a model call under the cap, the cap itself, and the prices."""

from __future__ import annotations

import threading
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .conversation import Conversation
from .errors import InputError, KettleError, ModelError, report_bug
from .jsontext import read_json
from .model import MAX_TOKENS, Model, Response, Usage
from .stopping import Brake

ZERO = Decimal(0)
MILLIONTH = Decimal("0.000001")
MIN_TOKENS = 256  # with less room than this, a reply would be paid for and then cut off
RETRY_WAITS = (0.5, 1.0, 2.0)  # seconds before each new attempt
MAX_WAIT = 60


class OverBudget(KettleError):
    """The run cannot afford to go on."""


class Payer(Protocol):
    """What billing needs from the run that pays for a model call."""

    budget: Budget
    brake: Brake

    def record_bill(self, bill: dict[str, Any], cost: Decimal, details: dict[str, Any]) -> None:
        """Write one model call into the ledger, and with `details` into the audit log."""


def ask_model(model: Model, conversation: Conversation, run: Payer) -> Response:
    """A reply, after at most three retries. Each attempt makes a reservation of its own."""
    failure = ""
    for wait in RETRY_WAITS:
        try:
            return _attempt(model, conversation, run, failure)
        except ModelError as error:
            if not error.retry or error.wait > MAX_WAIT:
                raise
            failure = f" The attempt before failed: {error}"
            if run.brake.sleep_unless_stopped(max(wait, error.wait)):
                raise
    return _attempt(model, conversation, run, failure)


def _attempt(model: Model, conversation: Conversation, run: Payer, failure: str) -> Response:
    """Reserve the worst case, ask the model, and then settle what the call really cost."""
    price, budget = price_of(model.price_id), run.budget
    # A Conversation is a list of messages, so a model need not know that it is anything more.
    request = (conversation.system, conversation, conversation.tools)
    reservation = budget.reserve(price, model.max_input_tokens(*request))
    if reservation is None:
        left = f"${budget.remaining():.6f}"
        raise OverBudget(f"The {left} that is left cannot cover a model call.{failure}")
    max_tokens, reserved = reservation
    try:
        response = model.complete(*request, max_tokens=max_tokens)
    except ModelError as error:
        _settle(model, run, reserved, reserved if error.billed else ZERO, str(error))
        raise
    except BaseException as error:  # Ctrl-C or a bug: the request may have gone out
        _settle(model, run, reserved, reserved, type(error).__name__)
        if not isinstance(error, Exception):
            raise
        report_bug("the model")
        raise ModelError(f"The model raised {type(error).__name__}.") from None
    cost = price.cost(response.usage)
    _settle(model, run, reserved, cost, response)
    # Our bound on the input was wrong, so stop. A final answer that still fits the cap is kept.
    if cost > reserved and (response.tool_calls or budget.remaining() < 0):
        raise OverBudget(
            f"A model call cost ${cost:.6f}, over the ${reserved:.6f} reserved for it."
        )
    return response


def _settle(
    model: Model, run: Payer, reserved: Decimal, cost: Decimal, reply: Response | str
) -> None:
    """Swap the reservation for the real cost. `reply` is text when the call failed."""
    run.budget.charge(cost - reserved)
    bill: dict[str, Any] = {"model": model.price_id, "usage": {}, "cost_usd": usd_text(cost)}
    details: dict[str, Any] = {"reserved_usd": usd_text(reserved), "stop_reason": None}
    if isinstance(reply, str):
        details["error"] = reply
    else:
        bill["model"] = reply.model or model.price_id
        bill["usage"] = {name: count for name, count in zip(Usage._fields, reply.usage) if count}
        details["stop_reason"] = reply.stop_reason
        if reply.stop_details:
            details["stop_details"] = reply.stop_details
    run.record_bill(bill, cost, details)


class Budget:
    """A hard cap. The worst case counts as spent before a call is made, so none can exceed it."""

    def __init__(self, limit: Decimal) -> None:
        self.limit = limit
        self.spent = ZERO
        self.spent_before = ZERO  # in earlier turns of the same conversation
        self.parent: Budget | None = None
        self._changing = threading.RLock()

    def inherit(self, parent: Budget) -> None:
        """Become a child's budget: whatever it spends, its parent spends too."""
        self.parent = parent
        self._changing = parent._changing  # so that two children cannot reserve the same money

    def reserve(self, price: Price, input_tokens: int) -> tuple[int, Decimal] | None:
        """The longest reply that we can afford and its worst cost. None if too little is left."""
        if not price.output:
            return MAX_TOKENS, ZERO
        # An account's settings can choose the dearer US-only service without our asking.
        scale = price.scale(input_tokens, us_only=True)
        input_cost, token_cost = input_tokens * price.input * scale, price.output * scale
        max_tokens, reserved = MAX_TOKENS, input_cost + MAX_TOKENS * token_cost
        with self._changing:
            left = self.remaining()
            if reserved > left:
                max_tokens = int((left - input_cost) // token_cost)
                if max_tokens < MIN_TOKENS:
                    return None
                reserved = input_cost + max_tokens * token_cost
            self.charge(reserved)
        return max_tokens, reserved

    def remaining(self) -> Decimal:
        """What may still be spent, here and in every parent."""
        own = self.limit - self.spent_before - self.spent
        return min(own, self.parent.remaining()) if self.parent else own

    def charge(self, amount: Decimal) -> None:
        """Count an amount as spent. A negative one gives back part of a reservation."""
        with self._changing:
            self.spent += amount
            if self.parent:
                self.parent.charge(amount)


def dollars(amount: object) -> Decimal:
    """An amount of money. It goes through text, because Decimal(0.1) is not 0.1."""
    try:
        value = amount if isinstance(amount, Decimal) else Decimal(str(amount))
        if 0 <= value <= 1_000_000_000:
            return value
    except InvalidOperation:
        pass
    raise InputError(f"A budget is a number of dollars from 0 up, such as 0.25, not {amount!r}.")


def usd_text(amount: Decimal) -> str:
    """An amount as the records write it: exact, and never with an exponent such as 1E-7."""
    text = str(amount)  # several times as fast as a format, and nearly always the same
    return f"{amount:f}" if "E" in text else text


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
