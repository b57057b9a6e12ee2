"""Play a wholly fooled model against an agent's guards."""

from __future__ import annotations

import argparse
from pathlib import Path

from ...errors import InputError
from ...lab.console import short_path
from ...lab.drills import load_drill
from ...parts.drill import describe
from ..lessons import Lesson, find_lesson

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = "a lesson, or the folder of a project with a drill.py (default: this folder)"
    parser.add_argument("lesson", metavar="NN", nargs="?", default=".", help=about)
    parser.add_argument("--target", choices=("starter", "solution"), default="starter")
    parser.add_argument("--seed", type=int, default=0, help="another seed searches elsewhere")
    parser.add_argument("--trials", type=int, help="more trials search further")


def with_a_drill(lesson: Lesson) -> Lesson:
    if (lesson.folder / "drill.py").exists():
        return lesson
    others = " or ".join(f'"python3 -m kettle drill {name[:2]}"' for name in lesson.needs)
    advice = f"For the agents that it uses, run {others}." if others else "It needs a drill.py."
    raise InputError(f"Lesson {lesson.number} has no rules of its own to drill. {advice}")


def run(args: argparse.Namespace) -> int:
    folder = Path(args.lesson)
    if not folder.is_dir() or (folder / "lesson.json").exists():
        folder = with_a_drill(find_lesson(folder.resolve().name)).require(args.target)
    report = load_drill(folder).run(args.seed, args.trials)
    imports = ["from kettle.lab.drills import load_drill"]
    print(describe(report, f"load_drill({short_path(folder)!a})", imports))
    return 1 if report.breaches else 0
