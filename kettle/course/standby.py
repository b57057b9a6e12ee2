"""What a launcher's process does: import what tests need, and then start each job that comes in.

A job is one line of JSON. The answer on standard output is "began" with the
number of the job's process, and later "ended". launching.py is the other side.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from typing import Any, BinaryIO, NoReturn

# Nearly every lesson uses these, so they are imported here, once, rather than in every job.
from .. import loop, scripted, signatures  # noqa: F401
from ..parts import tables  # noqa: F401
from .runner import run_tests


def serve(jobs: BinaryIO, forks: bool) -> None:
    """Fork a process for each job. Without `forks`, do the first job in this one, and exit."""
    for line in jobs:
        if sys.platform == "linux" and forks:
            child = os.fork()  # this gives 0 in the new process, and its number in the original
            if child:
                os.waitpid(child, 0)
                _reply("ended")
                continue
            os.setsid()  # a group of its own, so that all that it starts can be ended with it
        jobs.close()
        _do(json.loads(line))


def _do(job: dict[str, Any]) -> NoReturn:
    try:
        os.chdir(job["home"])
        os.environ.update(job["variables"])
        with open(job["events"], "wb") as events, open(job["errors"], "wb") as errors:
            _reply(f"began {os.getpid()}")
            os.dup2(events.fileno(), 1)
            os.dup2(errors.fileno(), 2)
        run_tests(job["lesson"], job["seconds"], job["numbers"], job["key"])
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)  # a thread that the learner's code left running would hold up a normal exit


def _reply(text: str) -> None:
    """It gets a line of its own, even if an imported module has printed half a line."""
    print(f"\n{text}", flush=True)
