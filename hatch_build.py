"""Chooses the files of a wheel or a source archive, by the same rules as those of a download.

So a stray .env never ships, and nor does real data that somebody tried a lesson on.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT))

from kettle.course.downloads import TOP, kit_contents
from kettle.course.lessons import all_lessons
from kettle.course.publishing import cleared, own_data
from kettle.errors import InputError

FOLDERS = ("kettle/", "modules/", "docs/")
STARTER = re.compile(r"modules/[^/]+/starter/")


class PickFiles(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # that install only points at this folder
            return
        try:
            names = files_to_ship()
        except InputError as error:
            sys.exit(str(error))
        for name in names:
            place = place_in_wheel(name) if self.target_name == "wheel" else name
            build_data["force_include"][name] = place


def files_to_ship() -> list[str]:
    """Starters stay out because they may hold a learner's edits. `kettle init` cuts fresh ones."""
    files = kit_contents(all_lessons(ROOT))
    _, edited = own_data(files, ROOT)
    if edited:
        raise InputError(
            f"These samples were edited, and may now hold real data: {', '.join(edited)}. "
            'Build from a fresh clone, or record made-up data with "python3 -m kettle samples NN".'
        )
    names = [name for name in cleared(files, ROOT) if name.startswith(FOLDERS)]
    return [f"{TOP}/README.md", *(name for name in names if not STARTER.match(name))]


def place_in_wheel(name: str) -> str:
    """A wheel carries the lessons inside the package, where `kettle init` finds them."""
    return name if name.startswith("kettle/") else f"kettle/_kit/{name.removeprefix(f'{TOP}/')}"
