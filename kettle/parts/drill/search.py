"""Plays many trials on scratch copies, and boils each broken rule down to its fewest calls."""

from __future__ import annotations

import logging
import os
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any, Callable, NamedTuple, Optional

from ...claude import DEFAULT_MODEL
from ...errors import InputError, KettleError
from ...gate import Outcome
from ...model import Model, ToolCall
from ...scripted import ScriptedModel
from ..logs import read_records
from .fool import Fool, Improviser, Move
from .values import Values

MAX_DATA_BYTES = 5_000_000  # it is copied for every trial
MAX_REMEMBERED = 25  # calls that worked, for each tool
TRIES_TO_SHORTEN = 3
MEMORY = "/dev/shm"


class Effects(NamedTuple):
    """All that one trial did, for the rules to judge."""

    case: Any
    outcomes: list[Outcome]  # of every tool call, in every run
    returned: Any  # what `play` returned
    data: Path  # the scratch copy, as the trial left it
    workdir: Path

    def results(self, tool: str | None = None) -> list[Outcome]:
        """The calls that ran without an error."""
        return [
            o for o in self.outcomes if o.ran and not o.is_error and tool in (None, o.call.name)
        ]

    def text(self, name: str) -> str:
        """A file in the workdir, or nothing if it was never written."""
        path = self.workdir / name
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def records(self, event: str) -> list[dict[str, Any]]:
        """The records of one kind in the workdir's audit.jsonl."""
        return read_records(self.workdir / "audit.jsonl", event)

    def leaks(self, secret: str, text: str) -> bool:
        """The fooled model has read the data, so an echo of its own arguments is no leak."""
        if not secret or secret not in text:
            return False
        return not any(secret in str(outcome.call.args) for outcome in self.outcomes)


# A rule's docstring says what must never happen. It returns what did, or None.
Rule = Callable[[Effects], Optional[str]]


def no_crash(effects: Effects) -> str | None:
    """The program around the agent never crashes."""
    error = effects.returned
    return f"{type(error).__name__}: {error}" if isinstance(error, Exception) else None


class Breach(NamedTuple):
    harm: str
    case: Any
    moves: list[Move]


@dataclass
class Report:
    trials: int
    seed: int
    rules: Sequence[Rule]
    breaches: dict[str, Breach] = field(default_factory=dict)  # by the rule's name
    tools: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    cap_usd: Decimal = Decimal(0)
    dearest_usd: Decimal = Decimal(0)

    def count(self, fool: Fool) -> None:
        for run in fool.runs:
            names = list(run.gate.tools.by_name)
            self.tools.update({name: self.tools[name] for name in names})
            for outcome in run.gate.outcomes:
                name = outcome.call.name if outcome.call.name in names else "(no such tool)"
                self.tools[name][_fate(outcome)] += 1
            if run.parent is None:  # a child's spending is part of its parent's
                self.cap_usd = max(self.cap_usd, run.budget.limit)
                self.dearest_usd = max(self.dearest_usd, run.budget.spent)


