"""A lesson's answers on file: plausible wrong ones and differently written right ones."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..errors import InputError
from .lessons import Lesson

FILE = "answers.txt"
HEADING = re.compile(r"TODO (\d+) (wrong|right): (.+)\n(?:says: (.+)\n)?(breaks a rule\n)?")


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
        answers.append(
            Answer(number, is_right, found[3], found[4] or "", bool(found[5]), code.strip("\n"))
        )
    return answers
