"""How every timing here is taken and shown."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable

ROOT = Path(__file__).resolve().parents[1]
# A child's peak memory starts at its parent's size, so a small launcher stands between.
LAUNCHER = """
import os, sys
child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])
print(os.wait4(child, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def python(*words: object, cwd: Path = ROOT, exit_code: int = 0) -> str:
    """Run Python and return what it printed. A failed run is never timed as a fast one."""
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if done.returncode != exit_code:
        raise RuntimeError(
            f"{command} exited {done.returncode}:\n{done.stdout[-999:]}{done.stderr}"
        )
    return done.stdout


def peak_megabytes(*words: object, cwd: Path = ROOT) -> float:
    return float(python("-S", "-c", LAUNCHER, sys.executable, *words, cwd=cwd).split()[-1])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(trials: dict[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """The contenders take turns, so that a busy moment slows them all alike."""
    results = [{name: trial() for name, trial in trials.items()} for _ in range(rounds)]
    return {name: statistics.median(result[name] for result in results) for name in trials}


def race(works: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each work's median time in seconds, after one round that is not counted."""
    for work in works.values():
        work()
    return medians({name: partial(seconds, work) for name, work in works.items()}, rounds)


def show(what: str, figure: str, goal: str = "", met: bool = True) -> None:
    verdict = f"goal {goal}: {'met' if met else 'MISSED'}" if goal else ""
    print(f"{what:<56}{figure:>24}   {verdict}".rstrip(), flush=True)
