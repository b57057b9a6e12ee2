"""The analyst's tools on trees of 10,000 and 100,000 files, and on a file of 4 GB"""

from __future__ import annotations

import shutil
import tracemalloc
from functools import partial
from pathlib import Path

from kettle.lab import load

from .measure import ROOT, peak_megabytes, python, seconds, show

SOLUTION = ROOT / "modules" / "02-codebase-analyst" / "solution"
CODE = b"def total(cups):\n    return cups * PRICE\n" * 50


def make_tree(root: Path, files: int) -> None:
    """Half of the files lie in one folder, and half in folders of a hundred."""
    for number in range(files):
        folder = root / ("flat" if number % 2 else f"deep/{number // 2000}/{number // 200}")
        if number % 200 < 2:
            folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.py").write_bytes(CODE)


def time_call(root: Path, what: str, tool: str, **args: object) -> None:
    tools = load(SOLUTION, "file_tools").build_tools(load(SOLUTION, "project").Project(root))
    call = partial(tools.call, tool, args)
    time = seconds(call)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    show(f"{what}: {tool}", f"{time * 1000:.0f} ms, {peak:.1f} MB")


def run(scratch: Path) -> None:
    root = scratch / "project"
    for files in (10_000, 100_000):
        make_tree(root, files)
        time_call(root, f"{files:,} files", "list_files", path="flat")
        time_call(root, f"{files:,} files", "search_files", query="total price")
        question = ("--question", "Where is the total?", "--workdir", scratch / "work")
        words = (SOLUTION / "agent.py", root, *question)
        time, peak = seconds(partial(python, *words)), peak_megabytes(*words)
        show(f"{files:,} files: one whole question", f"{time:.2f} s, {peak:.0f} MB")
        shutil.rmtree(root)
    root.mkdir()
    with open(root / "huge.log", "wb") as file:  # sparse: only its two ends take up space
        file.write(CODE * 500)
        file.seek(2**32)
        file.write(CODE)
    time_call(root, "4 GB, first page", "read_file", path="huge.log")
    time_call(root, "4 GB, last page", "read_file", path="huge.log", offset=2**32)
    time_call(root, "4 GB", "search_files", query="total price")
