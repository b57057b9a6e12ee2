"""Write your own copy of the kit, or bring one up to date. Your edits are never overwritten."""

from __future__ import annotations

import argparse
from hashlib import sha256
from pathlib import Path

from ...errors import InputError
from ...parts.text import count
from ..downloads import MANIFEST, TOP, kit_files, shipped_hashes
from ..lessons import PACKAGE, PACKAGED_KIT, all_lessons
from ..picking import write_files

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
    files = kit_files(lessons)
    shipped = shipped_hashes(folder)
    on_disk = {name: (folder / name).read_bytes() for name in files if (folder / name).exists()}
    differing = [name for name in files if on_disk.get(name) != files[name]]
    edited = [
        name
        for name in differing
        if name in on_disk
        and name != MANIFEST
        and sha256(on_disk[name]).hexdigest() != shipped.get(name)
    ]
    write_files({name: files[name] for name in differing if name not in edited}, folder)
    for name in edited:
        print(f"Kept your {name}")
    print(f"Wrote {count(len(differing) - len(edited), 'file')} to {folder}")
    print(f'Next: cd "{folder}", then python3 -m kettle')
    return 0
