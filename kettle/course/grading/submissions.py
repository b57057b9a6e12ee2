"""Splits what a class handed in into students."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Callable, NamedTuple

from ...errors import InputError
from ...lab.console import notice
from ...parts.text import PROSE, visible
from ..lessons import Lesson
from .listing import Entry, is_clutter, list_path, list_zip, text_of
from .work import CANVAS

PAPERWORK = {".csv", ".xlsx", ".md", ".txt"}  # a roster or a README is nobody's submission


class Item(NamedTuple):
    """A folder or a file at the top of what was handed in."""

    name: str
    is_folder: bool
    entries: Callable[[], list[Entry]]  # listed only when its turn comes

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.name.lower().endswith(".zip")

    @property
    def stem(self) -> str:
        return self.name if self.is_folder else PurePosixPath(self.name).stem


class Submission(NamedTuple):
    student: str
    items: list[Item]

    @property
    def source(self) -> str:
        return _shown(", ".join(item.name for item in self.items))

    def entries(self) -> list[Entry]:
        return [entry for item in self.items for entry in item.entries()]


def one_submission(path: Path) -> Submission:
    item = _item(path.resolve())
    return Submission(_shown(item.stem), [item])


def find_submissions(path: Path, lesson: Lesson, skip: Iterable[Path] = ()) -> list[Submission]:
    """In the order of their names. `skip` holds folders that are the instructor's own."""
    if path.is_dir():
        skipped = {folder.resolve() for folder in skip}
        paths = sorted(path.resolve().iterdir())
        items = [_item(p) for p in paths if not is_clutter(p.name) and p not in skipped]
    elif path.is_file():
        items = _zip_items(list_zip(path))
    else:
        raise InputError(f"{path}: no such folder or zip. Give the one that holds the submissions.")
    if _is_one_students(items, lesson):
        return [one_submission(path)]
    if not (submissions := _by_student(items)):
        raise InputError(f"{path} holds no submissions. It needs a folder or zip for each student.")
    return _named_apart(submissions)


def _item(path: Path) -> Item:
    return Item(text_of(path.name), path.is_dir(), partial(list_path, path))


def _zip_items(entries: list[Entry]) -> list[Item]:
    below = [entry._replace(parts=entry.parts[1:]) for entry in entries if entry.parts[1:]]
    if below and len({entry.parts[0] for entry in entries}) == 1:
        entries = below  # someone zipped the folder of submissions itself
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.parts[0]].append(entry)
    return [
        Item(name, any(e.parts[1:] or e.kind == "folder" for e in group), group.copy)
        for name, group in sorted(groups.items())
    ]


def _is_one_students(items: list[Item], lesson: Lesson) -> bool:
    """Whether we were given a kit, a lesson or a starter instead of a class."""
    names = {item.name for item in items}
    if {"kettle", "modules"} <= names or {"starter", "lesson.json"} <= names:
        return True
    only_files = not any(item.is_folder or item.is_zip or CANVAS.match(item.name) for item in items)
    has_todos = any(todo.file in names for todo in lesson.todos)
    return names == {lesson.name} or (only_files and has_todos)


def _by_student(items: list[Item]) -> list[Submission]:
    """Each folder and zip is a submission. Canvas's loose files go together by their user."""
    submissions = [Submission(item.stem, [item]) for item in items if item.is_folder or item.is_zip]
    zips: dict[str, list[Submission]] = defaultdict(list)
    for submission in submissions:
        if submission.items[0].is_zip:
            zips[_canvas_student(submission.source)].append(submission)
    loose: dict[str, list[Item]] = defaultdict(list)
    for item in (item for item in items if not item.is_folder and not item.is_zip):
        if student := _canvas_student(item.name):
            loose[student].append(item)
        elif PurePosixPath(item.name).suffix.lower() in PAPERWORK:
            notice(f"Skipped {item.name}: it is not a submission.")
        else:
            submissions.append(Submission(item.stem, [item]))
    for student, files in loose.items():
        if len(zips[student]) == 1:
            zips[student][0].items.extend(files)
        else:
            submissions.append(Submission(student, files))
    return submissions


def _canvas_student(name: str) -> str:
    found = CANVAS.match(name)
    return f"{found['name']}_{found['user']}" if found else ""


def _named_apart(submissions: list[Submission]) -> list[Submission]:
    """Two submissions with one name both get a row. Which one counts is the instructor's call."""
    taken = {_shown(submission.student) for submission in submissions}
    named: dict[str, Submission] = {}
    for submission in submissions:
        student = name = _shown(submission.student)
        if name in named:
            student = unused(name, taken.__contains__)
            taken.add(student)
            notice(f'Two submissions are named {name}. {submission.source} is "{student}".')
        named[student] = submission._replace(student=student)
    return sorted(named.values(), key=lambda submission: submission.student.casefold())


def unused(name: str, is_taken: Callable[[str], bool]) -> str:
    """`name`, or else the first of "name (2)", "name (3)" that is free."""
    other, number = name, 1
    while is_taken(other):
        number += 1
        other = f"{name} ({number})"
    return other


def _shown(name: str) -> str:
    return visible(name, PROSE)
