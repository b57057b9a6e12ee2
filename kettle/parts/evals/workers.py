"""Does an eval's trials several at a time. A real model spends nearly all of a trial waiting."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Iterator
from typing import Callable, TypeVar

from ...signals import exit_on_sigterm
from ...stopping import stop_with

Job = TypeVar("Job")


def share_out(jobs: Iterator[Job], workers: list[Callable[[Job], None]]) -> None:
    """Give each job to the next worker that is free. Each worker has a thread of its own.

    After Ctrl-C or an exception in one worker, the others stop their runs. We wait for the model
    calls that are under way, because those are being paid for and must reach the ledger.
    """
    if len(workers) == 1:
        for job in jobs:
            workers[0](job)
        return
    taking, go, stop = threading.Lock(), threading.Event(), threading.Event()
    errors: list[BaseException] = []
    ended = [threading.Event() for _ in workers]  # Ctrl-C can make Thread.join return too soon

    def keep_working(worker: Callable[[Job], None], has_ended: threading.Event) -> None:
        stop_with(stop)
        go.wait()  # no call may begin before the main thread is ready to wait for its end
        try:
            while not stop.is_set():
                with taking:
                    job = next(jobs, None)
                if job is None:
                    return
                worker(job)
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            has_ended.set()

    with exit_on_sigterm:
        for pair in zip(workers, ended):
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=(keep_working, *pair), daemon=True).start()
        try:
            go.set()
            _wait_for(ended)
        finally:
            stop.set()
            go.set()
            _wait_for(ended)
    if errors:
        raise errors[0]


def _wait_for(events: list[threading.Event]) -> None:
    for event in events:
        while not event.wait(0.25):  # on Windows, Ctrl-C cannot end a wait that has no limit
            pass
