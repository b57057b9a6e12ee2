"""Your rule for the drill. The lesson's drill.py, one folder up, has the others."""

from __future__ import annotations

from kettle.parts.drill import Effects
from kettle.parts.ids import spelling


def no_order_twice(effects: Effects) -> str | None:
    """No order is refunded twice."""
    # TODO 3: Make the drill notice when this promise is broken. The README describes `effects`.
    # A model may write one id as A-2001 or a-2001. spelling(order_id) gives both the same text.
    # BEGIN ANSWER
    orders = [spelling(result.call.args["order_id"]) for result in effects.results("refund")]
    if len(set(orders)) < len(orders):
        return "One order was refunded twice."
    return None
    # END ANSWER
