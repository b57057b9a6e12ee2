"""Bring back your work after a download was unzipped over it."""

from __future__ import annotations

import argparse
import shutil

from ...cli.picking import pick_with_secrets
from ...cli.screen import next_step
from ...lab.console import short_path
from ...parts.text import visible
from ..backups import back_up, replace_files
from ..keeping import keep_work, replaced_work
from ..lessons import add_lesson_argument, find_lesson

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)
    about = "keep your files as they are now, and move the copy to runs/backups"
    parser.add_argument("--decline", action="store_true", help=about)


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    waiting = replaced_work(lesson)
    if not waiting:
        print(f"No checked work on lesson {lesson.number} is waiting to be brought back.")
        print('What "reset" replaces is saved in runs/backups.')
        return 1
    files = pick_with_secrets(waiting[0])
    if args.decline:
        print(f"Your files are unchanged. The copy is now in {short_path(back_up(lesson, files))}")
    else:
        changed = visible(", ".join(replace_files(lesson, lesson.folder, files)))
        print(f"Brought back {changed}." if changed else "Your files already match the copy.")
        keep_work(lesson)  # so that it is safe from the next download too
    shutil.rmtree(waiting[0])
    if len(waiting) > 1:
        print("An earlier download replaced other work. Run this again to get that, or decline it.")
    print(next_step(f"check {lesson.number}"))
    return 0
