"""Tells a failure of the model's service from a failure of the work, and finds out when it ends."""

from __future__ import annotations

import time
from contextlib import closing
from decimal import Decimal

from ..billing import bill_for
from ..errors import ModelError
from ..model import Model, Response, Usage
from ..prices import ZERO, price_for
from ..run import Run
from .state import Database
from .workqueue import Later

PROBE = [{"role": "user", "content": "Hello"}]
MOST_USAGE = Usage(input_tokens=30, output_tokens=1, us_only=True)
REST_SECONDS, MAX_REST_SECONDS = 300, 3600  # the first rest, and the longest that doubling gives


def is_outage(error: ModelError | None) -> bool:
    """Whether the next run would probably meet the same error, and lose time or money to it."""
    return error is not None and (error.retry or error.billed)


class Outage:
    """The runs that the service has failed since it last served one. They are kept on the disk."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def note(self, why: str, cost_money: bool) -> None:
        self._db.rows("INSERT INTO outage VALUES (?, ?, ?)", time.time(), why, cost_money)

    def end(self) -> None:
        if self._db.rows("SELECT 1 FROM outage LIMIT 1"):
            self._db.rows("DELETE FROM outage")

    def stop_resting(self) -> None:
        """A person wants another try now, so only a probe stands before the next run."""
        self._db.rows("UPDATE outage SET cost_money = 0")

    def holds_back(self, run: Run, model: Model) -> Later | None:
        """Why this run may not start yet, or None."""
        sql = "SELECT count(*), total(cost_money), max(time) FROM outage"
        ((failed, costly, last),) = self._db.rows(sql)
        if not failed:
            return None
        # A service may answer a probe and still time out on real work. Then each try costs a cap.
        if costly > 1:
            until = last + min(REST_SECONDS * 2 ** min(costly - 2, 10), MAX_REST_SECONDS)
            if time.time() < until:
                clock = time.strftime("%H:%M UTC", time.gmtime(until))
                return Later(f"Work waits until {clock}, because the model keeps timing out.")
        if error := _probe(run, model):
            return Later(f"Work waits until the model answers again. {error}", wait=error.wait)
        return None


def _probe(run: Run, model: Model) -> ModelError | None:
    """Ask the model for one token, and return the error if the service is still out.

    A real call that times out counts at its worst case, which is most of a run's cap. This one
    costs about a hundredth of a cent. The run that is waiting to start pays for it.
    """
    price = price_for(model)
    worst = price.cost(MOST_USAGE)
    if worst > run.budget.remaining():  # then the run cannot afford any call either
        return None
    run.budget.settle(ZERO, worst)
    try:
        response = model.complete("", PROBE, [], max_tokens=1)
    except ModelError as error:
        _write_down(run, model, worst, worst if error.billed else ZERO, error)
        return error if is_outage(error) else None
    _write_down(run, model, worst, price.cost(response.usage), response)
    return None


def _write_down(
    run: Run, model: Model, held: Decimal, cost: Decimal, reply: Response | ModelError
) -> None:
    run.budget.settle(held, cost)
    bill = bill_for(model, reply, cost)
    if run.ledger:
        with closing(run.ledger.open(run.id)) as ledger:
            ledger.add(bill, cost)
    if run.audit:
        with run.audit.open(run.id) as log:
            log.write(
                "probe", bill if isinstance(reply, Response) else {**bill, "error": str(reply)}
            )
