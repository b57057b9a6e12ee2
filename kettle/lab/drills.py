"""Finds the drill of a lesson or a project."""

from __future__ import annotations

from pathlib import Path

from ..errors import InputError
from ..parts.drill import Drill
from .loader import load
from .places import home_of_code


def load_drill(folder: str | Path) -> Drill:
    """`folder` holds the agent's code: a starter, a solution, or a project of your own.

    Its drill.py (in a lesson, one folder up) has `make_drill(folder)`.
    """
    folder = Path(folder).resolve()
    home = home_of_code(folder)
    if not (home / "drill.py").is_file():
        raise InputError(f"{home} has no drill.py, so there are no rules to try.")
    drill: Drill = load(home, "drill").make_drill(folder)
    return drill
