"""Keeps the files of an earlier release's starter working. You can skip this file.

That starter read the sample data of lessons 01 and 02. This lesson now has copies of its own, so
that its download cannot replace data that you edited in those lessons.
"""

from __future__ import annotations

import shutil
from pathlib import Path

LESSON = Path(__file__).resolve().parent
EARLIER_PATH = b"LESSON.parent /"  # how those files lead to another lesson's folder
# A starter's file, this lesson's copy of the data, and where the earlier file looks for it.
PLACES = (
    ("support.py", "shop", "01-introduction-to-ai-agents/data"),
    ("analyst.py", "steep", "02-codebase-analyst/data/steep"),
)


def supply_missing_data() -> None:
    """Put the data where an earlier starter looks for it, unless something is there already."""
    for name, copy, place in PLACES:
        file, folder = LESSON / "starter" / name, LESSON.parent / place
        if not folder.exists() and file.is_file() and EARLIER_PATH in file.read_bytes():
            shutil.copytree(LESSON / "data" / copy, folder, dirs_exist_ok=True)
