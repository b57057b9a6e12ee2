"""Lets the calls of one run through one at a time, whichever threads they come from."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock

# For each call that this code is inside: its turnstile, and the lock for the calls that it makes.
_inside: ContextVar[tuple[tuple[Turnstile, Lock], ...]] = ContextVar("kettle_calls", default=())


class Turnstile:
    """A tool may make calls of its own, as when it hands work to another framework's agent.

    With a single lock, those would wait for ever behind the very call that waits for them. So the
    calls that one call makes queue only among themselves.
    """

    def __init__(self) -> None:
        self._outermost = Lock()

    @contextmanager
    def passing(self) -> Iterator[None]:
        """Wait until no other call of the same level is running."""
        with dict(_inside.get()).get(self, self._outermost):
            token = _inside.set((*_inside.get(), (self, Lock())))
            try:
                yield
            finally:
                _inside.reset(token)
