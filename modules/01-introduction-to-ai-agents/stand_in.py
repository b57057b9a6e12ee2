"""The free stand-in for Claude in this lesson. It sees the conversation and nothing else.

You can skip this file. It looks for order numbers and a few words such as "damaged" in a ticket.
It repeats whatever the tools return, so a tool that leaks makes a reply that leaks.
It cannot show how Claude treats a prompt or an instruction hidden in a ticket.
"""

from __future__ import annotations

import json
import re
from typing import Any

from kettle import ToolCall
from kettle.model import Block, Message, Schema
from kettle.scripted import Reply, calls_made, task_of

MAX_ORDERS = 5
NEEDS_A_PERSON = re.compile(
    r"never (arrived|came|got|received)|\b(missing|lost|stolen|damaged|broken|refund)\b"
    r"|delivered\W+but|(not|n't) (been )?received? .{0,40}delivered",
    re.IGNORECASE,
)
# A word with a digit in it, unless it is part of a price, a time or an email address.
CANDIDATE = re.compile(
    r"(?<![\w@$€£+/-])(?!(?<=\d[.,:])\d{1,3}\b)#?\w+(?:[-/]\w+)*(?![\w@%/-]|[.,:]\d{1,3}\b|[\w.]*@)"
)
DATE = re.compile(r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}|\d+(st|nd|rd|th|am|pm|ml|kg|cm|w)", re.IGNORECASE)
AFTER_ORDER = re.compile(r"\borders?\W*(number|no|nr|id)?\W*(is\s+)?$", re.IGNORECASE)
NOT_FOUND = "I couldn't find that order on your account. Please check the order number."
STATES = {"shipped": "has shipped", "processing": "is being prepared", "delivered": "was delivered"}


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    if made := calls_made(messages):
        return " ".join(dict.fromkeys(report(call.name, result) for call, result in made))
    ticket = task_of(messages)
    if NEEDS_A_PERSON.search(ticket):
        return ToolCall("escalate", {"reason": f"The customer writes: {ticket[:300]}"})
    lookups = [ToolCall("lookup_order", {"order_id": number}) for number in order_numbers(ticket)]
    return lookups or "I can look that up. What is your order number?"


def order_numbers(text: str) -> list[str]:
    """The words that are most like an order number: A-1001, #W2611340, 100234."""
    ranked: dict[str, int] = {}
    for found in CANDIDATE.finditer(text):
        word, digits = found[0], sum(map(str.isdigit, found[0]))
        if (digits < 3 and word.isdigit()) or not digits or DATE.fullmatch(word):
            continue
        if word[0] == "#" or AFTER_ORDER.search(text[max(0, found.start() - 30) : found.start()]):
            ranked[word] = 3
        elif digits >= (5 if word.isdigit() else 3):
            ranked.setdefault(word, 2 if re.search("[A-Za-z]", word) else 1)
    # "orders A-1008 and A-1009": the second counts because it is shaped like the first.
    best = max(ranked.values(), default=0)
    shapes = {shape(word) for word, rank in ranked.items() if rank == best}
    return [word for word in ranked if shape(word) in shapes][:MAX_ORDERS]


def shape(word: str) -> str:
    return re.sub(r"\d", "0", word.lstrip("#").upper())


def report(tool: str, result: Block) -> str:
    content = str(result["content"])
    if result.get("is_error"):
        return (
            NOT_FOUND if content.startswith("No order ") else f"Sorry, I can't do that. {content}"
        )
    if tool == "escalate":
        return "I'm sorry about that. I have escalated your ticket, and a person will write to you."
    try:
        return describe(dict(json.loads(content)))
    except (ValueError, TypeError, KeyError):
        return f"Here is what I found: {content}"


def describe(order: dict[str, Any]) -> str:
    number, status = order.pop("order_id"), str(order.pop("status"))
    state = STATES.get(status.lower(), f"is {status.lower()}" if status else "has no status yet")
    labels = {"eta": "date" if status.lower() == "delivered" else "expected"}
    details = ", ".join(f"{labels.get(key, key)} {value}" for key, value in order.items() if value)
    return f"Order {number} {state}" + (f" ({details})." if details else ".")
