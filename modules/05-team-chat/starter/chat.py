"""You can skip this file. It reads the command line, and starts the chat or the free test."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Callable

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import InputError, Policy, lab
from kettle.lab.console import notice
from kettle.parts.daily import add_daily_flag
from kettle.parts.hosting import add_address_flags, hosted
from kettle.parts.ids import spelling
from kettle.parts.text import PARAGRAPHS, PROSE, count, visible
from kettle.parts.workqueue import WorkQueue
from kettle.run import Result

from bot import POLICY, Bot
from free_test import try_the_rules
from listening import Message, should_answer
from posting import slack_poster
from slack_events import PATH, answer, build_app
from team import Team

MENTION = re.compile(r"(?<!\w)@orderbot\b", re.IGNORECASE)


def make_bot(args: argparse.Namespace, workdir: Callable[[argparse.Namespace], Path]) -> Bot:
    # Whatever can be wrong is found first, before a workdir is made or emptied.
    model, team = lab.make_model(args), Team(args.data)
    Policy.load(POLICY)
    return Bot(model, team, workdir(args), args.budget, args.daily_budget, show_run)


def show_run(result: Result) -> None:
    """For whoever runs the agent. In the chat, a failed run looks like any unconfirmed order."""
    if result.cost_usd or result.status != "done":
        cost = f"{count(result.model_calls, 'model call')}, ${result.cost_usd:.6f}"
        notice(f"[{result.status}] {cost} {result.reason}".strip())


def typed_lines(prompt: str) -> Iterator[str]:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with suppress(EOFError):
        while (line := input(prompt if sys.stdin.isatty() else "").strip()) != "quit":
            if line and not sys.stdin.isatty():
                print(prompt + visible(line, PROSE))  # as it would look had it been typed
            if line:
                yield line


def chat(args: argparse.Namespace) -> bool:
    """--as plays the platform's part: it says who is writing, and the text cannot change that."""
    with closing(make_bot(args, lab.practice_workdir)) as bot:
        names = bot.team.names
        user = next((user for user in names if spelling(names[user]) == spelling(args.name)), None)
        if user is None:
            raise InputError(f"{args.data / 'people.csv'}: nobody is named {args.name}")
        print("Mention @orderbot to ask about an order. Type quit to leave.")
        for line in typed_lines(f"{visible(names[user])}> "):
            text, mentions = MENTION.subn("", line)
            message = Message(
                text.strip(), user, "terminal", args.thread, time.time(), mentions > 0
            )
            reply = bot.reply(message) if should_answer(message) else None
            print(f"orderbot> {visible(reply, PARAGRAPHS)}" if reply else "(orderbot stays silent)")
    return True


def free_test(args: argparse.Namespace) -> bool:
    bot = make_bot(args, lab.free_test_workdir)
    with closing(bot), closing(WorkQueue(bot.workdir / "events.db")) as queue:
        queue.forget_all()
        bot.memory.forget_all()
        held = try_the_rules(bot, queue)
    passed = lab.print_log_verdict(bot.audit) and held
    print("free test passed" if passed else "free test FAILED")
    return passed


def serve(args: argparse.Namespace) -> bool:
    secret = os.getenv("SLACK_SIGNING_SECRET", "")
    if not secret.strip():
        raise InputError("Set SLACK_SIGNING_SECRET first. Without it, anybody could pose as Slack.")
    post = slack_poster(os.getenv("SLACK_BOT_TOKEN", ""), os.getenv("SLACK_API_URL", ""))
    bot = make_bot(args, lab.real_workdir)
    queue = WorkQueue(bot.workdir / "events.db")
    with (
        closing(bot),
        closing(queue),
        hosted(build_app(queue, secret), args.host, args.port) as host,
    ):
        print(f"Taking Slack's events at {host.url(PATH)} ({host.server}). Ctrl-C stops.")
        print(f"The model is {lab.describe_model(args)}.")
        queue.work_forever(partial(answer, bot, queue, post), tell=notice)


def main() -> int:
    commands = {"free-test": free_test, "serve": serve}
    flags = lab.Flags(__file__, "Answer order questions in a team's chat: here, or in Slack.")
    about = "try every rule without Slack, or take Slack's events"
    flags.add_argument("command", nargs="?", choices=commands, help=about)
    flags.add_argument("--as", dest="name", metavar="NAME", help="chat here as this person")
    flags.add_argument("--thread", default="general", help="with --as (default general)")
    add_address_flags(flags)
    add_daily_flag(flags)
    args = flags.parse_intermixed_args()
    if bool(args.command) == bool(args.name):
        raise InputError("Give one of: --as NAME (such as --as Ana), free-test or serve.")
    return 0 if commands.get(args.command, chat)(args) else 1


if __name__ == "__main__":
    lab.run_main(main)
