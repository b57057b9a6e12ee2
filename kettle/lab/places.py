"""Where a script's data, stand-in and runs are. Nothing else in kettle works that out.

A script's home is the folder that holds its data/ and its stand_in.py. For a script in a lesson
that is the lesson's folder, and its runs go to the kit's runs/. Any other script is at home in its
own folder, and its runs go to a runs/ beside it.
"""

from __future__ import annotations

from pathlib import Path

from ..errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
USUAL_PLACES = ("", "runs/", "runs/*/", "*/runs/", "*/runs/*/")


def home_of(script: str | Path) -> Path:
    """The lesson that a script belongs to, or else the script's own folder."""
    return home_of_code(Path(script).resolve().parent)


def home_of_code(folder: Path) -> Path:
    """The same for a folder of code, such as a starter or a project."""
    return folder.parent if is_lesson(folder.parent) else folder


def is_lesson(folder: Path) -> bool:
    """Whether a folder is one of a kit's lessons."""
    return folder.parent.name == "modules" and (folder / "lesson.json").is_file()


def practice_folder(home: Path) -> Path:
    """The default workdir for practice runs on the stand-in."""
    if not is_lesson(home):
        return home / "runs" / "practice"
    runs = home.parents[1] / "runs"
    return runs if home.name.startswith("01-") else runs / home.name


def folder_for(home: Path, use: str) -> Path:
    """The default workdir for another use, such as "real". It never mixes with practice."""
    if not is_lesson(home):
        return home / "runs" / use
    return home.parents[1] / "runs" / f"{home.name}-{use}"


def workdirs_with(name: str, workdir: Path | None) -> list[Path]:
    """The workdirs that have this file: the given one, or those below the current folder."""
    if workdir and not workdir.is_dir():
        raise InputError(f"{workdir}: no such folder. Give the workdir that the agent used.")
    patterns = [name] if workdir else [place + name for place in USUAL_PLACES]
    found = (file for pattern in patterns for file in (workdir or Path.cwd()).glob(pattern))
    return sorted({file.parent for file in found})


def kit_around() -> Path | None:
    """The kit that holds the current folder, or else the one that this kettle came in."""
    here = Path.cwd()
    for folder in (here, *here.parents, PACKAGE.parent):
        if any(folder.glob("modules/*/lesson.json")):
            return folder
    return None
