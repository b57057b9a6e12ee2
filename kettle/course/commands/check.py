"""Test your work on a lesson, TODO by TODO."""

from __future__ import annotations

import argparse
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from ...cli.screen import is_fancy, next_step, paint
from ...errors import InputError
from ...lab.console import short_path
from ...lab.loader import load
from ...parts.text import visible
from ..checking import Finding, Report, check_lesson
from ..keeping import keep_work, offer_work_back, was_unzipped
from ..lessons import Lesson, add_lesson_argument, find_kit, find_lesson
from ..progress import Progress

AUDIENCE = "Learning"
COLOURS = {"passed": "green", "failed": "red", "to do": "yellow", "waiting": "dim"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser, optional=True)
    parser.add_argument("--target", choices=("starter", "solution"), default="starter")
    parser.add_argument("--watch", action="store_true", help="check again whenever you save")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--outputs", type=Path, metavar="DIR", help="judge output files, not code")


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson) if args.lesson else Progress(find_kit()).current_lesson()
    if args.outputs:
        return _judge_outputs(lesson, args.outputs, args.json)
    if args.watch:
        return _watch(lesson, args)
    return 0 if _check(lesson, args).passed else 1


def _check(lesson: Lesson, args: argparse.Namespace) -> Report:
    if args.target == "starter" and lesson.starter.is_dir():
        keep_work(lesson)
    report = check_lesson(lesson, args.target)
    if args.watch and is_fancy():
        print("\x1b[2J\x1b[H", end="")
        offer_work_back(lesson.kit)  # again, since the screen has just been cleared
    print(
        _as_json(lesson, args.target, report)
        if args.json
        else _as_text(lesson, args.target, report)
    )
    if args.target == "starter":
        Progress(lesson.kit).update(lesson, passed=[f.number for f in report.todos if f.passed])
    return report


def _watch(lesson: Lesson, args: argparse.Namespace) -> int:
    folder = lesson.require(args.target)
    while True:
        seen = _saved_times(folder)  # before the check, so that a save during it is not missed
        if _check(lesson, args).passed:
            return 0
        if not args.json:
            print(paint("\nWatching: save a file to check again. Ctrl-C stops.", "dim"))
        while _saved_times(folder) == seen:
            time.sleep(0.2)
        if args.target == "starter" and was_unzipped(lesson):
            time.sleep(1)  # the rest of the download is still being written
            offer_work_back(lesson.kit)


def _saved_times(folder: Path) -> dict[str, int]:
    times = {}
    for path in folder.glob("[!._]*"):
        with suppress(FileNotFoundError):  # an editor may be replacing it just now
            times[path.name] = path.stat().st_mtime_ns
    return times


def _as_json(lesson: Lesson, target: str, report: Report) -> str:
    todos = [
        {**f._asdict(), "state": f.state, "title": lesson.todo(f.number).title}
        for f in report.todos
    ]
    whole = {"lesson": lesson.name, "target": target, "passed": report.passed}
    return json.dumps({**whole, "todos": todos, "runtime": report.runtime._asdict()})


def _as_text(lesson: Lesson, target: str, report: Report) -> str:
    lines = [paint(f"{lesson.number} {lesson.title} ({target})", "bold")]
    for finding in report.todos:
        state = paint(f"{finding.state:<8}", COLOURS[finding.state])
        blockers = " and ".join(map(str, finding.waits_for))
        waits = f" (after TODO {blockers})" if blockers else ""
        lines.append(f"  {state} TODO {finding.number}  {lesson.todo(finding.number).title}{waits}")
    first = report.first_unfinished
    if first is None:
        lines += ["", paint(f"All {len(report.todos)} TODOs pass.", "green")]
        if target == "starter":
            lines.append(next_step(f"quiz {lesson.number}", "after the rest of the lesson's text"))
    elif first is report.runtime:
        lines += ["", f"Your TODOs pass, but the lesson's own test {first.test} fails:"]
        lines += _details(first)
    else:
        place = f"{short_path(lesson.folder / target / first.file)}:{first.line}"
        lines += ["", f"TODO {first.number}: {paint(place, 'bold')}", *_details(first), ""]
        lines.append(f"Stuck? {paint(f'python3 -m kettle hint {lesson.number}', 'cyan')}")
    return "\n".join(lines)


def _details(finding: Finding) -> list[str]:
    lines = finding.message.replace(f"{Path.cwd()}{os.sep}", "").splitlines()
    lines += finding.printed()
    return [f"  {visible(line)}" for line in lines]


def _judge_outputs(lesson: Lesson, folder: Path, as_json: bool) -> int:
    """A lesson's outputs.py has `judge(folder)`, which gives (passed, what was looked for)."""
    if not (lesson.folder / "outputs.py").exists():
        raise InputError(f"Lesson {lesson.number} has no output files to judge. Drop --outputs.")
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give the one that holds the output files.")
    marks: list[tuple[bool, str]] = load(lesson.folder, "outputs").judge(folder)
    passed = all(ok for ok, _ in marks)
    if as_json:
        print(
            json.dumps({"passed": passed, "marks": [{"passed": ok, "mark": m} for ok, m in marks]})
        )
    else:
        for ok, mark in marks:
            print(
                f"  {paint('passed', 'green') if ok else paint('failed', 'red')}  {visible(mark)}"
            )
    return 0 if passed else 1
