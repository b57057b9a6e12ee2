"""Whether a run may make its next call. It may not once it was stopped, or has failed for good."""

from __future__ import annotations

from contextvars import ContextVar
from threading import Event
from time import sleep

NAP_SECONDS = 0.125
STOPPED = ("stopped", "The run was stopped.")

# The events that stop every run in this thread or task, such as when `arun` is cancelled.
_events_here: ContextVar[tuple[Event, ...]] = ContextVar("kettle_stops", default=())


class Brake:
    """One run's reason to stop, if it has one. What stops a run stops its children too."""

    def __init__(self) -> None:
        self.event: Event | None = None  # the caller's `stop=`
        self.failure = ""  # why the run cannot go on, although nobody stopped it
        self.parent: Brake | None = None

    def why(self) -> tuple[str, str] | None:
        """The status and the reason with which the run must end, or None if it may go on."""
        if self.failure:
            return "error", self.failure
        if self.event is not None and self.event.is_set():
            return STOPPED
        for event in _events_here.get():
            if event.is_set():
                return STOPPED
        return self.parent.why() if self.parent else None

    def stops_within(self, seconds: float) -> bool:
        """Wait that long, unless the run is stopped first. Returns whether it was."""
        while seconds > 0 and not self.why():
            sleep(min(seconds, NAP_SECONDS))
            seconds -= NAP_SECONDS
        return self.why() is not None

    def fail_with_parents(self, reason: str) -> None:
        """End this run and those above it, or a parent could just start another child."""
        self.failure = reason
        if self.parent:
            self.parent.fail_with_parents(reason)


def stop_with(event: Event) -> None:
    """From now on, `event` stops the runs of this thread and of those that it hands work to."""
    _events_here.set((*_events_here.get(), event))
