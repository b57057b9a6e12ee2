"""What a launcher's process does: import what tests need, and then start each job that comes in.

A job is one line of JSON on standard input. The answer on standard output is "began" with the
number of the job's process, and later "ended". launching.py is the other side.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from typing import Any, NoReturn

# Nearly every lesson uses these, so they are imported here, once, rather than in every job.
from .. import loop, scripted, signatures  # noqa: F401
from ..parts import tables  # noqa: F401
from .runner import run_tests


def serve(forks: bool) -> None:
    """Do each job in a copy of this process. Without `forks`, do the first job here, and exit."""
    for line in sys.stdin:
        if sys.platform == "linux" and forks:
            if copy := os.fork():
                os.waitpid(copy, 0)
                print("ended", flush=True)
                continue
            os.setsid()  # a group of its own, so that all that it starts can be ended with it
        _do(json.loads(line))


def _do(job: dict[str, Any]) -> NoReturn:
    try:
        print("began", os.getpid(), flush=True)
        _leave_the_launchers_pipes(job["events"], job["errors"])
        os.chdir(job["home"])
        os.environ.update(job["variables"])
        run_tests(job["lesson"], job["seconds"], job["numbers"], job["key"])
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)  # a thread that the learner's code left running would hold up a normal exit


def _leave_the_launchers_pipes(events: str, errors: str) -> None:
    """Write to these two files, and read from a pipe that is empty, so that input() fails."""
    for stream, path in ((1, events), (2, errors)):
        with open(path, "wb") as file:
            os.dup2(file.fileno(), stream)
    reading_end, writing_end = os.pipe()
    os.close(writing_end)
    os.dup2(reading_end, 0)
    os.close(reading_end)
