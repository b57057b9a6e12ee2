"""one support ticket, with policy, audit log and ledger on, beside five peers"""

from __future__ import annotations

import hashlib
import json
from functools import partial
from pathlib import Path
from typing import Callable

from kettle import AuditLog, verify

from .measure import ROOT, medians, peak_megabytes, python, race, show

PEERS = {"smolagents": 1000, "anthropic": 200, "langgraph": 200, "openai_agents": 200}
PEERS["pydantic_ai"] = 200  # how many tickets each answers in a round
UNRECORDED = "kettle without its log and ledger"
# What the T-001 process needs of the standard library. No change to kettle can make this quicker.
IMPORTS = (
    "import argparse, contextvars, csv, datetime, decimal, hashlib, inspect, json, locale, "
    "pathlib, threading, typing, unicodedata"
)
SCRIPT = ROOT / "modules/01-introduction-to-ai-agents/solution/support_agent.py"


def ticket(name: str, tickets: int, steps: int = 1, *more: str) -> float:
    """Microseconds for one ticket, in a process of its own."""
    return float(python(ROOT / f"bench/peers/on_{name}.py", tickets, steps, *more))


def run(scratch: Path) -> None:
    fastest = warm_ticket()
    ticket_that_changes_the_world()
    whole_process(scratch, fastest)
    long_runs()
    verifying(scratch)


def warm_ticket() -> str:
    contenders = {"kettle": 2000, **PEERS}
    tickets = {name: partial(ticket, name, count) for name, count in contenders.items()}
    tickets[UNRECORDED] = partial(ticket, "kettle", 2000, 1, "--no-records")
    times = medians(dict(tickets))
    for name, micros in times.items():
        show(f"warm read-only ticket, {name}", f"{micros:,.0f} us")
    fastest = min(PEERS, key=lambda name: times[name])
    ratio = times[fastest] / times["kettle"]
    show(f"  {fastest} / kettle", f"{ratio:.2f}x", "3x", ratio >= 3)
    show(f"  {fastest} / {UNRECORDED}", f"{times[fastest] / times[UNRECORDED]:.2f}x")
    return fastest


def ticket_that_changes_the_world() -> None:
    names = ("kettle", "langgraph")
    times = medians({name: partial(ticket, name, 300, 1, "--changes-the-world") for name in names})
    for name, micros in times.items():
        show(f"ticket that changes the world, {name}", f"{micros:,.0f} us")
    ratio = times["langgraph"] / times["kettle"]
    show("  langgraph with its checkpointer / kettle", f"{ratio:.2f}x", "2x", ratio >= 2)


def whole_process(scratch: Path, peer: str) -> None:
    words = (SCRIPT, "T-001", "--workdir", scratch)
    processes: dict[str, Callable[[], object]] = {
        "kettle": partial(python, *words),
        "its standard imports alone": partial(python, "-c", IMPORTS),
        peer: partial(ticket, peer, 1),
    }
    times = race(processes, rounds=15)
    for name, time in times.items():
        show(f"whole process, {name}", f"{time * 1000:.0f} ms")
    ratio, memory = times[peer] / times["kettle"], peak_megabytes(*words)
    show(f"  {peer} / kettle", f"{ratio:.2f}x", "8x", ratio >= 8)
    show("  kettle's peak memory", f"{memory:.1f} MB", "under 25 MB", memory < 25)


def long_runs() -> None:
    times = medians({str(n): partial(ticket, "kettle", 5000 // n, n) for n in (10, 1000)})
    short, long = times["10"] / 10, times["1000"] / 1000
    show("a step in a run of 10, and of 1,000", f"{short:.0f} us, {long:.0f} us")
    show("  1,000 / 10", f"{long / short:.2f}x", "within 1.5x", long / short <= 1.5)


def parse_and_hash(log: Path) -> None:
    with open(log, "rb") as lines:
        for line in lines:
            json.loads(line)
            hashlib.sha256(line).hexdigest()


def verifying(scratch: Path) -> None:
    logs = {count: scratch / f"{count}.jsonl" for count in (3000, 300_000)}
    for count, path in logs.items():
        with AuditLog(path).open("0123456789abcdef") as log:
            for number in range(count):
                fields = {"id": f"call_{number}", "tool": "lookup_order", "decision": "allow"}
                log.write("tool_call", {**fields, "args": {"order_id": f"A-{number}"}})
    big = logs[300_000]
    assert verify(big) == (True, None)
    times = race({"verify": partial(verify, big), "parse and hash": partial(parse_and_hash, big)})
    for name, time in times.items():
        show(f"{name}, records a second", f"{300_000 / time:,.0f}")
    ratio = times["parse and hash"] / times["verify"]
    show("  verify's lead", f"{ratio:.2f}x", "over 1x", ratio > 1)
    small, large = (peak_megabytes("-m", "kettle", "verify", path) for path in logs.values())
    figure = f"{small:.1f} MB, {large:.1f} MB"
    show("verify's memory at 3,000 and 300,000 records", figure, "constant", large < small + 1)
