"""Go back to a lesson's untouched starter, after saving a backup of your work."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...cli.screen import next_step
from ...errors import InputError
from ..backups import replace_files
from ..keeping import keep_work
from ..lessons import add_lesson_argument, find_lesson
from ..progress import Progress
from ..starters import fresh_starter

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)
    parser.add_argument("file", nargs="?", help="one file, such as loop.py (default: all)")


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    fresh = fresh_starter(lesson)
    if args.file:
        name = args.file if args.file in fresh else Path(args.file).name
        if name not in fresh:
            raise InputError(f"The starter has no file {args.file}. It has {', '.join(fresh)}.")
        fresh = {name: fresh[name]}
    changed = replace_files(lesson, lesson.starter, fresh)
    keep_work(lesson)  # or a later download would seem to have replaced what was just given up
    print(f"Restored {', '.join(changed)}." if changed else "Nothing to restore: it is unchanged.")
    progress = Progress(lesson.kit)
    undone = {todo.number for todo in lesson.todos if todo.file in fresh}
    progress.update(lesson, passed=[n for n in progress.of(lesson)["passed"] if n not in undone])
    print(next_step(f"check {lesson.number}"))
    return 0
