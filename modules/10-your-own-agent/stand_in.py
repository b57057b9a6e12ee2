"""You can skip this file. It is the lesson's stand-in, which plays the model's part for free.

It takes any ticket with the words "refund" or "money back" as a request for a refund. It asks for
the amount that the ticket names, or else for the order's total.
It cannot show how Claude treats a prompt or an instruction hidden in a ticket.
"""

from __future__ import annotations

import json
import re

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.parts.amounts import readings
from kettle.scripted import Reply, calls_made, task_of

ORDER = re.compile(r"(?<![\w-])(?:[A-Z]{1,5}-?[0-9]{3,}|[0-9]{5,})\b", re.IGNORECASE)
WANTS_MONEY = re.compile(r"refund|money back", re.IGNORECASE)
NUMBER = r"(?<![\w.,-])[0-9](?:[0-9.,]{0,20}[0-9])?"
AMOUNT = re.compile(rf"{NUMBER} ?(?:€|eur(?:os?)?\b)|(?:€|\beur )\s?{NUMBER}", re.IGNORECASE)


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    ticket, made = task_of(messages), calls_made(messages)
    if not made:
        number = ORDER.search(ticket)
        return ToolCall("lookup_order", {"order_id": number[0]}) if number else "Which order is it?"
    call, result = made[-1]
    if result["is_error"]:
        return f"Sorry, I can't do that. {result['content']}"
    if call.name == "refund":
        return str(result["content"])
    order = json.loads(result["content"])
    if not WANTS_MONEY.search(ticket):
        return f"Order {order['order_id']} is {order['status']}."
    named = AMOUNT.search(ticket)
    amounts = set(readings(named[0]).values()) if named else {order["total_eur"]}
    if len(amounts) != 1:
        return "How much would you like back? I can't be sure of that amount."
    return ToolCall("refund", {"order_id": order["order_id"], "amount": float(amounts.pop())})
