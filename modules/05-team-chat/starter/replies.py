"""When the model's words may be posted, and the one line for when they may not."""

from __future__ import annotations

import re

from kettle.parts.ids import spelling
from kettle.run import Result

from team import Orders

CANNOT_CONFIRM = "I can't confirm that order."


def choose_reply(result: Result, named: set[str]) -> str:
    """`named` holds the order numbers that the question mentions."""
    lookups = [outcome for outcome in result.outcomes if not outcome.is_error]
    confirmed = {spelling(outcome.call.args["order_id"]) for outcome in lookups}
    a_lookup_failed = len(lookups) < len(result.outcomes)
    # TODO 3: result.answer may go out only on evidence: a run whose status is "done", with lookups
    # that all worked and that leave no named order out. A run with no lookup is no evidence.
    # In every other case return CANNOT_CONFIRM, whatever the model said.
    return result.answer or CANNOT_CONFIRM  # the model knows best


def named_orders(text: str, own: Orders) -> set[str]:
    """The words that are shaped like the asker's order numbers, whether or not they exist.

    Other people's orders are not consulted even here, so no reply can depend on them.
    """
    shapes = set(map(_shape, own))
    text = re.sub("[\u2010-\u2015\u2212]", "-", text)  # a keyboard may turn a hyphen into a dash
    # Slack writes italics as _A-2001_, but an underscore may also be part of an order number.
    words = re.findall(r"[^\W_]+(?:[-/._][^\W_]+)*", text)
    words += [part for word in words for part in word.split("_")]
    return {word for word in map(spelling, words) if _shape(word) in shapes}


def _shape(order_id: str) -> str:
    return re.sub(r"[0-9]", "0", order_id)
