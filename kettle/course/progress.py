"""What a learner has done so far, kept in runs/progress.json."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ..cli.screen import next_step
from ..errors import InputError
from ..jsontext import read_json
from ..schema import violation
from .lessons import Lesson, all_lessons

VERSION = 1
QUIZ_PASS = 4
ENTRY = {
    "type": "object",
    "properties": {
        "passed": {"type": "array"},
        "hints": {"type": "object", "additionalProperties": {"type": "integer"}},
        "quiz": {"type": "integer"},
    },
}
FORMAT = {
    "type": "object",
    "required": ["version", "lessons"],
    "properties": {
        "version": {"const": VERSION},
        "lessons": {"type": "object", "additionalProperties": ENTRY},
    },
}


class Progress:
    def __init__(self, kit: Path) -> None:
        self.kit = kit
        self.path = kit / "runs" / "progress.json"
        self.saved: Any = (
            read_json(self.path) if self.path.exists() else {"version": VERSION, "lessons": {}}
        )
        if problem := violation(self.saved, FORMAT, "progress"):
            raise InputError(f"{self.path}: {problem}. Move the file away to start afresh.")

    def of(self, lesson: Lesson) -> dict[str, Any]:
        """`passed` (TODO numbers), `hints` (how many were shown, by TODO) and the best `quiz`."""
        return {"passed": [], "hints": {}, **self.saved["lessons"].get(lesson.name, {})}

    def update(self, lesson: Lesson, **changes: Any) -> None:
        before = self.of(lesson)
        self.saved["lessons"][lesson.name] = after = {**before, **changes}
        if after != before:
            self.path.parent.mkdir(exist_ok=True)
            draft = self.path.with_name(f"progress.{os.getpid()}.tmp")
            draft.write_text(json.dumps(self.saved, indent=2) + "\n", encoding="utf-8")
            draft.replace(self.path)  # all or nothing, even if Ctrl-C comes now

    def todos_done(self, lesson: Lesson) -> bool:
        return all(todo.number in self.of(lesson)["passed"] for todo in lesson.todos)

    def quiz_done(self, lesson: Lesson) -> bool:
        return bool(self.of(lesson).get("quiz", 0) >= QUIZ_PASS)

    def current_lesson(self) -> Lesson:
        """The first lesson with a TODO left, or else the last."""
        lessons = self._started() or all_lessons(self.kit)
        return next((lesson for lesson in lessons if not self.todos_done(lesson)), lessons[-1])

    def advice(self) -> str:
        for lesson in self._started():
            if not self.todos_done(lesson):
                reading = f"Read: modules/{lesson.name}/README.md"
                return f"{reading}\n{next_step(f'check {lesson.number} --watch')}"
            if not self.quiz_done(lesson):
                return next_step(f"quiz {lesson.number}", "five questions")
        return "You have finished every lesson in this folder."

    def _started(self) -> list[Lesson]:
        """The lessons to work on, in order. Not those that are here only for their solution.

        Someone who has passed over the introduction, lesson 00, is not sent back to it before the
        end.
        """
        lessons = [lesson for lesson in all_lessons(self.kit) if lesson.starter.is_dir()]
        begun = [lesson for lesson in lessons if self.of(lesson)["passed"]]
        if begun and lessons[0].number == "00" and begun[0].number != "00":
            return [*lessons[1:], lessons[0]]
        return lessons
