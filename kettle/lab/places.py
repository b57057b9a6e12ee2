"""Where a script's data, stand-in and runs are. Nothing else in kettle works that out.

A script's home is the folder that holds its data/ and its stand_in.py. For a script in a lesson
that is the lesson's folder, and its runs go to the kit's runs/. Any other script is at home in its
own folder, and its runs go to a runs/ beside it.
"""

from __future__ import annotations

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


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
    """The default workdir for practice runs."""
    if not is_lesson(home):
        return home / "runs" / "practice"
    runs = home.parents[1] / "runs"
    return runs if home.name.startswith("01-") else runs / home.name


def real_folder(home: Path) -> Path:
    """The default workdir for real work, which never mixes with practice."""
    if not is_lesson(home):
        return home / "runs" / "real"
    return home.parents[1] / "runs" / f"{home.name}-real"


def kit_around() -> Path | None:
    """The kit that holds the current folder, or else the one that this kettle came in."""
    here = Path.cwd()
    for folder in (here, *here.parents, PACKAGE.parent):
        if any(folder.glob("modules/*/lesson.json")):
            return folder
    return None
