"""Run an agent on a file of cases and grade it, or compare two versions of it."""

from __future__ import annotations

import argparse
import copy
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from ...billing import dollars
from ...errors import InputError, KettleError
from ...files import read_text
from ...lab import load, make_model, practice_workdir
from ...lab.console import short_path
from ...lab.flags import MODEL_DEFAULTS, add_model_flags
from ...lab.places import PACKAGE
from ...loop import Agent
from ...parts.evals import MakeAgent, Trial, evaluate, read_cases
from ...parts.evals.cases import MAX_BYTES
from ...parts.evals.running import DEFAULT_BUDGET
from ...parts.evals.table import as_json, as_text
from ...parts.evals.trial import MakeModel
from ...policy import Policy

AUDIENCE = "Running agents"
MAX_TRIALS = 100_000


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
    args.workdir = args.workdir or Path("runs/evals-live" if args.live else "runs/evals")
    with redirect_stdout(sys.stderr), one_line_errors():  # an agent's prints must not spoil JSON
        report = evaluate(
            cases,
            choose_agents(args),
            make_model=model_maker(args),
            workdir=practice_workdir(args),
            trials=args.trials,
            budget_usd=args.budget,
            slip_rate=args.unreliable,
            seed=args.seed,
        )
    if args.json:
        print(json.dumps({**as_json(report, k, args.min_pass), "live": args.live}, indent=2))
    else:
        print(as_text(report, k, args.min_pass))
        if not args.live:
            print("A simulation: a stand-in played the model, and nothing was charged.")
    return 1 if report.problem(args.min_pass) else 0


def check_flags(args: argparse.Namespace, k: int) -> None:
    if not 1 <= k <= args.trials <= MAX_TRIALS:
        raise InputError(f"--trials is from 1 to {MAX_TRIALS:,}, and --k from 1 to the trials.")
    if not (0 <= args.min_pass <= 1 and 0 <= args.unreliable <= 1):
        raise InputError("--min-pass and --unreliable take a rate from 0 to 1, such as 0.9.")
    if args.live and args.unreliable:
        raise InputError("--unreliable is for the stand-in. It does not go with --live.")
    if args.other and (args.prompt or args.policy):
        raise InputError("An eval compares two agents. Give OTHER, or --prompt and --policy.")


def model_maker(args: argparse.Namespace) -> MakeModel:
    first = make_model(args, lambda *_: "")  # a bad flag or a missing key fails here, not later
    return lambda script: first if args.live else make_model(args, script)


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
        frames = traceback.extract_tb(error.__traceback__)
        library = (f"{PACKAGE}{os.sep}", os.path.dirname(os.__file__), "<")
        own = [frame for frame in frames if not frame.filename.startswith(library)] or frames
        where = error if isinstance(error, SyntaxError) else own[-1]
        place = f"{short_path(str(where.filename))}, line {where.lineno}"
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
