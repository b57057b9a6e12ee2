"""Pack your work on a lesson into one zip to hand in."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...cli.picking import write_files
from ...cli.screen import next_step
from ...errors import InputError
from ...lab.console import notice, short_path
from ...parts.text import visible
from ..downloads import zip_bytes
from ..grading.grader import open_grader
from ..grading.submissions import one_submission
from ..lessons import add_lesson_argument, find_lesson

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: runs/submission-NN.zip")


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    out: Path = args.out or lesson.kit / "runs" / f"submission-{lesson.number}.zip"
    if out.suffix.lower() != ".zip":
        raise InputError(f"--out {out}: give a file name that ends in .zip, such as your-name.zip.")
    # Picked and tested as your instructor's command will, so that there are no surprises.
    with open_grader(lesson) as grader:
        work = grader.work_in(one_submission(lesson.require("starter")))
        if work.problem:
            raise InputError(f"{lesson.starter}: {' '.join(work.notes)}")
        unfinished = [f"TODO {f.number}" for f in grader.test(work.files) if not f.passed]
    write_files({out.name: zip_bytes(work.files, "starter")}, out.parent)
    for note in work.notes:
        notice(note)
    print(f"Packed {visible(', '.join(sorted(work.files)))}.")
    print(f"{len(lesson.todos) - len(unfinished)} of {len(lesson.todos)} TODOs pass.")
    print(f"Hand in {short_path(out)}")
    if unfinished:
        print(next_step(f"check {lesson.number}", f"to finish {', '.join(unfinished)} first"))
    return 0
