"""Build the downloads: a zip for each lesson, one for the course, and their checksums."""

from __future__ import annotations

import argparse
from hashlib import sha256
from pathlib import Path

from ...cli.picking import write_files
from ...lab.console import notice, short_path
from ..downloads import TOP, kit_files, pack_files, zip_bytes
from ..lessons import PACKAGED_KIT, add_lesson_argument, all_lessons, find_kit, find_lesson

AUDIENCE = "Teaching"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser, optional=True)
    parser.add_argument("--no-solutions", action="store_true", help="for graded work")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: kits")


def run(args: argparse.Namespace) -> int:
    kit = find_kit(packaged=True)
    out: Path = args.out or (Path.cwd() if kit == PACKAGED_KIT else kit) / "kits"
    lessons = [find_lesson(args.lesson, kit)] if args.lesson else all_lessons(kit)
    bundles = {lesson.name: [lesson] for lesson in lessons}
    if not args.lesson:
        bundles[TOP] = lessons
    zips = {
        f"{name}.zip": zip_bytes(kit_files(bundle, not args.no_solutions), TOP)
        for name, bundle in bundles.items()
    }
    for lesson in lessons:
        if pack := lesson.settings.get("pack"):
            zips[f"{pack['name']}.zip"] = zip_bytes(pack_files(lesson), pack["name"])
    write_files(zips, out)
    sums = [f"{sha256(z.read_bytes()).hexdigest()}  {z.name}\n" for z in sorted(out.glob("*.zip"))]
    (out / "SHA256SUMS").write_bytes("".join(sums).encode())
    for name in (*zips, "SHA256SUMS"):
        print(short_path(out / name))
    if args.no_solutions and not args.lesson:
        for lesson in (lesson for lesson in lessons if lesson.needs):
            notice(f"{lesson.name} builds on other solutions: it works only from its own zip.")
    return 0
