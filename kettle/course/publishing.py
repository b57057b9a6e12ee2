"""Keeps a person's own data and keys out of the zips and pages that they give to others."""

from __future__ import annotations

import argparse
import re
from pathlib import Path, PurePosixPath

from ..cli.picking import Files
from ..errors import InputError
from ..lab.console import notice
from ..parts.secret_files import has_secret_name, holds_key
from .lessons import Lesson, all_lessons
from .samples import FILE as SAMPLES
from .samples import is_source, recorded_samples, sample_hash
from .starters import FRESH

FLAG = "--with-my-data"
PICTURES = (".png", ".svg")
DOCUMENTS = (".csv", ".eml", ".txt", ".md", ".png")  # kettle/ has no file of these kinds
CUT_FROM_SOLUTION = re.compile(f"^(starter|{FRESH})/")


def add_data_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(FLAG, action="store_true", help="ship data that you edited or added too")


def cleared(files: Files, kit: Path, with_my_data: bool = False) -> Files:
    """Those of a kit's files that may be published. It says which are left out.

    An added file can simply stay behind. A lesson cannot do without an edited sample or a file of
    code, so there we stop, and the person decides.
    """
    added, edited = own_data(files, kit)
    if edited and not with_my_data:
        raise InputError(
            f"These samples were edited, and may now hold real data: {', '.join(edited)}. "
            f'Add {FLAG} to ship them, or record made-up data with "python3 -m kettle samples NN".'
        )
    kept = dict(files)
    for name in added:
        if has_secret_name(name):
            notice(f"Left out {name}: it is named like a file of secrets.")
            del kept[name]
        elif not with_my_data:
            notice(f"Left out {name}: it is not one of the course's files. {FLAG} ships it.")
            del kept[name]
    refuse_keys(kept)
    if own := [name for name in (*edited, *added) if name in kept]:
        notice(f"As you asked, your own data is included: {', '.join(own)}.")
    return kept


def refuse_keys(files: Files) -> None:
    """No flag overrides this: whoever gets a key can use it."""
    if names := [name for name, content in files.items() if holds_key(content)]:
        raise InputError(
            f"There is an API key or a private key in {', '.join(names)}, so nothing was packed. "
            "Take the key out, and run this again."
        )


def own_data(files: Files, kit: Path) -> tuple[list[str], list[str]]:
    """The names of the files that somebody added to the course, and of the edited samples."""
    added = [name for name in files if _is_stray(name, files)]
    edited = []
    for lesson in all_lessons(kit):
        samples = recorded_samples(lesson)
        for name, source in _data_of(lesson, files).items():
            if source not in samples:
                added.append(name)
            elif sample_hash(files[name]) != samples[source]:
                edited.append(name)
    return sorted(added), sorted(edited)


def _data_of(lesson: Lesson, files: Files) -> dict[str, str]:
    """The lesson's data among `files`, each with the path in the lesson that it was copied from."""
    folder = f"modules/{lesson.name}/"
    names = [name for name in files if name.startswith(folder) and not _is_shown(name, files)]
    sources = {name: CUT_FROM_SOLUTION.sub("solution/", name[len(folder) :]) for name in names}
    data = {name: source for name, source in sources.items() if not is_source(source, lesson)}
    if data and not (lesson.folder / SAMPLES).exists():
        raise InputError(
            f"{lesson.name} has no {SAMPLES} to tell its samples from real data. If all its data "
            f'is made up, run "python3 -m kettle samples {lesson.number}".'
        )
    return data


def _is_stray(name: str, files: Files) -> bool:
    """Whether a file is out of place in the manual or in kettle's code."""
    if name.startswith("docs/"):
        return not name.endswith(".md") and not _is_shown(name, files)
    return name.startswith("kettle/") and name.endswith(DOCUMENTS)


def _is_shown(name: str, files: Files) -> bool:
    """Whether this is a picture that a page names, in the manual or beside a lesson's text."""
    path = PurePosixPath(name)
    if path.suffix not in PICTURES:
        return False
    if name.startswith("docs/"):
        pages = [page for page in files if page.startswith("docs/") and page.endswith(".md")]
    else:
        pages = [f"{path.parent}/README.md"] if len(path.parts) == 3 else []
    return any(path.name.encode() in files.get(page, b"") for page in pages)
