"""`kettle grade 01` on classes of 20 and 200, beside check50 on 20 submissions"""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from kettle.cli.picking import write_files
from kettle.course.downloads import TOP, kit_files, zip_bytes
from kettle.course.grading.gradescope import autograder_files
from kettle.course.lessons import Lesson, find_lesson
from kettle.course.starters import fill_in

from .measure import ROOT, medians, peak_megabytes, python, seconds, show
from .time_check import check50

AUTOGRADER = """
from pathlib import Path
from kettle.course.grading.gradescope import run_autograder
run_autograder(Path.cwd().parent, "01", seed=None)
"""
EATS_MEMORY = "kept = []\nwhile True: kept.append(b'x' * 1_000_000)"


def write_class(lesson: Lesson, size: int, folder: Path, whole_kits: bool = False) -> None:
    """Three in four are right, so that nearly every test runs. Half come as zips."""
    kit = kit_files([lesson]) if whole_kits else {}
    for number in range(size):
        work = fill_in(lesson, {} if number % 4 else {1: None})
        files = {**kit, **{f"modules/{lesson.name}/starter/{n}": work[n] for n in work}}
        if number % 2:
            write_files({f"student{number}.zip": zip_bytes(files, TOP)}, folder)
        else:
            write_files(files, folder / f"student{number}")


def grade(folder: Path, size: int) -> None:
    shown = python("-m", "kettle", "grade", "01", folder, "--out", f"{folder}-out", "--seed", 7)
    assert f"Graded {size:,} submissions. The mean is 4.8 of 5." in shown, shown


def check50_class(scratch: Path, at_once: int) -> None:
    """It checks one submission a run, so a class takes a loop."""
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(check50, (scratch / f"check50-{number}" for number in range(20))))


def autograder_memory(lesson: Lesson, root: Path) -> None:
    """Gradescope's container is small. Besides the largest process, two others wait for it."""
    write_files(autograder_files(lesson, None, None, with_my_data=False), root / "source")
    for name, answers in (("right work", {}), ("work that eats memory", {2: EATS_MEMORY})):
        write_files(fill_in(lesson, answers), root / "submission")
        peak = peak_megabytes("-c", AUTOGRADER, cwd=root / "source")
        show(f"Gradescope's largest process, for {name}", f"{peak:.0f} MB")


def run(scratch: Path) -> None:
    lesson = find_lesson("01", ROOT)
    for name, size in (("20", 20), ("200", 200), ("kits", 20)):
        write_class(lesson, size, scratch / name, whole_kits=name == "kits")
    small = {
        "kettle, 20 submissions": partial(grade, scratch / "20", 20),
        "kettle, 20 whole kits": partial(grade, scratch / "kits", 20),
        "check50, 20 submissions in turn": partial(check50_class, scratch, 1),
        "check50, 20 submissions on all cores": partial(
            check50_class, scratch, os.cpu_count() or 1
        ),
    }
    times = medians({name: partial(seconds, work) for name, work in small.items()}, rounds=3)
    times["kettle, 200 submissions"] = seconds(partial(grade, scratch / "200", 200))
    for name, time in times.items():
        show(name, f"{time:.2f} s")
    ours, _, in_turn, on_all_cores, large = times.values()
    show("  check50 in turn / kettle", f"{in_turn / ours:.2f}x", "2x", in_turn / ours >= 2)
    show(
        "  check50 on all cores / kettle",
        f"{on_all_cores / ours:.2f}x",
        "3x",
        on_all_cores / ours >= 3,
    )
    show("  200 / 20", f"{large / ours:.1f}x", "about 10x or less", large / ours <= 10.5)
    autograder_memory(lesson, scratch / "autograder")
