"""How a run ends, and the brake that keeps a stopped or failed run from making another call."""

from __future__ import annotations

from contextvars import ContextVar
from threading import Event
from time import sleep
from typing import Any, NamedTuple

from .errors import KettleError, ModelError, NoUsableReply, RecordError

NAP_SECONDS = 0.125

# The events that stop every run in this thread or task, such as when `arun` is cancelled.
_events_here: ContextVar[tuple[Event, ...]] = ContextVar("kettle_stops", default=())


class Ending(NamedTuple):
    """How a run ends. `text` is the answer if the status is done, and otherwise the reason."""

    status: str
    text: str
    question: Any = None  # when it is waiting: the gate's `Question`
    value: Any = None  # when it is done: the answer as the agent's `output` type
    model_error: ModelError | None = None  # when a failure of the model's service ended it


STOPPED = Ending("stopped", "The run was stopped.")


class Brake:
    """One run's reason to stop, if it has one. What stops a run stops its children too."""

    def __init__(self) -> None:
        self.event: Event | None = None  # the caller's `stop=`
        self.failure = ""  # why the run cannot go on, although nobody stopped it
        self.has_ended = False
        self.parent: Brake | None = None

    def ending(self) -> Ending | None:
        """How the run must end, or None if it may go on."""
        if self.failure:
            return Ending("error", self.failure)
        if self.has_ended:  # what a child did from now on would count towards no limit
            return Ending("stopped", "The run that started this work has ended.")
        if self.event is not None and self.event.is_set():
            return STOPPED
        for event in _events_here.get():
            if event.is_set():
                return STOPPED
        return self.parent.ending() if self.parent else None

    def sleep_unless_stopped(self, seconds: float) -> bool:
        """Wait that long, unless the run is stopped first. Returns whether it was."""
        while seconds > 0 and not self.ending():
            sleep(min(seconds, NAP_SECONDS))
            seconds -= NAP_SECONDS
        return self.ending() is not None

    def fail_with_parents(self, reason: str) -> None:
        """End this run and those above it. Otherwise a parent could just start another child."""
        self.failure = reason
        if self.parent:
            self.parent.fail_with_parents(reason)


def stop_with(event: Event) -> None:
    """From now on, `event` stops the runs of this thread and of those that it hands work to."""
    _events_here.set((*_events_here.get(), event))


def ending_without_reply(error: KettleError) -> Ending:
    """How a run ends when the model failed, or when there was no money left to ask it."""
    if isinstance(error, NoUsableReply):
        return Ending(error.status, str(error))
    if isinstance(error, ModelError):
        return Ending("error", str(error), model_error=error)
    cause = error.__cause__ if isinstance(error.__cause__, ModelError) else None
    return Ending("budget", str(error), model_error=cause)


def ending_after(error: BaseException) -> Ending:
    """How a run ends after an exception, such as Ctrl-C. Others' messages may hold secrets."""
    if isinstance(error, RecordError):
        return Ending("error", str(error))
    return Ending("error", f"Stopped by {type(error).__name__}.")
