"""Run an agent on a file of cases and grade it, or compare two versions of it."""

from __future__ import annotations

import argparse
import copy
import json
import os
import re
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ...billing import dollars
from ...errors import InputError, KettleError
from ...files import read_text
from ...lab import load, make_model, practice_workdir
from ...lab.console import short_path
from ...lab.models import MODEL_DEFAULTS, add_model_flags, is_real, model_kind
from ...lab.places import PACKAGE
from ...loop import Agent
from ...parts.evals import MakeAgent, Trial, evaluate, read_cases
from ...parts.evals.cases import MAX_BYTES, Case
from ...parts.evals.running import DEFAULT_BUDGET
from ...parts.evals.table import as_json, as_text
from ...parts.evals.trial import MakeModel
from ...parts.text import count
from ...policy import Policy
from ...recorded import RecordedModel

AUDIENCE = "Running agents"
MAX_TRIALS = 100_000
WORKERS = {"live": 8, "local": 4}  # a stand-in or a recording never waits, so one is quickest
FOOTNOTES = {
    "stand-in": "A simulation: a stand-in played the model, and nothing was charged.",
    "recording": "A recording: these are a real model's earlier replies, and nothing was charged.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("cases", type=Path, metavar="CASES", help="a text file of cases")
    add("agent", metavar="AGENT", help="FILE.py, which has make_agent(trial), or FILE.py:FUNCTION")
    add(
        "other", nargs="?", metavar="OTHER", help="a changed agent to compare, or just its FUNCTION"
    )
    add("--prompt", type=Path, metavar="FILE", help="compare AGENT with itself under this prompt")
    add("--policy", type=Path, metavar="FILE", help="compare AGENT with itself under this policy")
    add("--trials", type=int, default=1, metavar="N", help="runs of each case (default 1)")
    add("--k", type=int, help="the k of pass^k (default 3, or the trials if they are fewer)")
    add("--min-pass", type=float, default=1, metavar="RATE", help="the rate to reach (default 1)")
    add("--unreliable", type=float, default=0, metavar="RATE", help="how often a step is a guess")
    add("--seed", type=int, default=0, help="for --unreliable (default 0)")
    at_once = "trials at a time (default 8 with --live, 4 with --local, and otherwise 1)"
    add("--workers", type=int, metavar="N", help=at_once)
    add("--json", action="store_true", help="print JSON instead of a table")
    cap = f"the cap on the whole eval (default {DEFAULT_BUDGET})"
    add("--budget", type=dollars, default=DEFAULT_BUDGET, metavar="USD", help=cap)
    add("--workdir", type=Path, metavar="DIR", help="for the log (default runs/evals)")
    add_model_flags(parser)
    parser.set_defaults(**MODEL_DEFAULTS)


def run(args: argparse.Namespace) -> int:
    k = min(3, args.trials) if args.k is None else args.k
    check_flags(args, k)
    cases = read_cases(args.cases)
    kind = model_kind(args)
    args.workdir = args.workdir or Path(f"runs/evals-{kind}" if is_real(args) else "runs/evals")
    with redirect_stdout(sys.stderr), one_line_errors():  # an agent's prints must not spoil JSON
        agents = choose_agents(args)
        report = evaluate(
            cases,
            agents,
            make_model=model_maker(args, cases),
            workdir=practice_workdir(args),
            trials=args.trials,
            budget_usd=args.budget,
            slip_rate=args.unreliable,
            seed=args.seed,
            workers=choose_workers(args, len(agents)),
        )
    if args.json:
        model = {"live": args.live, "model": kind}
        print(json.dumps({**as_json(report, k, args.min_pass), **model}, indent=2))
    else:
        print(as_text(report, k, args.min_pass))
        if kind in FOOTNOTES:
            print(FOOTNOTES[kind])
    return 1 if report.problem(args.min_pass) else 0


def check_flags(args: argparse.Namespace, k: int) -> None:
    if not 1 <= k <= args.trials <= MAX_TRIALS:
        raise InputError(f"--trials is from 1 to {MAX_TRIALS:,}, and --k from 1 to the trials.")
    if not (0 <= args.min_pass <= 1 and 0 <= args.unreliable <= 1):
        raise InputError("--min-pass and --unreliable take a rate from 0 to 1, such as 0.9.")
    if args.unreliable and (kind := model_kind(args)) != "stand-in":
        raise InputError(f"--unreliable is for the stand-in. It does not go with --{kind}.")
    if args.other and (args.prompt or args.policy):
        raise InputError("An eval compares two agents. Give OTHER, or --prompt and --policy.")


def choose_workers(args: argparse.Namespace, agents: int) -> int:
    if args.workers is not None:
        return int(args.workers)
    # A recording plays a task's takes in order, so two agents must be recorded in order too.
    return 1 if args.record and agents > 1 else WORKERS.get(model_kind(args), 1)


def model_maker(args: argparse.Namespace, cases: Sequence[Case]) -> MakeModel:
    model = make_model(args, lambda *_: "")  # a bad flag or a missing key fails here, not later
    if isinstance(model, RecordedModel):
        check_takes(model, cases, args.trials)
    if model_kind(args) == "stand-in":
        return lambda script: make_model(args, script)
    return lambda script: model


def check_takes(model: RecordedModel, cases: Sequence[Case], trials: int) -> None:
    """To play one take twice would make a pass rate look surer than it is."""
    for case in cases:
        if 0 < (takes := model.takes_of(case.task)) < trials:
            raise InputError(
                f"{short_path(model.path)} has {count(takes, 'run')} of the case {case.name}, so "
                f"--trials can be at most {takes}."
            )


def choose_agents(args: argparse.Namespace) -> dict[str, MakeAgent]:
    file, function = split(args.agent)
    first, name = find(file, function), label(file, function)
    if args.other:
        other = (file, args.other) if args.other.isidentifier() else split(args.other)
        second = find(*other)
        if label(*other) == name:
            return {f"old {name}": first, f"new {name}": second}
        return {name: first, label(*other): second}
    if args.prompt or args.policy:
        changes = " and ".join(path.name for path in (args.prompt, args.policy) if path)
        return {name: first, f"with {changes}": changed(first, args.prompt, args.policy)}
    return {name: first}


def split(agent: str) -> tuple[Path, str]:
    found = re.fullmatch(r"(.+\.py)(?::(\w+))?", agent)
    if not found:
        raise InputError(f"Name an agent as FILE.py or FILE.py:FUNCTION, not {agent!r}.")
    return Path(found[1]).resolve(), found[2] or "make_agent"


def label(file: Path, function: str) -> str:
    return file.stem if function == "make_agent" else function


def find(file: Path, function: str) -> MakeAgent:
    make_agent: MakeAgent | None = getattr(load(file.parent, file.stem), function, None)
    if not callable(make_agent):
        raise InputError(f"{file} has no function {function}(trial) that returns an Agent.")
    return make_agent


def changed(make_agent: MakeAgent, prompt_file: Path | None, policy_file: Path | None) -> MakeAgent:
    system = read_text(prompt_file, MAX_BYTES) if prompt_file else None
    policy = Policy.load(policy_file) if policy_file else None

    def make_changed(trial: Trial) -> Agent:
        agent = copy.copy(make_agent(trial))
        agent.system = agent.system if system is None else system
        agent.policy = policy or agent.policy
        return agent

    return make_changed


@contextmanager
def one_line_errors() -> Iterator[None]:
    """A bug in the code that builds or grades an agent is bad input, not a bad result."""
    try:
        yield
    except (KettleError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:  # a sys.exit(0) in there must not look like a pass
        if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
            raise
        frames = traceback.extract_tb(error.__traceback__)
        library = (f"{PACKAGE}{os.sep}", os.path.dirname(os.__file__), "<")
        own = [frame for frame in frames if not frame.filename.startswith(library)] or frames
        where = error if isinstance(error, SyntaxError) else own[-1]
        place = f"{short_path(str(where.filename))}, line {where.lineno}"
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
