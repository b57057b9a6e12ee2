"""Restore a lesson's starter, after saving a backup of your work."""

from __future__ import annotations

import argparse
import tempfile
import time
from pathlib import Path

from ...cli.picking import Files, write_files
from ...cli.screen import next_step
from ...errors import InputError
from ...lab.console import short_path
from ..lessons import Lesson, add_lesson_argument, find_lesson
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
    changed = restore(lesson, fresh)
    print(f"Restored {', '.join(changed)}." if changed else "Nothing to restore: it is unchanged.")
    progress = Progress(lesson.kit)
    undone = {todo.number for todo in lesson.todos if todo.file in fresh}
    progress.update(lesson, passed=[n for n in progress.of(lesson)["passed"] if n not in undone])
    print(next_step(f"check {lesson.number}"))
    return 0


def restore(lesson: Lesson, fresh: Files) -> Files:
    """Write these starter files, backing up what they replace. Returns those that changed."""
    paths = {name: lesson.starter / name for name in fresh}
    now = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
    changed = {name: content for name, content in fresh.items() if now.get(name) != content}
    if edited := {name: now[name] for name in changed if name in now}:
        print(f"Your version is saved in {short_path(_back_up(lesson, edited))}")
    write_files(changed, lesson.starter)
    return changed


def _back_up(lesson: Lesson, files: Files) -> Path:
    backups = lesson.kit / "runs" / "backups"
    backups.mkdir(parents=True, exist_ok=True)
    name = f"{lesson.number}-{time.strftime('%Y-%m-%d-%H%M%S')}-"
    folder = Path(tempfile.mkdtemp(prefix=name, dir=backups))  # never an earlier backup's folder
    write_files(files, folder)
    return folder
