"""What the commands for waiting work share, above all `approve` and `deny`.

Those two record the answer, and then get the run going again.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from ..lab.approving import describe_call, holder_of, how_to_resume, login_name
from ..lab.askers import asker_of, is_part_of_this_kit
from ..lab.console import notice, short_path
from ..lab.workdir import stop_if_damaged
from ..parts.approvals import Approvals, CannotDecide, Request
from ..parts.text import visible


def add_workdir_argument(parser: argparse.ArgumentParser) -> None:
    about = "the agent's workdir (default: look in this folder and under runs/)"
    parser.add_argument("--workdir", type=Path, metavar="DIR", help=about)


def where_we_looked(args: argparse.Namespace) -> str:
    """For a message that says that nothing was found."""
    if args.workdir:
        return visible(short_path(args.workdir))
    return "runs/. For another folder, use --workdir"


def add_answer_arguments(parser: argparse.ArgumentParser, needs_why: bool) -> None:
    parser.add_argument("id", metavar="ID", type=str.lower, help='as "approvals" shows it')
    parser.add_argument("--why", required=needs_why, default="", help="for the audit log")
    parser.add_argument("--by", metavar="NAME", help="your name, to record beside your login")
    add_workdir_argument(parser)


def answer(args: argparse.Namespace, approved: bool) -> int:
    approvals = holder_of(args.id, args.workdir)
    stop_if_damaged(approvals.workdir)
    person = f"{args.by} ({login_name()})" if args.by else login_name()
    try:
        request = approvals.decide(args.id, approved, person, args.why)
    except CannotDecide as error:
        notice(error)
        # After a crash people type the same command again, so let that finish the job.
        earlier = approvals.get(args.id)
        if earlier and earlier.is_due and earlier.answer and earlier.answer.approved == approved:
            _go_on(approvals, earlier)
        return 1
    print(visible(f"{request.id} {'approved' if approved else 'denied'} by {person}"))
    print(describe_call(request.tool, request.args, request.reason))
    return _go_on(approvals, request)


def _go_on(approvals: Approvals, request: Request) -> int:
    script = asker_of(approvals, request)
    if not (script and _may_start(script, approvals, request)):
        print(f"Your answer is kept, but nothing has run yet. {how_to_resume(approvals, request)}")
        return 0
    words = [str(script), "resume", request.id, "--workdir", str(approvals.workdir.absolute())]
    print("The run goes on:", flush=True)
    if subprocess.run([sys.executable, *words], stdin=subprocess.DEVNULL).returncode == 0:
        return 0
    if (now := approvals.get(request.id)) and now.is_due:
        print(f"Your answer is kept. {how_to_resume(approvals, request)}")
    return 1


def _may_start(script: Path, approvals: Approvals, request: Request) -> bool:
    """A file that came from elsewhere could name any program, so the person gets to look first.

    The exception is a request that has moved along with the very kit or project that is running.
    """
    if approvals.was_made_here(request):
        return script.is_file()
    has_moved = script != Path(request.terms.script or "")
    return has_moved and is_part_of_this_kit(script) and approvals.is_private()
