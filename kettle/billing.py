"""One model call under the cap: reserve the worst case, ask, settle, and write it down."""

from __future__ import annotations

from decimal import Decimal
from time import sleep

from .errors import KettleError, ModelError, report_bug
from .history import History
from .jsontext import to_json
from .ledger import ZERO, price_of
from .model import NO_USAGE, Model, Response
from .run import Run

RETRY_WAITS = (0.5, 1.0, 2.0)  # seconds before each new attempt
MAX_WAIT = 60


class OverBudget(KettleError):
    """The run cannot afford to go on."""


def ask_model(model: Model, system: str, history: History, run: Run) -> Response:
    """A reply, after at most three retries. Each attempt makes a reservation of its own."""
    failure = ""
    for wait in RETRY_WAITS:
        try:
            return _attempt(model, system, history, run, failure)
        except ModelError as error:
            if not error.retry or error.wait > MAX_WAIT:
                raise
            failure = f" The attempt before failed: {error}"
            sleep(max(wait, error.wait))
    return _attempt(model, system, history, run, failure)


def _attempt(
    model: Model, system: str, history: History, run: Run, earlier_failure: str
) -> Response:
    price, budget = price_of(model.price_id), run.budget
    reservation = budget.reserve(price, model.max_input_tokens(system, history, history.schemas))
    if reservation is None:
        left = f"${budget.remaining():.6f}"
        raise OverBudget(f"The {left} that is left cannot cover a model call.{earlier_failure}")
    max_tokens, reserved = reservation
    try:
        response = model.complete(system, history, history.schemas, max_tokens=max_tokens)
    except ModelError as error:
        _settle(model, run, reserved, reserved if error.billed else ZERO, str(error))
        raise
    except BaseException as error:  # Ctrl-C or a bug: the request may have gone out
        _settle(model, run, reserved, reserved, type(error).__name__)
        if not isinstance(error, Exception):
            raise
        report_bug("the model")
        raise ModelError(f"The model raised {type(error).__name__}.") from None
    usage = response.usage
    cost = price.cost(usage)
    _settle(model, run, reserved, cost, response)
    history.last_bill = (usage.all_input_tokens + usage.output_tokens, history.size)
    if cost > reserved and (response.tool_calls or budget.remaining() < 0):
        raise OverBudget(
            f"A model call cost ${cost:.6f}, over the ${reserved:.6f} reserved for it."
        )
    return response


def _settle(
    model: Model, run: Run, reserved: Decimal, cost: Decimal, reply: Response | str
) -> None:
    """Swap the reservation for the real cost. `reply` is text when the call failed."""
    run.model_calls += 1
    run.budget.charge(cost - reserved)
    usage = NO_USAGE if isinstance(reply, str) else reply.usage
    fields: dict[str, object] = {
        "model": model.price_id,
        "usage": {name: count for name, count in zip(usage._fields, usage) if count},
        "cost_usd": f"{cost:f}",
    }
    try:
        if run.ledger:
            run.ledger.add(run.ledger_fd, run.id, to_json(fields), cost)
    finally:  # money was spent, so if one of the two files fails the other must still say so
        fields["reserved_usd"] = f"{reserved:f}"
        if isinstance(reply, str):
            fields.update(stop_reason=None, error=reply)
        else:
            fields["stop_reason"] = reply.stop_reason
            if reply.stop_details:
                fields["stop_details"] = reply.stop_details
        run.record("model_call", fields)
