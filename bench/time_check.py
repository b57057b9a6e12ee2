"""`kettle check 01` on a finished starter (13 tests), beside check50 on 13 checks"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from kettle.cli.picking import pick, write_files
from kettle.course.downloads import kit_files
from kettle.course.lessons import find_lesson

from .measure import ROOT, python, race, show


def check50(folder: Path) -> None:
    """Its checks are lighter than ours: one plain function call each. --dev keeps it offline."""
    write_files({"orders.py": b"def status(number):\n    return 'shipped'\n"}, folder)
    shown = python(
        "-m", "check50", "--dev", ROOT / "bench/check50_checks", "-o", "ansi", cwd=folder
    )
    assert shown.count(":)") == 13, shown


def run(scratch: Path) -> None:
    lesson, kit = find_lesson("01", ROOT), scratch / "kit"
    write_files(kit_files([lesson]), kit)
    write_files(pick(lesson.solution), kit / "modules" / lesson.name / "starter")
    contenders: dict[str, Callable[[], object]] = {
        "kettle check 01": partial(python, "-m", "kettle", "check", "01", cwd=kit),
        "check50": partial(check50, scratch / "check50"),
        "one bare Python start": partial(python, "-c", ""),
    }
    times = race(contenders, rounds=15)
    for name, time in times.items():
        show(name, f"{time * 1000:.0f} ms")
    ratio = times["check50"] / times["kettle check 01"]
    show("  check50 / kettle", f"{ratio:.2f}x", "2x", ratio >= 2)
