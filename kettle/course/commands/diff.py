"""Show your code beside the solution."""

from __future__ import annotations

import argparse
import shutil
import textwrap
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from ...cli.screen import paint
from ...lab.loader import missing
from ...parts.text import visible
from ..lessons import Exercise, Lesson, add_lesson_argument, find_lesson
from ..starters import find_span

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)
    parser.add_argument("todo", type=int, nargs="?", help="default: every TODO")


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    lesson.require("solution")
    for todo in lesson.todos if args.todo is None else [lesson.todo(args.todo)]:
        print(paint(f"TODO {todo.number}: {todo.title} ({todo.file})", "bold"))
        _print_beside(*_both_versions(lesson, todo))
    return 0


def _lines(path: Path) -> list[str]:
    if not path.exists():
        raise missing(path)
    return path.read_text(encoding="utf-8-sig", errors="replace").expandtabs(4).splitlines()


def _both_versions(lesson: Lesson, todo: Exercise) -> tuple[list[str], list[str]]:
    """Only this TODO's lines, so that the other answers are not given away."""
    mine, theirs = _lines(lesson.starter / todo.file), _lines(lesson.solution / todo.file)
    if todo.blank:
        return mine, theirs
    span = find_span(theirs, todo)
    # The learner's part lies between the last shared line above the answer and the first below.
    shared = SequenceMatcher(None, mine, theirs, autojunk=False).get_matching_blocks()
    pairs = [(a + n, b + n) for a, b, size in shared for n in range(size) if theirs[b + n].strip()]
    start = max((a + 1 for a, b in pairs if b < span.begin), default=0)
    end = min((a for a, b in pairs if b > span.end), default=len(mine))
    return _dedent(mine[start:end]), _dedent(theirs[span.begin + 1 : span.end])


def _dedent(lines: list[str]) -> list[str]:
    return textwrap.dedent("\n".join(lines)).strip("\n").splitlines()


def _print_beside(mine: list[str], theirs: list[str]) -> None:
    columns = shutil.get_terminal_size((120, 24)).columns
    left_width = max(10, min(max(map(len, mine), default=0), (columns - 3) // 2))
    right_width = max(20, columns - 3 - left_width)
    print(paint(f"{'yours':<{left_width}} | solution", "dim"))
    for _, a, a_end, b, b_end in SequenceMatcher(None, mine, theirs).get_opcodes():
        for left, right in zip_longest(mine[a:a_end], theirs[b:b_end], fillvalue=""):
            folded = zip_longest(_fold(left, left_width), _fold(right, right_width), fillvalue="")
            for one, other in folded:
                print(f"{one:<{left_width}} | {other if left == right else paint(other, 'green')}")
    print()


def _fold(line: str, width: int) -> list[str]:
    return textwrap.wrap(visible(line), width, subsequent_indent="    ") or [""]
