"""Keeps a copy of checked work, so that unzipping a download over it loses nothing.

In a lesson's folder under runs/kept/v1, `checked` holds the files that the learner had edited when
they last ran `check` or `submit`. Once a download has replaced them, that folder is renamed
`replaced-1`, where no later check can reach it, and it waits there for `restore`.
"""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from ..cli.picking import Files, is_shippable, pick_with_secrets, write_whole
from ..errors import InputError
from ..lab.console import notice
from ..parts.secret_files import is_secret
from .backups import differing
from .lessons import Lesson
from .samples import recorded_samples, sample_hash
from .starters import fresh_starter

STORE = "runs/kept/v1"  # another layout would get another number
# A lesson's download brings this file, and we delete it. If it is back, so was a download. The
# files alone could not tell us: the learner may have undone an edit, or have begun again.
MARKER = ".unzipped"
MARKER_TEXT = b"This file tells kettle that a download of this lesson was unzipped here.\n"


def keep_work(lesson: Lesson) -> None:
    """Bring the copy up to date. If that fails we say so, and the command goes on."""
    try:
        _set_aside_if_replaced(lesson)
        _store(_edited_files(lesson), _folder(lesson) / "checked")
    except (OSError, InputError) as error:
        notice(f"No spare copy of your work could be kept: {error}")


def _edited_files(lesson: Lesson) -> Files:
    """What is the learner's own in the starter and the samples, by its path in the lesson."""
    edited = {}
    fresh = fresh_starter(lesson)
    # Also the files that they added beside the starter's: a later release may use such a name.
    for name in {*fresh, *(path.name for path in lesson.starter.iterdir())}:
        path = lesson.starter / name
        if is_shippable(path) and not is_secret(name) and path.read_bytes() != fresh.get(name):
            edited[f"starter/{name}"] = path.read_bytes()
    for name, recorded in recorded_samples(lesson).items():
        path = lesson.folder / name
        is_data = name.startswith("data/") and ".." not in Path(name).parts
        if is_data and is_shippable(path) and sample_hash(path.read_bytes()) != recorded:
            edited[name] = path.read_bytes()
    return edited


def _store(files: Files, folder: Path) -> None:
    before = pick_with_secrets(folder)
    for name, content in files.items():
        if before.get(name) != content:
            write_whole(folder / name, content)
    for name in before.keys() - files.keys():
        (folder / name).unlink(missing_ok=True)


def was_unzipped(lesson: Lesson) -> bool:
    """Whether a download of this lesson has arrived since its work was last looked at."""
    return (lesson.folder / MARKER).exists()


def _set_aside_if_replaced(lesson: Lesson) -> None:
    if was_unzipped(lesson):
        checked = _folder(lesson) / "checked"
        if differing(pick_with_secrets(checked), lesson.folder):
            number = max(_numbers(lesson), default=0) + 1
            checked.rename(checked.with_name(f"replaced-{number}"))
        (lesson.folder / MARKER).unlink(missing_ok=True)


def replaced_work(lesson: Lesson) -> list[Path]:
    """The folders of work that downloads replaced and that is not back yet, the latest first."""
    _set_aside_if_replaced(lesson)
    numbers = sorted(_numbers(lesson), reverse=True)
    return [_folder(lesson) / f"replaced-{number}" for number in numbers]


def offer_work_back(kit: Path) -> None:
    """Say, for each lesson whose checked work was replaced, how to get it back."""
    for store in sorted(kit.glob(f"{STORE}/*")):
        # A lesson that is gone or damaged must not stop a command that is about another one.
        with suppress(OSError, InputError):
            lesson = Lesson(kit / "modules" / store.name)
            if replaced_work(lesson):
                notice(
                    f"A download replaced your work on lesson {lesson.number}, but a copy was "
                    f'kept. "python3 -m kettle restore {lesson.number}" brings it back. '
                    "If you do not want it, add --decline."
                )


def _folder(lesson: Lesson) -> Path:
    return lesson.kit / STORE / lesson.name


def _numbers(lesson: Lesson) -> list[int]:
    names = (re.fullmatch(r"replaced-([0-9]+)", path.name) for path in _folder(lesson).glob("*"))
    return [int(name[1]) for name in names if name]
