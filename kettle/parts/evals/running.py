"""Runs the trials of an eval, under one cap on their cost."""

from __future__ import annotations

import copy
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from ...audit import AuditLog
from ...billing import dollars
from ...errors import InputError
from ...ledger import Ledger
from ...loop import Agent
from ...model import Model
from ...run import Result
from ...scripted import Script, ScriptedModel
from ..daily import worst_cost
from ..progress_bar import ProgressBar
from .cases import Case
from .graders import failures
from .scores import Report, Score, Tally
from .trial import MakeAgent, MakeModel, Trial, unreliable

DEFAULT_BUDGET = "1.00"


def evaluate(
    cases: Sequence[Case],
    agents: Mapping[str, MakeAgent],
    workdir: Path,
    *,
    trials: int = 1,
    budget_usd: Decimal | str = DEFAULT_BUDGET,
    make_model: MakeModel = ScriptedModel,
    slip_rate: float = 0,
    seed: int = 0,
) -> Report:
    """Run each agent on each case. Every run is recorded in the log and ledger of `workdir`."""
    scores = [Score(name, [case.name for case in cases]) for name in agents]
    report = Report(scores, by_chance=slip_rate > 0)
    bar = ProgressBar(trials * len(cases) * len(agents), "Trials")
    with tempfile.TemporaryDirectory(prefix="kettle-eval-") as scratch, bar:
        runner = Runner(report, dollars(budget_usd), workdir, scratch)
        runner.check_tool_names(cases, agents, make_model)
        # Round by round, so that an eval that the cap ends has tried every case about as often.
        for number, case, score in itertools.product(range(trials), cases, scores):
            # Both agents get the same luck, so that a difference between them is their own.
            models = _with_slips(make_model, slip_rate, f"{seed} {case.name} {number}")
            runner.run(case, agents[score.name], models, score.cases[case.name])
            if report.capped:
                break
            bar.advance()
    return report


def _with_slips(make_model: MakeModel, rate: float, seed: str) -> MakeModel:
    return (lambda script: make_model(unreliable(script, rate, seed))) if rate else make_model


class Runner:
    def __init__(self, report: Report, cap: Decimal, workdir: Path, scratch: str) -> None:
        self.report, self.cap = report, cap
        self.audit, self.ledger = (
            AuditLog(workdir / "audit.jsonl"),
            Ledger(workdir / "ledger.jsonl"),
        )
        self.scratch = scratch
        self.folder = Path(tempfile.mkdtemp(dir=scratch))

    def run(self, case: Case, make_agent: MakeAgent, models: MakeModel, tally: Tally) -> None:
        with self._build(case, make_agent, models) as (trial, agent):
            left = max(self.cap - self.report.spent, Decimal(0))
            squeezed = left < worst_cost(agent)
            agent.budget_usd = min(agent.budget_usd, left)
            agent.audit, agent.ledger = self.audit, self.ledger  # trials stay out of real records
            turns = _converse(agent, case)
            self.report.spent += sum(turn.cost_usd for turn in turns)
            self.report.by_chance |= not isinstance(agent.model, ScriptedModel)
            if squeezed and any(turn.status in ("budget", "truncated") for turn in turns):
                self.report.capped = True  # our lack of money is no failure of the agent's
                return
            own = [grader(turns[-1]) for grader in trial.graders]
            if not all(why is None or isinstance(why, str) for why in own):
                raise InputError("A grader returns None for a pass, or the reason as text.")
            tally.add(case, turns, failures(case, turns) + [why for why in own if why])

    @contextmanager
    def _build(
        self, case: Case, make_agent: MakeAgent, models: MakeModel
    ) -> Iterator[tuple[Trial, Agent]]:
        handed_out: list[Model] = []

        def hand_out(script: Script) -> Model:
            handed_out.append(models(script))
            return handed_out[-1]

        trial = Trial(case, hand_out, self.folder)
        try:
            agent = make_agent(trial)
            # With a model of its own choosing it could spend money in a run that looks free.
            if not isinstance(agent, Agent) or agent.model not in handed_out:
                raise InputError(
                    "For an eval, return an Agent whose model comes from trial.model(stand_in)."
                )
            yield trial, copy.copy(agent)
        finally:
            self._empty_folder()

    def _empty_folder(self) -> None:
        """One folder serves every trial, because to replace it can take longer than a run."""
        try:
            for entry in list(os.scandir(self.folder)):
                remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                remove(entry.path)
        except OSError:  # Windows will not delete a file that is still open
            self.folder = Path(tempfile.mkdtemp(dir=self.scratch))

    def check_tool_names(
        self, cases: Sequence[Case], agents: Mapping[str, MakeAgent], models: MakeModel
    ) -> None:
        """Before any money is spent: `never calls: refnud` would pass for ever."""
        known: set[str] = set()
        for case, name, line in _tools_named(cases):
            if name in known:
                continue
            for make_agent in agents.values():
                with self._build(case, make_agent, models) as (_, agent):
                    known.update(agent.tools.by_name)
            if name not in known:
                cause = f"no tool is named {name}. There are: {', '.join(sorted(known)) or 'none'}"
                raise InputError(f"{case.source}, line {line}: {cause}")


def _converse(agent: Agent, case: Case) -> list[Result]:
    """The result of each turn. Nobody answers a turn that waits, so that one is the last."""
    turns = [agent.run(case.task)]
    for task in case.later_tasks:
        if turns[-1].status == "waiting":
            break
        turns.append(agent.run(task, after=turns[-1]))
    return turns


def _tools_named(cases: Sequence[Case]) -> Iterator[tuple[Case, str, int]]:
    for case in cases:
        for key, choices, line, _ in case.expectations:
            if key in ("calls", "never calls"):
                yield from ((case, name, line) for name in choices)
