"""Sees a function's work through to its end, also if it is `async`, yields or takes too long.

The agent's loop is synchronous. All that it needs of threads and of asyncio is in this file.
"""

from __future__ import annotations

import threading
import time
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from itertools import islice
from typing import Any, Callable, TypeVar

from .errors import KettleError
from .stopping import stop_with

Value = TypeVar("Value")
MAX_ITEMS = 100_000
PLAIN = (str, dict, list, int, float, bool, type(None))

_callers_loop: ContextVar[Any] = ContextVar("kettle_loop", default=None)  # set by `arun`


class TimedOut(Exception):
    """The function had not finished when its time was up. It may still be running."""


def run_to_end(value: Any, deadline: float | None = None) -> Any:
    """What a function's return value comes to once all its work is done.

    Calling an `async def` or a generator runs none of its body. A decorator can hide what kind a
    function is, so we go by what the call returned.
    """
    if type(value) in PLAIN:
        return value
    if isinstance(value, Awaitable):
        return run_to_end(_wait_for(value, deadline), deadline)
    if isinstance(value, AsyncIterator):
        return _wait_for(_all_async_items(value), deadline)
    return all_items(value) if isinstance(value, Iterator) else value


def all_items(items: Iterable[Any]) -> list[Any]:
    """Everything that a generator yields. One that never ends must not fill the memory."""
    found = list(islice(items, MAX_ITEMS + 1))
    if len(found) > MAX_ITEMS:
        raise KettleError(f"A tool may yield at most {MAX_ITEMS:,} items.")
    return found


async def _all_async_items(items: AsyncIterator[Any]) -> list[Any]:
    found = []
    async for item in items:
        found.append(item)
        if len(found) > MAX_ITEMS:
            break
    return all_items(found)


def _wait_for(work: Awaitable[Value], deadline: float | None) -> Value:
    """Await `work` on the event loop that called `arun`, or else on a new one."""
    import asyncio  # slow to import, and most programs never need it

    async def awaited() -> Value:
        if deadline is None:
            return await work
        return await asyncio.wait_for(work, deadline - time.monotonic())

    # To wait in the event loop's own thread would hold up the work that we are waiting for.
    # This function gives None where get_running_loop would raise.
    if asyncio._get_running_loop():
        if asyncio.iscoroutine(work):
            work.close()
        raise KettleError(
            "An async function cannot run while a synchronous call holds up the event loop. Use "
            "`await agent.arun(...)`, or `await asyncio.to_thread(run.call, ...)`."
        )
    if loop := _callers_loop.get():
        return asyncio.run_coroutine_threadsafe(awaited(), loop).result()
    return asyncio.run(awaited())


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """What `function` comes to, or `TimedOut`.

    Python cannot kill a thread, so the function runs in one that we can leave behind. Async work
    is cancelled then, and any agent that the function has started is told to stop.
    """
    deadline = time.monotonic() + seconds
    done = threading.Event()
    job = _Job(lambda: run_to_end(function(), deadline), when_done=done.set)
    try:
        # Async work that is cancelled at the deadline ends with an error, which is a time-out too.
        if not done.wait(seconds) or (job.error and time.monotonic() >= deadline):
            raise TimedOut
    except BaseException:  # Ctrl-C gives up on it too
        job.stop.set()
        raise
    return job.result()


async def run_in_thread(function: Callable[[], Value]) -> Value:
    """Call `function` in a thread, and meanwhile await its async tools on this event loop.

    If we are cancelled, its runs are told to stop, and we wait until they have.
    """
    import asyncio

    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def work() -> Value:
        _callers_loop.set(loop)
        return function()

    def wake_the_caller() -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(done.set)

    job = _Job(work, when_done=wake_the_caller)
    try:
        await done.wait()
    except asyncio.CancelledError:
        job.stop.set()
        await done.wait()
        raise
    value: Value = job.result()
    return value


class _Job:
    """A function at work in a thread of its own, which still knows the run that it is part of.

    We avoid a pool, because a hundred conversations would queue for its few threads.
    """

    def __init__(self, function: Callable[[], Any], when_done: Callable[[], None]) -> None:
        self.stop = threading.Event()
        self.value: Any = None
        self.error: BaseException | None = None
        arguments = (self._work, function, when_done)
        threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()

    def _work(self, function: Callable[[], Any], when_done: Callable[[], None]) -> None:
        stop_with(self.stop)
        try:
            self.value = function()
        except BaseException as error:
            self.error = error
        when_done()

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value
