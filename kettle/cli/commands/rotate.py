"""Start a new audit log, and keep the old one beside it. The agent may go on running."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...errors import InputError
from ...jsontext import to_json
from ...lab.approving import login_name
from ...lab.console import short_path
from ...parts.logs import LOG
from ...parts.rotation import rotate
from ...parts.text import visible

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("log", type=Path, nargs="?", metavar="LOG", help="a log or its folder")
    which.add_argument("--workdir", type=Path, metavar="DIR", help="the agent's workdir")
    about = "go on although a log or a store was lost; your reason goes into the new log"
    parser.add_argument("--accept-loss", metavar="WHY", help=about)


def run(args: argparse.Namespace) -> int:
    place: Path = args.log or args.workdir
    if not place.exists():
        raise InputError(f"{place}: no such file or folder. Give an audit log or its workdir.")
    if args.accept_loss is not None and not args.accept_loss.strip():
        raise InputError("--accept-loss needs your reason, such as what you checked by hand.")
    log = place / LOG if place.is_dir() else place
    reason = f"{login_name()}: {args.accept_loss}" if args.accept_loss else ""
    kept, forgotten = rotate(log, reason)
    if forgotten:
        print("The stores had forgotten these calls. If one comes again, it needs a person:")
    for call, _, answer in forgotten:
        fate = "done" if answer.approved else "denied"
        print(visible(f"  {answer.time[:10]} {fate}: {call.name} {to_json(call.args)}"))
    if kept:
        print(visible(f"The old log is kept as {short_path(kept)}."))
    print(visible(f"New records go to {short_path(log)}."))
    return 0
