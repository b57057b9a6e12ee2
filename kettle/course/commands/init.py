"""Write your own copy of the kit, or bring one up to date. Your edits are never overwritten."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...errors import InputError
from ...lab.places import PACKAGE
from ...parts.text import count
from ..downloads import TOP, kit_files
from ..lessons import PACKAGED_KIT, all_lessons
from ..upgrading import upgrade

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=Path(TOP), metavar="DIR")


def run(args: argparse.Namespace) -> int:
    folder: Path = args.folder
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the kit.")
    # The lessons that came with this kettle, not those around us: they may be the old ones.
    lessons = all_lessons(PACKAGED_KIT if PACKAGED_KIT.is_dir() else PACKAGE.parent)
    if not lessons:
        raise InputError("This copy of kettle came without lessons.")
    changes = upgrade(folder, kit_files(lessons))
    for name in changes.kept:
        print(f"Kept your {name}")
    if any(name.startswith("kettle/") and name.endswith(".py") for name in changes.kept):
        print(
            "A file that you edited in kettle/ may not fit the rest of this release. If a command "
            "fails, move that file somewhere else and run init again."
        )
    print(f"Wrote {count(len(changes.written), 'file')} to {folder}")
    if changes.removed:
        print(f"Removed {count(len(changes.removed), 'file')} that the kit no longer uses")
    print(f'Next: cd "{folder}", then python3 -m kettle')
    return 0
