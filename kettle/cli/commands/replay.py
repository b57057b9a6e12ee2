"""List the recorded tool calls that another policy would decide differently."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...chain import examine
from ...errors import InputError
from ...jsontext import brief, to_json
from ...lab.console import notice
from ...parts.evals.replay import Replayed, replay
from ...parts.text import count, visible
from ...policy import Policy
from ...rules import ACTIONS
from .verify import describe

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG")
    parser.add_argument("--policy", type=Path, required=True, metavar="NEW.json")
    parser.add_argument("--agent", metavar="NAME", help="only this agent's calls, in a shared log")
    parser.add_argument("--json", action="store_true", help="print a JSON line for each change")


def run(args: argparse.Namespace) -> int:
    calls = changed = loosened = 0
    agents = set()
    for call in replay(args.log, Policy.load(args.policy), args.agent):
        agents.add(call.agent)
        if args.agent in (None, call.agent):
            calls += 1
            if call.after != call.before:
                changed += 1
                loosened += ACTIONS.index(call.after) < ACTIONS.index(call.before)
                print(to_json({"v": 1, **call._asdict()}) if args.json else show(call))
    names = ", ".join(sorted(agents)) or "none"
    if args.agent is not None and args.agent not in agents:
        raise InputError(f"{args.log}: no calls by {args.agent}. The agents with calls: {names}.")
    verdict = examine(args.log)
    if not calls and not verdict.records:
        raise InputError(f"{args.log}: there are no audit records in it")
    say = notice if args.json else print
    say(f"{changed:,} of {count(calls, 'call')} would be decided differently.")
    if loosened:
        say("A tool's own check, if it has one, could still tighten a new decision.")
    if args.agent is None and len(agents) > 1:
        say(visible(f"Several agents share this log: {names}. --agent NAME picks one."))
    if verdict.state != "intact":
        notice(f"The log cannot be trusted. It is {describe(verdict)}.")
    return 0 if verdict.state == "intact" else 1


def show(call: Replayed) -> str:
    change = f"line {call.line}: {call.before} -> {call.after}  {call.tool} {brief(call.args)}"
    return f"{visible(change)}\n  {visible(call.reason)}"
