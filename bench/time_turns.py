"""conversations, arun, Run, typed tools and time limits, each at a small and a large size"""

from __future__ import annotations

import asyncio
import json
import time
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from kettle import Agent, AuditLog, Ledger, Policy, Run, ScriptedModel, ToolCall, ToolRegistry
from kettle.model import Message, Schema
from kettle.scripted import Reply, latest_results

from .measure import race, seconds, show

POLICY = Policy({"default": "allow"})
LOOK_UP = ToolCall("look_up", {"order_id": "A-1001"})
MODEL_SECONDS = 0.25
tools = ToolRegistry()


@dataclass
class Line:
    product: str
    price: Decimal
    due: date


@tools.tool(read_only=True)
def look_up(order_id: str) -> dict[str, str]:
    return {"order_id": order_id, "status": "shipped"}


@tools.tool(read_only=True)
def echo(lines: list[Line]) -> list[Line]:
    return lines


tools.tool(name="in_time", read_only=True, timeout=60)(look_up)


def script(system: str, messages: list[Message], offered: list[Schema]) -> Reply:
    return "It has shipped." if latest_results(messages) else LOOK_UP


def slow_script(system: str, messages: list[Message], offered: list[Schema]) -> Reply:
    time.sleep(MODEL_SECONDS)
    return script(system, messages, offered)


def run(scratch: Path) -> None:
    files: dict[str, Any] = {
        "audit": AuditLog(scratch / "log"),
        "ledger": Ledger(scratch / "bills"),
    }
    agent = Agent(
        ScriptedModel(script, "claude-opus-5-5"), tools, POLICY, budget_usd=10**6, **files
    )
    long_conversation(agent)
    at_once(agent, Agent(ScriptedModel(slow_script), tools, POLICY, **files))
    with Run(tools, POLICY, **files) as bare:
        single_calls(bare)


def long_conversation(agent: Agent) -> None:
    result = agent.run("Where is it?")
    for turn in range(2, 1001):
        if turn in (10, 100, 1000):
            stored = json.dumps(result.state)
            kept = {"result": result, "state": json.loads(stored)}
            works = {name: partial(agent.run, "And now?", after=it) for name, it in kept.items()}
            times = race({**works, "loads": partial(json.loads, stored)}, rounds=15)
            figure = ", ".join(f"{time * 1000:.2f}" for time in times.values())
            show(f"turn {turn:,}: after a result, a state; json.loads alone", f"{figure} ms")
        result = agent.run("And now?", after=result)
    assert result.status == "done" and len(result.messages) == 4000


def at_once(quick: Agent, slow: Agent) -> None:
    async def in_turn() -> None:
        for _ in range(500):
            await quick.arun("Where is it?")

    async def together(count: int) -> None:
        results = await asyncio.gather(*(slow.arun("Where is it?") for _ in range(count)))
        assert all(result.status == "done" for result in results)

    def plain() -> None:
        for _ in range(500):
            quick.run("Where is it?")

    times = race({"run": plain, "arun": lambda: asyncio.run(in_turn())})
    show("a ticket through arun / through run", f"{times['arun'] / times['run']:.2f}x")
    one, hundred = (seconds(partial(asyncio.run, together(count))) for count in (1, 100))
    show("100 conversations at once / one, at 250 ms a call", f"{hundred / one:.2f}x")


def single_calls(bare: Run) -> None:
    def call(name: str, args: dict[str, Any], count: int) -> None:
        for _ in range(count):
            assert not bare.call(name, args).is_error

    works = {name: partial(call, name, LOOK_UP.args, 1000) for name in ("look_up", "in_time")}
    for name, total in race(dict(works)).items():
        show(f"run.call of {name}", f"{total * 1000:.0f} us")
    line = {"product": "LT-104", "price": 19.99, "due": "2027-01-31"}
    sizes = {
        str(n): partial(call, "echo", {"lines": [line] * n}, 10_000 // n) for n in (100, 10_000)
    }
    for size, total in race(dict(sizes)).items():
        show(f"a dataclass in and out, in a list of {int(size):,}", f"{total * 100:.0f} us")
