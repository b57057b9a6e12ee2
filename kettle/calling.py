"""Sees a function's work through to its end, also if it is `async`, yields or takes too long.

The agent's loop is synchronous. All that it needs of threads and of asyncio is in this file.
"""

from __future__ import annotations

import threading
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from typing import Any, Callable, TypeVar

from .errors import KettleError
from .stopping import NAP_SECONDS, stop_with

Value = TypeVar("Value")
GiveUp = Callable[[], object]  # gives something true once nobody waits for the work any more
MAX_ITEMS = 100_000
PLAIN = (str, dict, list, int, float, bool, type(None))

_callers_loop: ContextVar[Any] = ContextVar("kettle_loop", default=None)  # set by `arun`


class Unfinished(Exception):
    """The work ran out of time or was cancelled. The message says which."""


def run_to_end(value: Any, give_up: GiveUp | None = None) -> Any:
    """What a function's return value comes to once all its work is done.

    Calling an `async def` or a generator runs none of its body. A decorator can hide what kind a
    function is, so we go by what the call returned.
    """
    if type(value) in PLAIN:
        return value
    if isinstance(value, Awaitable):
        return run_to_end(_wait_for(value, give_up), give_up)
    if isinstance(value, AsyncIterator):
        return _wait_for(_all_async_items(value), give_up)
    return all_items(value, give_up) if isinstance(value, Iterator) else value


def all_items(items: Iterable[Any], give_up: GiveUp | None = None) -> list[Any]:
    """Everything that a generator yields. One that never ends must not fill the memory."""
    found = []
    for item in items:
        found.append(item)
        if len(found) > MAX_ITEMS:
            raise KettleError(f"A tool may yield at most {MAX_ITEMS:,} items.")
        if give_up and give_up():
            raise Unfinished("was cancelled")
    return found


async def _all_async_items(items: AsyncIterator[Any]) -> list[Any]:
    found = []
    async for item in items:
        found.append(item)
        if len(found) > MAX_ITEMS:
            break
    return all_items(found)


def _wait_for(work: Awaitable[Value], give_up: GiveUp | None) -> Value:
    """Await `work` on the event loop that called `arun`, or else on a new one."""
    import asyncio  # slow to import, and most programs never need it
    from concurrent.futures import CancelledError

    async def watched() -> Value:
        task = asyncio.ensure_future(work)
        while give_up and not task.done():
            await asyncio.wait([task], timeout=NAP_SECONDS)
            if give_up():
                task.cancel()
                break
        return await task

    # To wait in the event loop's own thread would hold up the work that we are waiting for.
    # This function gives None where get_running_loop would raise.
    if asyncio._get_running_loop():
        if asyncio.iscoroutine(work):
            work.close()
        raise KettleError(
            "An async function cannot run while a synchronous call holds up the event loop. Use "
            "`await agent.arun(...)` or `await run.acall(...)`."
        )
    try:
        if loop := _callers_loop.get():
            return asyncio.run_coroutine_threadsafe(watched(), loop).result()
        return asyncio.run(watched())
    except (asyncio.CancelledError, CancelledError):  # each way of waiting has its own kind
        raise Unfinished("was cancelled") from None


def within(seconds: float, function: Callable[[], Any]) -> Any:
    """What `function` comes to, or `Unfinished` if that takes longer than `seconds`.

    Python cannot kill a thread, so the function runs in one that we can leave behind. Async work
    is cancelled then, and any agent that the function has started is told to stop.
    """
    done, stop = threading.Event(), threading.Event()
    job = _Job(lambda: run_to_end(function(), stop.is_set), stop, when_done=done.set)
    job.daemon = True  # the program may exit while a tool still hangs
    job.start()
    try:
        if not done.wait(seconds):
            raise Unfinished(f"did not finish within {seconds:g} seconds")
    except BaseException:  # Ctrl-C gives up on it too
        stop.set()
        raise
    return job.result()


async def run_in_thread(function: Callable[[], Value]) -> Value:
    """Call `function` in a thread, and meanwhile await its async tools on this event loop.

    If we are cancelled, its runs are told to stop, and we wait until they have.
    """
    import asyncio

    loop, done, stop = asyncio.get_running_loop(), asyncio.Event(), threading.Event()

    def work() -> Value:
        _callers_loop.set(loop)
        return function()

    def wake_the_caller() -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(done.set)

    job = _Job(work, stop, when_done=wake_the_caller)
    job.start()
    try:
        await done.wait()
    except asyncio.CancelledError:
        stop.set()
        await done.wait()
        raise
    value: Value = job.result()
    return value


class _Job(threading.Thread):
    """A function in a thread of its own, which still knows the run that it is part of.

    We avoid a pool, because a hundred conversations would queue for its few threads.
    """

    def __init__(
        self, function: Callable[[], Any], stop: threading.Event, when_done: Callable[[], None]
    ) -> None:
        super().__init__(target=copy_context().run, args=(self._work, function, stop, when_done))
        self.value: Any = None
        self.error: BaseException | None = None

    def _work(
        self, function: Callable[[], Any], stop: threading.Event, when_done: Callable[[], None]
    ) -> None:
        stop_with(stop)
        try:
            self.value = function()
        except BaseException as error:
            self.error = error
        when_done()

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value
