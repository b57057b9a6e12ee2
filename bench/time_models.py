"""What a real model's runs gain from workers and caching, and how fast a recording plays"""

from __future__ import annotations

import importlib
import json
import os
import sys
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

from kettle import Agent, ClaudeModel, Policy, RecordedModel, Recorder, ToolRegistry, Usage
from kettle.lab import load
from kettle.model import Message, Model, Response, Schema
from kettle.prices import Price, price_for

from .measure import ROOT, medians, python, seconds, show

MODULES = ROOT / "modules"
ANALYST, EVALS = MODULES / "02-codebase-analyst", MODULES / "09-evals"
QUESTIONS = [
    (ANALYST / "data/steep", "How are the tests run?"),
    (ANALYST / "data/steep", "How hot is the water for sencha?"),
    (ROOT, "How is the audit log's hash chain verified?"),
    (ROOT, "How are webhook signatures checked?"),
    (Path(json.__file__).parent, "How are duplicate keys decoded?"),
]


def from_tests(name: str) -> Any:
    """The loopback servers are those that the tests use."""
    sys.path.insert(0, str(ROOT / "tests"))
    return importlib.import_module(name)


def workers(api: Any, scratch: Path, name: str, cases: Path, stand_in: Path, trials: int) -> None:
    """The time from the first record of an eval to its last, so that start-up does not count."""
    api.script, api.seconds_per_call = load(stand_in, "stand_in").script, 0.25

    def time_with(number: int) -> float:
        workdir = scratch / f"{name}-{os.urandom(4).hex()}"
        flags = ("--live", "--trials", trials, "--workers", number, "--workdir", workdir)
        python("-m", "kettle", "eval", cases, EVALS / f"solution/{name}.py", *flags)
        return (workdir / "audit.jsonl").stat().st_mtime - (
            workdir / "workdir.json"
        ).stat().st_mtime

    times = medians({"one": partial(time_with, 1), "eight": partial(time_with, 8)}, rounds=1)
    gain = times["one"] / times["eight"]
    show(f"{name}'s eval, eight workers against one", f"{gain:.1f}x", "6x", gain >= 6)


def input_cost(api: Any, workdir: Path, root: Path, question: str, fewest: int | None) -> Decimal:
    """`fewest` is the shortest prompt that the server caches. None turns caching off."""
    analyst, model = load(ANALYST / "solution", "agent"), ClaudeModel(cache=fewest is not None)
    api.cache = from_tests("prompt_cache").PromptCache(fewest or 0)
    analyst.build_agent(model, root, workdir, analyst.system_prompt()).run(question)
    bills = map(json.loads, (workdir / "ledger.jsonl").read_text().splitlines())
    usages = [Usage(**bill["usage"])._replace(output_tokens=0) for bill in bills]
    return sum(map(price_for(model).cost, usages), Decimal(0))


def caching(api: Any, scratch: Path) -> None:
    api.script, api.seconds_per_call = load(ANALYST, "stand_in").script, 0
    costs = {
        fewest: [
            input_cost(api, scratch / f"{fewest}-{number}", *asked, fewest)
            for number, asked in enumerate(QUESTIONS)
        ]
        for fewest in (None, 1024, 2048, 4096)
    }
    plain = costs.pop(None)
    for fewest, cached in costs.items():
        shares = [now / before for now, before in zip(cached, plain)]
        share = sum(cached) / sum(plain)
        figure = f"{share:.2f} ({min(shares):.2f} to {max(shares):.2f})"
        show(f"cached / plain input cost, minimum {fewest} tokens", figure, "0.5", share <= 0.5)


class Counting:
    """Plays a real model's part for the recorder. It calls `page` as often as its task says."""

    price = Price(input=0, output=0)

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        return 0

    def complete(
        self, system: str, messages: list[Message], tools: list[Schema], max_tokens: int = 0
    ) -> Response:
        step = len(messages) // 2
        if step == int(messages[0]["content"].split()[0]):
            return Response([{"type": "text", "text": "That was all."}])
        call = {"type": "tool_use", "id": f"call_{step}", "name": "page", "input": {"n": step}}
        return Response([call], "tool_use")


def read_pages(model: Model, steps: int, runs: int, indent: int | None = None) -> None:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def page(n: int) -> str:
        """Read a page."""
        return json.dumps({"page": n, "text": "Tea. " * 40}, indent=indent)

    agent = Agent(
        model, tools, Policy({"default": "allow"}), max_steps=steps + 1, max_tool_calls=steps
    )
    for number in range(runs):
        if agent.run(f"{steps} pages, for reader {number}.").status != "done":
            raise RuntimeError("The run did not follow its recording.")


def record_and_play(file: Path, steps: int, runs: int) -> None:
    """A respaced run's results differ from the recorded ones, so each must be compared in depth."""
    works = {
        "record": lambda: read_pages(Recorder(Counting(), file), steps, runs),
        "play": lambda: read_pages(RecordedModel(file), steps, runs),
        "respaced": lambda: read_pages(RecordedModel(file), steps, runs, indent=1),
    }
    calls = (steps + 1) * runs
    each = " / ".join(f"{seconds(work) / calls * 1000:.2f}" for work in works.values())
    show(f"{runs:,} runs of {steps:,} steps: {' / '.join(works)}", f"{each} ms a call")


def run(scratch: Path) -> None:
    fake_api = from_tests("fake_api")
    with fake_api.FakeApi() as api:
        os.environ.update(ANTHROPIC_API_KEY=fake_api.KEY, ANTHROPIC_BASE_URL=api.url)
        try:
            first_lesson = MODULES / "01-introduction-to-ai-agents"
            workers(api, scratch, "support", EVALS / "data/support-cases.txt", first_lesson, 16)
            workers(api, scratch, "analyst", EVALS / "solution/cases.txt", ANALYST, 8)
            caching(api, scratch)
        finally:
            del os.environ["ANTHROPIC_API_KEY"], os.environ["ANTHROPIC_BASE_URL"]
    for steps, runs in ((1, 100), (1, 10_000), (10, 10), (100, 1), (1000, 1)):
        record_and_play(scratch / f"{steps}-{runs}.jsonl", steps, runs)
