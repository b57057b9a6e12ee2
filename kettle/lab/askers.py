"""Which program a waiting request belongs to, and where its data is now.

A person approves one program's call. Another program may have a tool of the same name that does
something else, so only the one that asked may resume. Folders get renamed and copied while a
request waits, so the stored paths alone cannot say which one that is.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..parts.approvals import Approvals, Request
from ..parts.programs import fingerprint, moved_along
from .places import PACKAGE, home_of, is_lesson

LESSON_STEPS = 4  # modules, the lesson, starter or solution, and the script


def asker_of(approvals: Approvals, request: Request) -> Path | None:
    """The script that made the request, in the place where it is now.

    None if it named none, or if nobody can tell whether the original or a changed copy is meant.
    """
    if request.terms.script is None:
        return None
    asked_from = Path(request.terms.script)
    was_at = Path(json.loads(request.made_in)[0])
    moved = moved_along(asked_from, was_at, approvals.path.resolve())
    is_gone = not asked_from.is_file()
    if moved and moved.is_file():
        is_the_same = moved == asked_from or is_gone or _is_a_copy(moved, request)
        return moved if is_the_same else None
    if is_gone:  # the program was moved, and its workdir is somewhere else
        beside_kettle = PACKAGE.parent / asked_from.name
        in_this_kit = PACKAGE.parent.joinpath(*asked_from.parts[-LESSON_STEPS:])
        if in_this_kit.is_file() and is_lesson(home_of(in_this_kit)):
            return in_this_kit
        if beside_kettle.is_file() and request.code == fingerprint(beside_kettle):
            return beside_kettle
    return asked_from


def _is_a_copy(script: Path, request: Request) -> bool:
    """A lesson is known by its place in the kit, and any other program by its main script."""
    if request.code is None or is_lesson(home_of(script)):
        return True
    return request.code.split()[0] == fingerprint(script).split()[0]


def was_asked_by(script: Path, approvals: Approvals, request: Request) -> bool:
    """Whether `script` is the program that made the request."""
    asker = asker_of(approvals, request)
    if asker is None:
        return False
    if asker.is_file():
        return os.path.samefile(asker, script)
    return request.code == fingerprint(script)


def is_part_of_this_kit(script: Path) -> bool:
    """Whether a script is a lesson or project that came with the kettle which is running now."""
    home = home_of(script)
    return script.is_file() and _top_of(home) == PACKAGE.parent


def data_now(data: Path, request: Request, script: Path) -> Path:
    """The request's data folder. If it lay in the kit or the project, it has moved with them."""
    asked_from, home = Path(request.terms.script or script), home_of(script)
    depth = len(script.relative_to(_top_of(home)).parts)
    old_top = asked_from.parents[min(depth, len(asked_from.parents)) - 1]
    if data.is_relative_to(old_top):
        return _top_of(home) / data.relative_to(old_top)
    if script != asked_from and not data.exists():  # perhaps a folder that held both was renamed
        return moved_along(data, asked_from, script) or data
    return data


def _top_of(home: Path) -> Path:
    return home.parents[1] if is_lesson(home) else home
