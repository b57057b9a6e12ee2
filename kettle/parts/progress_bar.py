"""A progress bar on standard error. It stays silent in a pipe, a log file or CI."""

from __future__ import annotations

import sys
import threading

WIDTH = 30


class ProgressBar:
    """`with ProgressBar(len(jobs), "Grading") as bar:`, then `bar.advance()` after each job."""

    def __init__(self, total: int, label: str) -> None:
        self.total = total
        self.label = label
        self.done = 0
        self._shown = ""
        self._lock = threading.Lock()  # jobs may finish in several threads

    def __enter__(self) -> ProgressBar:
        self.advance(0)
        return self

    def __exit__(self, *error: object) -> None:
        """Wipe the bar, so that the result or the error starts on a clean line."""
        if self._shown:
            print("\r" + " " * len(self._shown), end="\r", file=sys.stderr, flush=True)

    def advance(self, steps: int = 1) -> None:
        with self._lock:
            self.done += steps
            if self.total > 0 and sys.stderr.isatty():
                filled = WIDTH * min(self.done, self.total) // self.total
                self._shown = f"{self.label} [{'#' * filled:.<{WIDTH}}] {self.done}/{self.total}"
                print("\r" + self._shown, end="", file=sys.stderr, flush=True)
