"""A lesson's answers on file: plausible wrong ones and differently written right ones."""

from __future__ import annotations

import json
import re
import textwrap
from typing import NamedTuple

from ..errors import InputError
from .lessons import Exercise, Lesson
from .starters import find_span

FILE = "answers.txt"
HEADING = re.compile(r"TODO (\d+) (wrong|right): (.+)\n(?:says: (.+)\n)?(breaks a rule\n)?")
CHANGE = re.compile(r"^replace: (.+)\nwith: ?(.*)$", re.MULTILINE)


class Answer(NamedTuple):
    todo: int
    is_right: bool
    name: str
    says: str  # words that the failure's message must hold
    breaks_a_rule: bool  # it lets something happen that must never happen
    code: str


def read_answers(lesson: Lesson) -> list[Answer]:
    lesson.require("solution")
    text = (lesson.folder / FILE).read_text(encoding="utf-8")
    answers = []
    for section in re.split(r"^=== ", text, flags=re.MULTILINE)[1:]:
        found = HEADING.match(section)
        if not found or (found[2] == "wrong" and not found[4]):
            wanted = '"TODO n wrong: name" and a "says:" line, or "TODO n right: name"'
            raise InputError(f"{lesson.folder / FILE}: {section[:60]!r} should begin {wanted}")
        number, is_right, code = int(found[1]), found[2] == "right", section[found.end() :]
        if code.startswith("replace: "):
            code = _changed(lesson, lesson.todo(number), CHANGE.findall(code))
        answers.append(
            Answer(number, is_right, found[3], found[4] or "", bool(found[5]), code.strip("\n"))
        )
    return answers


def _changed(lesson: Lesson, todo: Exercise, changes: list[tuple[str, str]]) -> str:
    """A long answer is given as the solution with a few changes. In those, \\n is a line break."""
    code = solution_of(lesson, todo)
    for change in changes:
        old, new = (text.replace("\\n", "\n") for text in change)
        if old not in code:
            raise InputError(f"{lesson.folder / FILE}: TODO {todo.number}'s solution lacks {old!r}")
        code = code.replace(old, new, 1)
    return code


def solution_of(lesson: Lesson, todo: Exercise) -> str:
    """The part of the solution that the learner writes for one TODO."""
    text = (lesson.require("solution") / todo.file).read_text(encoding="utf-8")
    if todo.blank:
        value = json.loads(text)
        for key in todo.blank:
            value = value[key]
        return json.dumps(value, indent=2)
    lines = text.split("\n")
    span = find_span(lines, todo)
    return textwrap.dedent("\n".join(lines[span.begin + 1 : span.end]))
