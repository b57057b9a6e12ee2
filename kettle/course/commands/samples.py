"""For authors: record a lesson's data files as samples that downloads may hold."""

from __future__ import annotations

import argparse

from ...lab.console import notice, short_path
from ...parts.secret_files import has_secret_name
from ...parts.text import count, visible
from ..lessons import add_lesson_argument, find_lesson
from ..samples import FILE, data_files, record_samples, recorded_samples, sample_hash

AUDIENCE = "Teaching"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)  # one at a time, so that no other lesson's data slips in


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    before, files = recorded_samples(lesson), data_files(lesson)
    for name in [name for name in files if has_secret_name(name) and name not in before]:
        notice(f"Left out {name}: it is named like a file of secrets. See docs/authoring.md.")
        del files[name]
    record_samples(lesson, files)
    for name in sorted({*before, *files}):
        if name not in files:
            print(f"removed  {visible(name)}")
        elif sample_hash(files[name]) != before.get(name):
            print(f"{'changed' if name in before else 'added':<9}{visible(name)}")
    print(f"Recorded {count(len(files), 'sample')} in {short_path(lesson.folder / FILE)}.")
    print("Anyone who gets a download of this lesson can read them.")
    return 0
