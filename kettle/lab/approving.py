"""What a script needs in order to ask people: a terminal prompt, and a `resume` command."""

from __future__ import annotations

import argparse
import getpass
import os
import shlex
import subprocess
from functools import partial
from pathlib import Path
from typing import Any, Callable

from ..clock import timestamp
from ..errors import InputError, KettleError
from ..gate import Approval
from ..jsontext import to_json
from ..loop import Agent
from ..model import ToolCall
from ..parts.approvals import FILE, Approvals
from ..parts.text import count, visible
from .console import notice, print_result, short_path
from .flags import MODEL_DEFAULTS, Flags
from .workdir import LOG, stop_if_damaged

USUAL_PLACES = ("", "runs/", "runs/*/", "*/runs/", "*/runs/*/")
Build = Callable[[argparse.Namespace], Agent]


def describe_call(tool: str, args: dict[str, Any], reason: str) -> str:
    """The call as it will run: whole, and as JSON, which spells out all but plain ASCII."""
    lines = [f"  tool: {visible(tool)}"]
    lines += [f"    {to_json(name)}: {to_json(value)}" for name, value in args.items()]
    return "\n".join([*lines, f"  asked because: {visible(reason)}"])


def ask_on_terminal(call: ToolCall, reason: str) -> Approval | None:
    """An approver for an attended run. Only the whole word yes approves."""
    print(f"The agent needs your approval.\n{describe_call(call.name, call.args, reason)}")
    try:
        answer = input("Type yes or no, or just Enter to decide later: ").strip().lower()
    except EOFError:
        answer = ""
    print()
    if answer not in ("yes", "no", "n"):
        return None
    return Approval(answer == "yes", login_name(), timestamp(), "Answered at the terminal.")


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        return f"user {os.getuid()}" if hasattr(os, "getuid") else "unknown user"


def settings_of(args: argparse.Namespace) -> dict[str, Any]:
    """The shared flags that a resumed run must get again. Its budget is part of the run itself."""
    flags = {name: getattr(args, name) for name in MODEL_DEFAULTS}
    return {**flags, "data": str(args.data.resolve())}


def add_resume_command(flags: Flags) -> None:
    about = "go on with the runs that were answered, on the data and model that they began with"
    flags.command("resume", about).add_argument("id", nargs="?", metavar="ID", help="only this one")


def resume_runs(args: argparse.Namespace, script: str, build: Build) -> bool:
    """Resume `script`'s runs that are due, and say whether all went well.

    `build` gets `args` with the workdir and the settings of the run that it is for.
    """
    all_well, only, resumed = True, getattr(args, "id", None), 0
    for approvals in [holder_of(only, args.workdir)] if only else find_approvals(args.workdir):
        for request in approvals.open_requests():
            is_ours = Path(request.terms.script or "").name == Path(script).name
            if is_ours and request.is_due and only in (None, request.id):
                all_well &= _resume(approvals, request.id, args, build)
                resumed += 1
    if not resumed and args.command == "resume":
        print("No run is ready to resume.")
    return all_well


def _resume(approvals: Approvals, request_id: str, args: argparse.Namespace, build: Build) -> bool:
    stop_if_damaged(approvals.workdir / LOG)
    try:
        result = approvals.resume(request_id, partial(_rebuild, build, args, approvals.workdir))
    except KettleError as error:  # one run's trouble must not hold up the others
        notice(f"{request_id} did not resume. {error}")
        return False
    if result is None:
        print(f"Another process has resumed {request_id}.")
        return True
    print_result(result)
    if result.paused:
        print_waiting(approvals)
    return result.status in ("done", "waiting")


def _rebuild(build: Build, args: argparse.Namespace, workdir: Path, settings: Any) -> Agent:
    again = argparse.Namespace(**{**vars(args), **(settings or {}), "workdir": workdir})
    again.data = Path(again.data)
    return build(again)


def print_waiting(approvals: Approvals) -> None:
    if waiting := sum(not request.is_due for request in approvals.open_requests()):
        command = command_line("-m", "kettle", "approvals", "--workdir", approvals.workdir)
        print(f"{count(waiting, 'request')} waiting. Next: {command}")


def find_approvals(workdir: Path | None) -> list[Approvals]:
    """Those of `workdir`, or else all that are in the usual places below the current folder."""
    if workdir and not workdir.is_dir():
        raise InputError(f"{workdir}: no such folder. Give the workdir that the agent used.")
    patterns = [FILE] if workdir else [place + FILE for place in USUAL_PLACES]
    files = {file for pattern in patterns for file in (workdir or Path.cwd()).glob(pattern)}
    return [Approvals(file.parent) for file in sorted(files)]


def holder_of(request_id: str, workdir: Path | None) -> Approvals:
    """Never a guess: the same call may wait in a practice folder and in a real one."""
    holders = [approvals for approvals in find_approvals(workdir) if approvals.get(request_id)]
    if not holders:
        where = short_path(workdir) if workdir else "runs/"
        raise InputError(
            f'No request {request_id} in {where}. "python3 -m kettle approvals" lists them.'
        )
    if len(holders) > 1:
        folders = " and ".join(short_path(approvals.workdir) for approvals in holders)
        raise InputError(f"There is a request {request_id} in {folders}. Choose with --workdir.")
    return holders[0]


def command_line(*words: str | Path) -> str:
    """A Python command to copy, quoted for this system's shell."""
    texts = [short_path(word) if isinstance(word, Path) else word for word in words]
    if os.name == "nt":
        return visible(subprocess.list2cmdline(["py", *texts]))
    return visible(shlex.join(["python3", *texts]))
