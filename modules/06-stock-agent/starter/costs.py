"""The third limit, what it may cost. The Agent caps one order; this caps the day."""

from __future__ import annotations

from kettle import Agent
from kettle.parts.daily import DailyTotal, worst_cost
from kettle.parts.workqueue import Later
from kettle.run import Result


def run_within_the_day(agent: Agent, task: str, daily: DailyTotal) -> Result:
    worst = worst_cost(agent)
    no_room = Later(f"Orders wait: one more could take today's cost past ${daily.limit}.")
    # TODO 5: Raise no_room unless the worst case fits the day, and let no crash hide a run's cost.
    # daily.reserve(amount) counts an amount as spent and returns a hold, or None if it does not
    # fit. daily.settle(hold, amount) corrects it. A run's real cost is its result's cost_usd.
    return agent.run(task)  # any number of orders a day
