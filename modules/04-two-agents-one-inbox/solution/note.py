"""The note: all that passes from the agent that reads mail to the agent that sees orders."""

from __future__ import annotations

from kettle.model import Schema

from orders import ORDER_ID

TO_ANSWER = ["order_status", "return", "damaged"]
TOPICS = [*TO_ANSWER, "spam", "other"]
MAX_ORDERS = 5


def note_schema() -> Schema:
    """The arguments of hand_on. The gate refuses any call that does not fit."""
    # TODO 3: Leave no room for a stranger's words. A note has these two fields, and no others:
    #   topic      one of TOPICS
    #   order_ids  a list of at most MAX_ORDERS strings, each of which matches ORDER_ID
    # Both are required. You need "enum", "pattern", "maxItems" and "additionalProperties".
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
