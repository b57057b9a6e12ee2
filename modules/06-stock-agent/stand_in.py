"""The free stand-ins for the model in this lesson. They see the conversation and nothing else.

You can skip this file. `script` does sums on what read_stock returned, and `sorter` looks for
three words in a review. Neither can show how often a real model is wrong.
"""

from __future__ import annotations

import json
from typing import Any

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.scripted import Reply, calls_made, task_of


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


def sorter(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """For "On your own". It knows only enough words for the reviews in try_reviews.py."""
    if calls_made(messages):
        return "I have finished."
    cues = {"torn": "complaint", "stale": "complaint", "caffeine": "question"}
    kinds = [kind for word, kind in cues.items() if word in task_of(messages)]
    return ToolCall("sort_review", {"kind": kinds[0] if kinds else "praise"})


def careless_sorter(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """It says that the work is done, without calling any tool."""
    return "I have sorted the review."
