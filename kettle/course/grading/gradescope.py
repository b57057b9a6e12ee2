"""The autograder for Gradescope: the files of its zip, and what it runs there."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ...cli.picking import Files, pick
from ...cli.templates import render
from ...lab.places import PACKAGE
from ..downloads import grading_files
from ..lessons import Lesson, find_lesson
from ..publishing import cleared, refuse_keys
from .feedback import advice, notes, reason
from .grader import Grade, open_grader
from .submissions import one_submission

PRIVATE = "private-tests"  # in the lesson's folder, where the runner refuses to open them


def autograder_files(
    lesson: Lesson, seed: int | None, extra_tests: Path | None, with_my_data: bool
) -> Files:
    """Without the solution: a submission runs on the machine that holds these files."""
    kit = {**pick(PACKAGE, "kettle/"), **grading_files(lesson)}
    private = pick(extra_tests, f"modules/{lesson.name}/{PRIVATE}/") if extra_tests else {}
    refuse_keys(private)  # the instructor named this folder, so its data is meant to go
    return {
        **render(PACKAGE / "course/templates/gradescope", number=lesson.number, seed=str(seed)),
        **cleared(kit, lesson.kit, with_my_data),
        **private,
    }


def run_autograder(root: Path, number: str, seed: int | None) -> None:
    lesson = find_lesson(number, root / "source")
    private = lesson.folder / PRIVATE
    with open_grader(lesson, seed, private if private.is_dir() else None) as grader:
        grade = grader.grade(one_submission(root / "submission"))
    (root / "results").mkdir(exist_ok=True)
    (root / "results" / "results.json").write_bytes(json.dumps(results(grade, lesson)).encode())


def results(grade: Grade, lesson: Lesson) -> dict[str, Any]:
    tests = [
        {
            "name": f"TODO {finding.number}: {lesson.todo(finding.number).title}",
            "score": int(finding.passed),
            "max_score": 1,
            "status": "passed" if finding.passed else "failed",
            "output": reason(finding),
            "output_format": "text",  # and so never HTML
        }
        for finding in grade.todos
    ]
    output = "\n".join([*notes(grade), advice(lesson)])
    shown = {"output_format": "text", "visibility": "visible", "stdout_visibility": "hidden"}
    return {"score": grade.score, "output": output, **shown, "tests": tests}
