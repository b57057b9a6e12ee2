"""Takes the SDK's place in the simulated year, and reaches no network. It starts much faster.

It keeps bills of its own, in YEAR_BILLS, so that the judge need not believe kettle's ledger.
YEAR_OUTAGE is an HTTP status and the number of calls that work before it sets in.
"""

import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

from kettle import ToolCall
from kettle.lab import load
from kettle.scripted import calls_made, task_of

STATUS, GOOD_CALLS = map(int, os.environ.get("YEAR_OUTAGE", "0 0").split())
STAND_IN = load(Path(os.environ["YEAR_LESSON"]), "stand_in")


class APIError(Exception):
    pass


class APIStatusError(APIError):
    status_code, response = STATUS, SimpleNamespace(text="Down.", headers={})


class Timeout:
    def __init__(self, seconds, connect):
        pass


class Anthropic:
    def __init__(self, api_key, **options):
        self.api_key, self.calls = api_key, 0
        self.messages = self.with_raw_response = self

    def create(self, max_tokens, messages, system="", tools=(), **options):
        self.calls += 1
        read = len(json.dumps([system, tools, messages])) // 4
        if STATUS and self.calls > GOOD_CALLS:
            if STATUS == 504:  # the worst that can happen: the model went on to its very limit
                bill(messages, read, max_tokens)
            raise APIStatusError
        said = answer(system, messages, tools) if tools else "Hi"
        block = {"type": "text", "text": said}
        if isinstance(said, ToolCall):
            name = f"call_{len(messages)}"
            block = {"type": "tool_use", "id": name, "name": said.name, "input": said.args}
        usage = {"input_tokens": read, "output_tokens": min(200, max_tokens)}
        bill(messages, *usage.values())
        stop = "tool_use" if isinstance(said, ToolCall) else "end_turn"
        text = json.dumps({"content": [block], "stop_reason": stop, "usage": usage})
        return SimpleNamespace(http_response=SimpleNamespace(text=text))


def answer(system, messages, tools):
    """The lesson's stand-in, except that it asks for one invoice at a time, as real models may."""
    if tools[0]["name"] != "request_payment":
        return STAND_IN.script(system, messages, tools)
    left = STAND_IN.script(system, messages[:1], tools)[len(calls_made(messages)) :]
    return left[0] if left else "That was all."


def bill(messages, read, wrote):
    millionths = 2 * read + 10 * wrote  # Sonnet 5.6's prices
    line = {"task": task_of(messages), "day": int(time.time() // 86_400), "cost": millionths}
    with open(os.environ["YEAR_BILLS"], "a", encoding="utf-8") as file:
        file.write(json.dumps(line) + "\n")
