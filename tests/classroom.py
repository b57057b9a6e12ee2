"""Submissions to lesson 01, for the tests of grading."""

import csv
import io
import zipfile

from kettle.course.downloads import zip_bytes
from kettle.course.starters import fill_in, fresh_starter

from support import lesson

LESSON = lesson("01")
FOLDER = f"modules/{LESSON.name}"
FRESH = fresh_starter(LESSON)
RIGHT = fill_in(LESSON, {})
HALF = fill_in(LESSON, {1: None, 4: None})


def answering(number, code):
    """Right work, apart from this answer to one TODO."""
    return fill_in(LESSON, {number: code})


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def zipped(name, files):
    return {name: zip_bytes(files)}


def odd_zip(files, method=zipfile.ZIP_DEFLATED):
    """A zip whose names, which may be ZipInfos, are stored just as they are given."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def rows(out):
    with open(out / "grades.csv", encoding="utf-8", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def told(out, student):
    return (out / "feedback" / f"{student}.txt").read_text(encoding="utf-8")
