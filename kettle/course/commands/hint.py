"""Get the next hint, from a nudge to nearly the answer."""

from __future__ import annotations

import argparse
import textwrap

from ...cli.screen import next_step, paint
from ..checking import check_lesson
from ..lessons import Exercise, Lesson, add_lesson_argument, find_lesson
from ..progress import Progress

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)
    parser.add_argument("todo", type=int, nargs="?", help="default: your first unfinished TODO")


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    todo = _first_unfinished(lesson) if args.todo is None else lesson.todo(args.todo)
    if todo is None:
        print(f"Every TODO passes.\n{next_step(f'quiz {lesson.number}')}")
        return 0
    progress = Progress(lesson.kit)
    seen = progress.of(lesson)["hints"]
    shown = min(seen.get(str(todo.number), 0) + 1, len(todo.hints))
    progress.update(lesson, hints={**seen, str(todo.number): shown})
    print(paint(f"TODO {todo.number}: {todo.title}", "bold"))
    for number, hint in enumerate(todo.hints[:shown], 1):
        text = f"\nHint {number} of {len(todo.hints)}:\n{textwrap.indent(_wrapped(hint), '  ')}"
        print(text if number == shown else paint(text, "dim"))
    if shown < len(todo.hints):
        print("\nRun this again for the next hint.")
    elif lesson.solution.is_dir():
        print(f"\nStill stuck? python3 -m kettle diff {lesson.number} {todo.number}")
    else:
        print("\nThe last hint and the solution were left out of this download.")
    return 0


def _wrapped(hint: str) -> str:
    """A hint of several lines is code, and keeps its shape."""
    return hint if "\n" in hint else textwrap.fill(hint, 76, break_on_hyphens=False)


def _first_unfinished(lesson: Lesson) -> Exercise | None:
    report = check_lesson(lesson)
    first = report.first_unfinished
    return None if first is None or first is report.runtime else lesson.todo(first.number)
