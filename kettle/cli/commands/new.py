"""Start an agent of your own: a small working project, in a new folder."""

from __future__ import annotations

import argparse
import os
import re
import shutil
from pathlib import Path

from ...errors import InputError
from ...lab.console import short_path
from ...lab.places import PACKAGE
from ..picking import pick, write_files
from ..projects import project_files

AUDIENCE = "Running agents"
# A folder named kettle would hide the real one, and the other two are the names of a lesson's code.
TAKEN = ("kettle", "starter", "solution")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="NAME", help="such as my-agent, or a path")


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if os.path.lexists(folder):
        raise InputError(f"{folder} already exists, and nothing is overwritten. Give a new name.")
    check_name(folder)
    # With its own copy of kettle it runs wherever it is moved, and with nothing installed.
    files = project_files(folder.name)
    for name, content in pick(PACKAGE, "kettle/").items():
        if not name.startswith("kettle/course/"):
            files[name] = content
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}") from None
    try:
        write_files(files, folder)
    except BaseException:  # half a project would block the name
        shutil.rmtree(folder, ignore_errors=True)
        raise
    print(f"Wrote {short_path(folder)}. Its README.md has the commands, and what to change first.")
    print(f'Next: cd "{short_path(folder)}", then python3 -m unittest')
    return 0


def check_name(folder: Path) -> None:
    """The name goes into Python source, so it may hold nothing that means something there."""
    if not re.fullmatch(r"\w(?:[\w .-]{0,62}\w)?", folder.name):
        wanted = "up to 64 letters, digits and hyphens, as in my-agent"
        raise InputError(f"{folder.name!r} will not do as a name: use {wanted}.")
    if folder.name.lower() in TAKEN:
        raise InputError(f"The kit uses the name {folder.name} itself. Give another.")
    if folder.resolve().is_relative_to(PACKAGE):
        raise InputError(f"{folder} is inside kettle's own code. Give a folder outside it.")
