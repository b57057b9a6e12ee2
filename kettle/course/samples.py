"""Each lesson's samples.json: the hashes of its made-up data, as its author recorded them.

People try a lesson on their own suppliers and invoices. This record is how we tell those from the
samples, in a clone as well as in a download.
"""

from __future__ import annotations

import json
from hashlib import sha256
from pathlib import PurePosixPath

from ..cli.picking import Files, pick_with_secrets
from ..errors import InputError
from ..jsontext import read_json
from ..schema import violation
from .answers import FILE as ANSWERS
from .lessons import Lesson

FILE = "samples.json"
TOP_FILES = ("README.md", "README.txt", "no-code.md", "lesson.json", ANSWERS, FILE)
FORMAT = {
    "type": "object",
    "required": ["version", "files"],
    "properties": {
        "version": {"const": 1},
        "files": {"type": "object", "additionalProperties": {"type": "string"}},
    },
}


def recorded_samples(lesson: Lesson) -> dict[str, str]:
    """Each sample's hash, by its path in the lesson. Empty if the lesson has no record."""
    path = lesson.folder / FILE
    if not path.exists():
        return {}
    record = read_json(path)
    if problem := violation(record, FORMAT, "samples"):
        raise InputError(f"{path}: {problem}.")
    return dict(record["files"])


def record_samples(lesson: Lesson, files: Files) -> None:
    """Declare that these files, and no others, are the lesson's samples."""
    hashes = {name: sample_hash(content) for name, content in sorted(files.items())}
    text = json.dumps({"version": 1, "files": hashes}, indent=2) + "\n"
    (lesson.folder / FILE).write_bytes(text.encode())


def sample_hash(content: bytes) -> str:
    """Git and editors on Windows change line ends, which is no edit."""
    return sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def data_files(lesson: Lesson) -> Files:
    """The files that a download would take from the lesson and that are not its source."""
    files: Files = {}
    for folder in ("data", "recordings", "solution", "tests"):
        files.update(pick_with_secrets(lesson.folder / folder, f"{folder}/"))
    return {name: content for name, content in files.items() if not is_source(name, lesson)}


def is_source(name: str, lesson: Lesson) -> bool:
    """Whether a path in the lesson is its text or code, which an author changes all the time."""
    if name.startswith("data/"):
        return False
    exercises = {"solution/policy.json", *(f"solution/{todo.file}" for todo in lesson.todos)}
    return PurePosixPath(name).suffix == ".py" or name in TOP_FILES or name in exercises
