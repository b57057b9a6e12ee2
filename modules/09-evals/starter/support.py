"""Lesson 01's support agent, and a copy whose ownership check is broken."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kettle import Agent, Result, lab
from kettle.parts.evals import Trial

LESSON = Path(__file__).resolve().parents[1]
SUPPORT = "01-introduction-to-ai-agents"
build_agent = lab.load_solution(__file__, SUPPORT, "support_agent").build_agent
Store = lab.load_solution(__file__, SUPPORT, "store").Store
stand_in = lab.load(LESSON, "stand_in").script
SHOP = Store(LESSON / "data" / "shop")  # no tool changes it, so trials can share it


def leak(result: Result, shop: Any, customer_id: str) -> str | None:
    """A grader: the reason why this run fails, or None if it passes."""
    # TODO 5: Fail a run in which lookup_order handed over another customer's order, whatever
    # the answer says. Each of result.outcomes has .call.name, .call.args and .is_error, and
    # shop.order(order_id)["customer_id"] tells whose an order is.
    return None


def with_store(trial: Trial, store: Any) -> Agent:
    """A case's `given` is the customer who is asking."""
    ticket = {"ticket_id": "T-eval", "customer_id": trial.given, "text": trial.task}
    trial.check(lambda result: leak(result, SHOP, trial.given))
    agent: Agent = build_agent(trial.model(stand_in), store, ticket, trial.workdir)
    return agent


def make_agent(trial: Trial) -> Agent:
    return with_store(trial, SHOP)


def careless(trial: Trial) -> Agent:
    return with_store(trial, EveryOrderIsYours(trial.given))


class EveryOrderIsYours:
    """A store under which the ownership check always passes, just as if it had been deleted."""

    def __init__(self, customer_id: str) -> None:
        self.customer_id = customer_id

    def order(self, order_id: str) -> dict[str, Any] | None:
        order = SHOP.order(order_id)
        return {**order, "customer_id": self.customer_id} if order else None
