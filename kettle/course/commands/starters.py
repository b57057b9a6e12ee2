"""For authors: cut each starter/ afresh from its solution/."""

from __future__ import annotations

import argparse

from ...cli.picking import pick
from ...lab.console import short_path
from ..backups import replace_files
from ..lessons import add_lesson_argument, all_lessons, find_kit, find_lesson
from ..starters import fresh_starter

AUDIENCE = "Teaching"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser, optional=True)
    parser.add_argument("--check", action="store_true", help="only list the files that differ")


def run(args: argparse.Namespace) -> int:
    kit = find_kit()
    stale = []
    for lesson in [find_lesson(args.lesson)] if args.lesson else all_lessons(kit):
        fresh = fresh_starter(lesson)
        if not args.check:
            replace_files(lesson, lesson.starter, fresh)
        now = pick(lesson.starter)
        stale += [lesson.starter / n for n in sorted({*fresh, *now}) if fresh.get(n) != now.get(n)]
    for path in stale:
        print(f"{short_path(path)} does not match the solution")
    return 1 if stale else 0
