"""Writes grades.csv, a feedback file for each student, and report.html."""

from __future__ import annotations

import csv
import io
import os
import re
import unicodedata
from pathlib import Path

from ...cli.picking import write_files
from ..lessons import Lesson
from .feedback import feedback
from .grader import Grade
from .report import report
from .submissions import unused

FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")  # also in their full-width forms
NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)


def write_gradebook(grades: list[Grade], lesson: Lesson, setting: str, out: Path) -> None:
    """`setting` says on what data and tests the class was graded."""
    files = {"grades.csv": grades_csv(grades, lesson)}
    files["report.html"] = report(grades, lesson, setting)
    for name, grade in zip(_file_names(grades), grades):
        files[f"feedback/{os.fsdecode(name.encode())}.txt"] = feedback(grade, lesson)
    write_files({name: text.encode() for name, text in files.items()}, out)


def grades_csv(grades: list[Grade], lesson: Lesson) -> str:
    numbers = sorted(todo.number for todo in lesson.todos)
    table = io.StringIO()
    header = ["student", "score", "max_score", "status", *(f"todo_{n}" for n in numbers)]
    plain = csv.writer(table, lineterminator="\n")
    quoted = csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(header)
    for grade in grades:
        # A spreadsheet runs a cell that begins like a formula, and may start a cell after a ";".
        student = "'" * bool(FORMULA.match(grade.student)) + grade.student
        marks = [int(finding.passed) for finding in sorted(grade.todos, key=lambda f: f.number)]
        row = [student, grade.score, len(numbers), grade.status, *marks]
        (quoted if ";" in student else plain).writerow(row)
    return table.getvalue()


def _file_names(grades: list[Grade]) -> list[str]:
    """Names that stay apart on Windows and macOS too, where "Ann" and "ann" are one file."""
    names: dict[str, str] = {}
    for grade in grades:
        safe = NOT_IN_A_FILE_NAME.sub("_", grade.student).encode()[:200].decode(errors="ignore")
        name = unused(safe, lambda name: _folded(name) in names)
        names[_folded(name)] = name
    return list(names.values())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
