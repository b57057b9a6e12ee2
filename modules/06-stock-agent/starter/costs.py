"""The third limit: what the agent may cost. The Agent caps one run, and this caps the day."""

from __future__ import annotations

from kettle import Agent
from kettle.parts.daily import DailyTotal, worst_cost
from kettle.parts.workqueue import Later
from kettle.run import Result


def run_within_the_day(agent: Agent, task: str, daily: DailyTotal) -> Result:
    worst = worst_cost(agent)  # This is the cap of one run, or 0 if the model is free.
    no_room = Later(f"Orders wait: one more could take today's cost past ${daily.limit}.")
    # TODO 5: Run the agent and return its result, but never let a day cost more than its limit,
    # even if the program crashes during a run. If this run might not fit, raise no_room instead.
    # daily.reserve(amount) counts an amount as spent today and returns a hold, which is a receipt
    # for it. If the amount does not fit, it counts nothing and returns None.
    # daily.settle(hold, amount) replaces the amount of that hold with another.
    # A finished run should count at its real cost, which is the cost_usd of its result.
    return agent.run(task)  # any number of orders a day