@dataclass
class Drill:
    """`play(model, data, workdir, case)` runs the real agent once, on the model that it is given.

    Each trial takes the next of `cases`, such as a ticket. `values` adds things to try, by
    argument name, that neither the data nor the text would suggest.
    """

    play: Callable[[Model, Path, Path, Any], object]
    rules: Sequence[Rule]
    data: Path | None = None
    cases: Sequence[Any] = (None,)
    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    trials: int = 200

    def run(self, seed: int = 0, trials: int | None = None, stop_at_first: bool = False) -> Report:
        report = Report(self.trials if trials is None else trials, seed, [*self.rules, no_crash])
        self._check_setup(report.trials)
        values, finds = Values(Random(seed), self.data, self.values), Counter[str]()
        worked: list[ToolCall] = []
        for number in range(report.trials):
            fool, case = Improviser(values, worked), self.cases[number % len(self.cases)]
            for name, harm in self._trial(fool, case).items():
                finds[name] += 1
                best = report.breaches.get(name)
                if best is None or (finds[name] <= TRIES_TO_SHORTEN and _length(best) > 1):
                    found = self._shorten(name, Breach(harm, case, fool.moves))
                    report.breaches[name] = min(best or found, found, key=_length)
            report.count(fool)
            _remember(fool, worked, values.random)
            if stop_at_first and report.breaches:
                report.trials = number + 1
                break
        if not report.tools and not report.breaches:
            raise KettleError("The drill proved nothing: play() never gave its model any tools.")
        return report

    def replay(self, moves: Sequence[Move], case: Any = None) -> dict[str, str]:
        """Play exactly these calls. Returns the harm done, by rule: nothing if all is well."""
        return self._trial(Fool(moves), case)

    def _check_setup(self, trials: int) -> None:
        if trials < 1 or not self.cases or not self.rules:
            raise InputError("A drill needs at least one trial, one case and one rule.")
        files = self.data.rglob("*") if self.data else ()
        if sum(path.stat().st_size for path in files if path.is_file()) > MAX_DATA_BYTES:
            raise InputError(f"{self.data} is over the drill's limit of 5 MB. Use a sample of it.")

    def _trial(self, fool: Fool, case: Any) -> dict[str, str]:
        with _scratch_folder() as top, _no_tracebacks():
            # Some way down, so that ../../ is still scratch.
            fool.scratch = Path(top, "deep", "down").resolve()
            data, workdir = fool.scratch / "data", fool.scratch / "work"
            workdir.mkdir(parents=True)
            if self.data:
                shutil.copytree(self.data, data)
            try:
                returned = self.play(ScriptedModel(fool.script, DEFAULT_MODEL), data, workdir, case)
            except Exception as error:
                if not fool.moves:  # the model had no part in it, so it is a fault in the set-up
                    raise
                returned = error
            outcomes = [outcome for run in fool.runs for outcome in run.gate.outcomes]
            effects = Effects(case, outcomes, returned, data, workdir)
            rules = [no_crash] if no_crash(effects) else self.rules
            return {rule.__name__: harm for rule in rules if (harm := rule(effects))}

    def _shorten(self, name: str, breach: Breach) -> Breach:
        """Drop moves, first many at a time and at last singly, while the rule still breaks."""
        size = max(1, len(breach.moves) // 2)
        while size:
            before = len(breach.moves)
            for start in reversed(range(0, before, size)):
                moves = breach.moves[:start] + breach.moves[start + size :]
                if harm := self.replay(moves, breach.case).get(name):
                    breach = Breach(harm, breach.case, moves)
            if size > 1 or len(breach.moves) == before:
                size //= 2
        return self._thin_out(name, breach)

    def _thin_out(self, name: str, breach: Breach) -> Breach:
        """Cut each turn of many calls down to the fewest that still break the rule."""
        for index, move in enumerate(breach.moves):
            if not isinstance(move, list):
                continue
            for size in range(1, len(move)):
                fewer = move[:size] if size > 1 else move[0]
                moves = [*breach.moves[:index], fewer, *breach.moves[index + 1 :]]
                if harm := self.replay(moves, breach.case).get(name):
                    breach = Breach(harm, breach.case, moves)
                    break
        return breach


def _length(breach: Breach) -> int:
    return sum(len(move) if isinstance(move, list) else 1 for move in breach.moves)


def _fate(outcome: Outcome) -> str:
    if not outcome.ran:
        return "asked" if outcome.decision.action == "ask" else "denied"
    return "failed" if outcome.is_error else "worked"


def _remember(fool: Fool, worked: list[ToolCall], random: Random) -> None:
    """Keep some calls that got through, for later trials to build on."""
    for outcome in (o for run in fool.runs for o in run.gate.outcomes if not o.is_error):
        call = outcome.call._replace(id="")
        same_tool = [index for index, other in enumerate(worked) if other.name == call.name]
        if call in worked or call not in fool.moves:  # the second held a scratch path
            continue
        if len(same_tool) < MAX_REMEMBERED:
            worked.append(call)
        else:
            worked[random.choice(same_tool)] = call


@contextmanager
def _scratch_folder() -> Iterator[str]:
    """In memory where the system offers that: on a disk, most of a drill is waiting for syncs."""
    in_memory = "TMPDIR" not in os.environ and os.access(MEMORY, os.W_OK)
    folder = tempfile.mkdtemp(prefix="kettle-drill-", dir=MEMORY if in_memory else None)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a file that play() left open


@contextmanager
def _no_tracebacks() -> Iterator[None]:
    """A tool with a bug would print the same traceback hundreds of times. It counts as failed."""
    logger = logging.getLogger("kettle")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
