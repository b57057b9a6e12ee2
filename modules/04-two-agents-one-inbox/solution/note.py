"""The note: all that passes from the agent that reads mail to the agent that sees orders."""

from __future__ import annotations

from kettle.model import Schema

from orders import ORDER_ID

TO_ANSWER = ["order_status", "return", "damaged"]
TOPICS = [*TO_ANSWER, "spam", "other"]
MAX_ORDERS = 5


def note_schema() -> Schema:
    """Describe the arguments of hand_on. The gate refuses any call that does not fit."""
    # TODO 3: The drafter reads the note, so no part of a note may be able to hold a sentence.
    # Every note has a `topic`, which is one of TOPICS, and `order_ids`, which lists up to
    # MAX_ORDERS order numbers. ORDER_ID is a regular expression that matches one order number.
    # BEGIN ANSWER
    return {
        "type": "object",
        "properties": {
            "topic": {"type": "string", "enum": TOPICS},
            "order_ids": {
                "type": "array",
                "items": {"type": "string", "pattern": ORDER_ID},
                "maxItems": MAX_ORDERS,
            },
        },
        "required": ["topic", "order_ids"],
        "additionalProperties": False,
    }
    # END ANSWER
