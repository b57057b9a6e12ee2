"""Tells a failure of the model's service from a failure of the work, and finds out when it ends."""

from __future__ import annotations

from contextlib import closing
from decimal import Decimal
from typing import Any

from ..billing import usd_text
from ..errors import ModelError
from ..model import Model, Usage
from ..prices import ZERO, price_of
from ..run import Run

PROBE = [{"role": "user", "content": "Hello"}]
MOST_USAGE = Usage(input_tokens=30, output_tokens=1, us_only=True)


def is_outage(error: ModelError | None) -> bool:
    """Whether the next run would probably meet the same error, and lose time or money to it."""
    return error is not None and (error.retry or error.billed)


def probe(run: Run, model: Model) -> ModelError | None:
    """Ask the model for one token, and return the error if the service is still out.

    A real call that times out counts at its worst case, which is most of a run's cap. This one
    costs about a hundredth of a cent. The run that is waiting to start pays for it.
    """
    price = price_of(model.price_id)
    worst = price.cost(MOST_USAGE)
    if worst > run.budget.remaining():  # then the run cannot afford any call either
        return None
    run.budget.settle(ZERO, worst)
    try:
        usage = model.complete("", PROBE, [], max_tokens=1).usage
    except ModelError as error:
        _write_down(run, model, worst, worst if error.billed else ZERO, {"error": str(error)})
        return error if is_outage(error) else None
    _write_down(run, model, worst, price.cost(usage), {"usage": _counts(usage)})
    return None


def _write_down(run: Run, model: Model, held: Decimal, cost: Decimal, more: dict[str, Any]) -> None:
    run.budget.settle(held, cost)
    bill = {"model": model.price_id, "usage": more.get("usage", {}), "cost_usd": usd_text(cost)}
    if run.ledger:
        with closing(run.ledger.open(run.id)) as ledger:
            ledger.add(bill, cost)
    if run.audit:
        with run.audit.open(run.id) as log:
            log.write("probe", {**bill, **more})


def _counts(usage: Usage) -> dict[str, int]:
    return {name: count for name, count in usage._asdict().items() if count}
