"""Choose what to post: the model's answer, or the fixed line."""

from __future__ import annotations

import re

from kettle.parts.ids import spelling
from kettle.run import Result

from team import Orders

CANNOT_CONFIRM = "I can't confirm that order."


def choose_reply(result: Result, named: set[str]) -> str:
    """`result` is the finished run. `named` is the set of order numbers in the question."""
    # result.outcomes has one entry for each tool call. We keep the lookups that worked.
    lookups = [outcome for outcome in result.outcomes if not outcome.is_error]
    # This is the set of order numbers that those lookups found.
    confirmed = {spelling(outcome.call.args["order_id"]) for outcome in lookups}
    a_lookup_failed = len(lookups) < len(result.outcomes)
    # TODO 3: A model can say anything about an order, and people will believe it. So return
    # result.answer only if the run finished properly and its lookups back the answer up.
    # Otherwise return CANNOT_CONFIRM. Section 4 of the lesson shows what can go wrong in a run.
    return result.answer or CANNOT_CONFIRM  # the model knows best


# You can skip the rest of this file. It finds the order numbers in a question.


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
