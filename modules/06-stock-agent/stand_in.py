"""The free stand-in for Claude in this lesson. It sees the conversation and nothing else.

It does its sums on what read_stock returned. It cannot show how often Claude gets one wrong.
"""

from __future__ import annotations

import json
from typing import Any

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.scripted import Reply, calls_made


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    results = [result for _, result in calls_made(messages)]
    if not results:
        return ToolCall("read_stock", {})
    last = results[-1]
    if last["is_error"] and "Nothing was written" not in last["content"]:
        return f"I could not check it. {last['content']}"
    if len(results) > 1 and not last["is_error"]:
        return "The order is checked."
    items = json.loads(results[0]["content"])
    return ToolCall("write_check", {"verdicts": {n: verdict(item) for n, item in items.items()}})


def careless(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """On its first try it skips the last product and calls all others OK. It mends that if told."""
    reply = script(system, messages, tools)
    if len(calls_made(messages)) == 1 and isinstance(reply, ToolCall):
        numbers = list(reply.args["verdicts"])
        return ToolCall(reply.name, {"verdicts": dict.fromkeys(numbers[:-1], "OK")})
    return reply


def verdict(item: dict[str, Any]) -> str:
    if item["on_shelf"] is None:
        return "unknown product"
    missing = item["wanted"] - item["on_shelf"]
    return f"short by {missing}" if missing > 0 else "OK"
