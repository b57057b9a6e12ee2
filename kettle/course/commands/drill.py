"""Play a wholly fooled model against an agent's guards."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...cli.commands.drill import add_search_arguments, drill_folder
from ...errors import InputError
from ..lessons import Lesson, find_lesson

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a lesson, or the folder of a project with a drill.py (default: this folder)"
    parser.add_argument("lesson", metavar="NN", nargs="?", default=".", help=about)
    parser.add_argument("--target", choices=("starter", "solution"), default="starter")
    add_search_arguments(parser)


def run(args: argparse.Namespace) -> int:
    folder = Path(args.lesson)
    if not folder.is_dir() or (folder / "lesson.json").exists():
        folder = with_a_drill(find_lesson(folder.resolve().name)).require(args.target)
    return drill_folder(folder, args)


def with_a_drill(lesson: Lesson) -> Lesson:
    if (lesson.folder / "drill.py").exists():
        return lesson
    if lesson.number == "00":
        raise InputError(
            "Lesson 00 builds no agent, so it has nothing to drill. Lesson 01 has the first drill."
        )
    others = " or ".join(f'"python3 -m kettle drill {name[:2]}"' for name in lesson.needs)
    advice = f"For the agents that it uses, run {others}." if others else "It needs a drill.py."
    raise InputError(f"Lesson {lesson.number} has no rules of its own to drill. {advice}")
