"""Check that an audit log is as it was written."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from ...chain import Verdict, examine
from ...errors import InputError
from ...parts.text import count
from ..screen import paint

AUDIENCE = "Running agents"
MEANINGS = {
    "altered": "altered: line {line} is not as it was written",
    "cut short": "cut short: records are missing from line {line} on",
    "torn": "torn by a crash: line {line} was never finished; the next run sets it aside",
    "rewritten": "rewritten: the chain holds, but the head that you gave is nowhere in it",
    "empty": "not verified: the log is missing or empty",
    "unreadable": "not verified: the log cannot be read",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG")
    parser.add_argument("--head", metavar="HASH", help="a head that you kept from an earlier check")


def run(args: argparse.Namespace) -> int:
    if args.head is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", args.head.strip()):
        raise InputError("--head takes the 64 characters that an earlier verify printed.")
    verdict = examine(args.log, args.head)
    print(paint(describe(verdict), "green" if verdict.state == "intact" else "red"))
    if verdict.state in ("intact", "torn") and verdict.records:
        print(f"head: {verdict.hash}")
        if not verdict.has_head:
            print(
                "There is no head file, so only the chain was checked: a lost tail would not show."
            )
    return 0 if verdict.state == "intact" else 1


def describe(verdict: Verdict) -> str:
    if verdict.state == "intact":
        return f"intact: {count(verdict.records, 'record')}"
    return MEANINGS[verdict.state].format(line=verdict.line)
