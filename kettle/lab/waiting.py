"""Shows that a slow model is still working, so that nobody takes the silence for a hang."""

from __future__ import annotations

import sys
import threading
import time

from ..errors import ModelError
from ..model import MAX_TOKENS, Message, Model, Response, Schema
from ..parts.text import visible
from ..wrapping import ModelWrapper
from .console import notice

QUIET_SECONDS = 2  # a call that is quicker than this shows nothing
SECONDS_BETWEEN_LINES = 30  # where the output is a file, which cannot be written over

_showing = threading.Lock()  # of several calls at once, one shows its wait


class ShownWaiting(ModelWrapper):
    """Acts as `model` does, and tells standard error about a slow call or a passing failure."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._is_failing = False

    def complete(
        self,
        system: str,
        messages: list[Message],
        tools: list[Schema],
        max_tokens: int = MAX_TOKENS,
    ) -> Response:
        answered = threading.Event()
        clock = threading.Thread(target=self._show_wait, args=[answered], daemon=True)
        clock.start()
        try:
            try:
                response = self.model.complete(system, messages, tools, max_tokens)
            finally:
                answered.set()
                clock.join()
        except ModelError as error:
            if error.retry and not self._is_failing:  # the retries would be half a silent minute
                notice(f"A call to {self.name} failed, and may work when it is tried again.")
            self._is_failing = error.retry
            raise
        self._is_failing = False
        return response

    def _show_wait(self, answered: threading.Event) -> None:
        started = time.monotonic()
        is_terminal = sys.stderr.isatty()
        show = _write_in_place if is_terminal else notice
        pause, text = QUIET_SECONDS, ""
        while not answered.wait(pause):
            pause = 1 if is_terminal else SECONDS_BETWEEN_LINES
            if text or _showing.acquire(blocking=False):
                text = visible(f"Waiting for {self.name[:25]} ({time.monotonic() - started:.0f} s)")
                show(text)
        if text:
            if is_terminal:
                _write_in_place(" " * len(text))
            _showing.release()


def _write_in_place(text: str) -> None:
    """Write, and move the cursor back. What is on the line before it, such as a bar, stays."""
    print(f" {text}" + "\b" * (len(text) + 1), end="", file=sys.stderr, flush=True)
