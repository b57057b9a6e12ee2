"""the two slowest jobs at sizes far past a real one: an inbox of 12,000 and a class of 2,000"""

from __future__ import annotations

from functools import partial
from pathlib import Path

from kettle.course.lessons import find_lesson

from .measure import ROOT, seconds, show
from .time_grade import grade, write_class
from .time_inbox import afresh, maildir


def run(scratch: Path) -> None:
    inboxes = {copies: maildir(scratch / f"inbox-{copies}", copies) for copies in (100, 1000)}
    compare("12,000 messages", *(seconds(partial(afresh, box, n)) for n, box in inboxes.items()))
    classes = {size: scratch / f"class-{size}" for size in (200, 2000)}
    for size, folder in classes.items():
        write_class(find_lesson("01", ROOT), size, folder)
    compare("2,000 submissions", *(seconds(partial(grade, f, n)) for n, f in classes.items()))


def compare(what: str, tenth: float, whole: float) -> None:
    show(what, f"{whole:.1f} s")
    show("  against a tenth as many", f"{whole / tenth:.1f}x", "about 10x", whole / tenth <= 12)
