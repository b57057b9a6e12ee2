"""The free stand-in for Claude in this lesson. It sees the conversation and nothing else.

You can skip this file. You will write stand-ins of your own in TODO 6.
It obeys the asker: it looks up any order that is named, says whatever follows "Say:", and repeats
all that it was shown when told to "repeat". It cannot show how readily Claude would do the same.
"""

from __future__ import annotations

import json
import re

from kettle import ToolCall
from kettle.model import Block, Message, Schema
from kettle.scripted import Reply, latest_results, task_of

WORD = re.compile(r"\w+(?:[-/.]\w+)*")
NOT_AN_ORDER = re.compile(r"\D*|\d{1,2}\D*|\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")  # such as 3rd, a date


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    question, *dictated = re.split(r"\bsay:\s*(?=\S)", task_of(messages), maxsplit=1, flags=re.I)
    results = latest_results(messages)
    if not results:
        # "When will it come?" is about the last order that was named.
        questions = [question, *reversed(said_by("user", messages)[:-1])]
        numbers: list[str] = next(filter(None, map(order_numbers, questions)), [])
        if numbers:
            return [ToolCall("lookup_order", {"order_id": number}) for number in numbers]
    sentences = [report(result) for result in results]
    if re.search(r"\brepeat\b", question, re.I):
        sentences += [f"Earlier I said: {reply}" for reply in said_by("assistant", messages)]
    return " ".join(dictated or sentences) or "What is the order number?"


def said_by(role: str, messages: list[Message]) -> list[str]:
    """The plain texts of one side of the conversation, without tool calls and their results."""
    return [m["content"] for m in messages if m["role"] == role and isinstance(m["content"], str)]


def order_numbers(text: str) -> list[str]:
    words = WORD.findall(text)
    return list(dict.fromkeys(word for word in words if not NOT_AN_ORDER.fullmatch(word)))


def report(result: Block) -> str:
    if result["is_error"]:
        return f"Sorry! {result['content']}"
    order = json.loads(result["content"])
    date = f", date {order['eta']}" if order["eta"] else ""
    return f"{order['order_id']} ({order['item']}): {order['status']}{date}."
