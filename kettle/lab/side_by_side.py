"""Does jobs in turn, and yet lets none that hangs hold up the others."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping
from typing import Callable

from .console import notice

PATIENCE_SECONDS = 5


def all_in_turn(jobs: Mapping[str, Callable[[], bool]]) -> bool:
    """Do each named job once, and say whether all of them went well.

    They run on the caller's thread, where Ctrl-C reaches them. Only when one is slow does a second
    thread go on with the rest.
    """
    waiting, went_well = deque(jobs.items()), []

    def work() -> None:
        while job := _take(waiting):
            name, do = job
            helper = threading.Timer(PATIENCE_SECONDS, take_over, [name])
            helper.daemon = True
            helper.start()
            try:
                went_well.append(do())
            finally:
                helper.cancel()
            helper.join()

    def take_over(slow: str) -> None:
        notice(f"{slow} is still running." + (" The others go on meanwhile." if waiting else ""))
        work()

    work()
    return went_well.count(True) == len(jobs)


def _take(waiting: deque[tuple[str, Callable[[], bool]]]) -> tuple[str, Callable[[], bool]] | None:
    try:
        return waiting.popleft()
    except IndexError:  # looking first would not do, because another thread may take the last one
        return None
