"""Splits what a class handed in into students."""

from __future__ import annotations

import re
import unicodedata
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
from .uploads import CANVAS, Sender, only_look_like_canvas, read_upload, student_names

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
    def is_packed(self) -> bool:
        """Whether it can hold a student's whole work, as a loose file cannot."""
        return self.is_folder or self.is_zip

    @property
    def order(self) -> int:
        """It is larger for a later upload."""
        upload = read_upload(self.name)
        return upload.order if upload else 0

    @property
    def stem(self) -> str:
        return self.name if self.is_folder else PurePosixPath(self.name).stem


class Submission(NamedTuple):
    student: str
    items: list[Item]
    sender: Sender | None = None  # if the names of the items came from a platform

    @property
    def source(self) -> str:
        return _shown(", ".join(item.name for item in self.items))


def one_submission(path: Path) -> Submission:
    item = _item(path.resolve())
    return Submission(_shown(item.stem), [item])


def find_submissions(path: Path, lesson: Lesson, skip: Iterable[Path] = ()) -> list[Submission]:
    """In the order of their names. `skip` holds folders that are the instructor's own."""
    if path.is_dir():
        skipped = {folder.resolve() for folder in skip}
        paths = sorted(path.resolve().iterdir(), key=str)  # as paths, Windows sorts them otherwise
        items = [_item(p) for p in paths if not is_clutter(p.name) and p not in skipped]
    elif path.is_file():
        items = _zip_items(list_zip(path))
    else:
        raise InputError(f"{path}: no such folder or zip. Give the one that holds the submissions.")
    if _is_one_students(items, lesson):
        return [one_submission(path)]
    if not (submissions := _by_student(items, lesson)):
        raise InputError(f"{path} holds no submissions. It needs a folder or zip for each student.")
    return _named_apart(submissions)


def _item(path: Path) -> Item:
    return Item(text_of(path.name), path.is_dir(), partial(list_path, path))


def _zip_items(entries: list[Entry]) -> list[Item]:
    below = [entry._replace(parts=entry.parts[1:]) for entry in entries if entry.parts[1:]]
    tops = {entry.parts[0] for entry in entries}
    if below and len(tops) == 1 and not _is_an_upload(*tops):
        entries = below  # someone zipped the folder of submissions itself
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.parts[0]].append(entry)
    return [
        Item(name, any(e.parts[1:] or e.kind == "folder" for e in group), group.copy)
        for name, group in sorted(groups.items())
    ]


def _is_an_upload(name: str) -> bool:
    """Whether a folder is surely one student's. Canvas's pattern also fits "cs_101_2027_week1"."""
    upload = read_upload(name)
    return upload is not None and upload.sender.platform != CANVAS


def _is_one_students(items: list[Item], lesson: Lesson) -> bool:
    """Whether we were given a kit, a lesson or a starter instead of a class."""
    names = {item.name for item in items}
    if {"kettle", "modules"} <= names or {"starter", "lesson.json"} <= names:
        return True
    only_files = not any(item.is_packed or read_upload(item.name) for item in items)
    has_todos = any(todo.file in names for todo in lesson.todos)
    return names == {lesson.name} or (only_files and has_todos)


def _by_student(items: list[Item], lesson: Lesson) -> list[Submission]:
    """What a platform has named goes together by its sender. Any other folder or zip is one."""
    by_chance = only_look_like_canvas([item.name for item in items if item.is_packed])
    sent: dict[Sender, list[Item]] = defaultdict(list)
    submissions, loose = [], []
    for item in items:
        if item.name not in by_chance and (upload := read_upload(item.name)):
            sent[upload.sender].append(item)
        elif item.is_packed:
            submissions.append(Submission(item.stem, [item]))
        else:
            loose.append(item)
    names = student_names(list(sent))
    submissions += [Submission(names[sender], own, sender) for sender, own in sent.items()]
    return submissions + _by_prefix(loose, lesson)


def _by_prefix(loose: list[Item], lesson: Lesson) -> list[Submission]:
    """Loose files from anywhere else. If there is an ann_loop.py, every ann_... is Ann's."""
    files = "|".join(re.escape(todo.file) for todo in lesson.todos)
    found = (re.fullmatch(rf"(.+?[ _-])(?:{files})", item.name) for item in loose)
    prefixes = sorted({each[1] for each in found if each}, key=len, reverse=True)
    by_prefix: dict[str, list[Item]] = defaultdict(list)
    submissions = []
    for item in loose:
        if prefix := next((each for each in prefixes if item.name.startswith(each)), ""):
            by_prefix[prefix].append(_without_prefix(item, prefix))
        elif PurePosixPath(item.name).suffix.lower() in PAPERWORK:
            notice(f"Skipped {item.name}: it is not a submission.")
        else:
            submissions.append(Submission(item.stem, [item]))
    named = [Submission(each.rstrip(" _-") or each, own) for each, own in by_prefix.items()]
    return submissions + named


def _without_prefix(item: Item, prefix: str) -> Item:
    parts = (item.name.removeprefix(prefix),)
    return item._replace(entries=lambda: [entry._replace(parts=parts) for entry in item.entries()])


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
    """A Mac writes an accent apart from its letter. Joined, a name is the same on every system."""
    return visible(unicodedata.normalize("NFC", name), PROSE)
