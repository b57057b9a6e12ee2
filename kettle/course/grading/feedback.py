"""What a student is told."""

from __future__ import annotations

import textwrap

from ...parts.text import PROSE, visible
from ..checking import Finding
from ..lessons import Lesson
from .grader import Grade


def feedback(grade: Grade, lesson: Lesson) -> str:
    lines = [f"{lesson.number} {lesson.title}"]
    lines += [f"{grade.student}: {grade.score} of {len(grade.todos)}", ""]
    if grade.notes:
        lines += [*notes(grade), ""]
    for finding in grade.todos:
        state = "passed" if finding.passed else "no mark"
        lines.append(f"{state:<8} TODO {finding.number}  {lesson.todo(finding.number).title}")
        if why := reason(finding):
            lines += [textwrap.indent(why, " " * 9), ""]
    if grade.score < len(grade.todos):
        lines += [""] * bool(lines[-1]) + [advice(lesson)]
    return "\n".join(lines) + "\n"


def notes(grade: Grade) -> list[str]:
    return [visible(note, PROSE) for note in grade.notes]


def advice(lesson: Lesson) -> str:
    return f'"python3 -m kettle check {lesson.number}" tests your work on your own computer.'


def reason(finding: Finding) -> str:
    """Why a TODO got no mark. It is empty for a pass, and where nothing could be tested."""
    if finding.waits_for:
        return f"It cannot be tested until TODO {', '.join(map(str, finding.waits_for))} passes."
    if finding.passed:
        return ""
    lines = [f"{finding.file}, line {finding.line}"] if finding.file else []
    if finding.test and finding.cause != "not written":
        lines.append(f"Test: {finding.test.removeprefix('test_').replace('_', ' ')}")
    lines += finding.message.splitlines()
    lines += finding.printed()
    return "\n".join(visible(line, PROSE) for line in lines)
