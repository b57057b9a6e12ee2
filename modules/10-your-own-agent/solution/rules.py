"""Your rule for the drill. The lesson's drill.py, one folder up, has the others."""

from __future__ import annotations

from kettle.parts.drill import Effects
from kettle.parts.ids import spelling


def no_order_twice(effects: Effects) -> str | None:
    """No order is refunded twice."""
    # TODO 3: effects.results("refund") lists the refunds that went through, each with its
    # .call.args. Return a sentence if two are for one order, and None if not.
    # The model may write one id in several ways: spelling(order_id) gives one for them all.
    # BEGIN ANSWER
    orders = [spelling(result.call.args["order_id"]) for result in effects.results("refund")]
    if len(set(orders)) < len(orders):
        return "One order was refunded twice."
    return None
    # END ANSWER
