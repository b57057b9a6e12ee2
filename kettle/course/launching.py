"""Gives each round of tests a fresh process, without waiting each time for Python to start.

To start Python and import unittest and kettle takes longer than most lessons' tests. So a launcher
does that ahead of time, in a process that holds none of our keys, and then waits for a job.
standby.py is the code that runs in it.
"""

from __future__ import annotations

# `check` imports this file before any other, so it imports as little as it can.
import atexit
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

# A copy of a waiting process is made in a millisecond, so one launcher can serve a whole class.
# Windows cannot make such a copy, and macOS's own libraries may crash in one. There a launcher
# does one job itself, and the next job gets a new launcher.
CAN_FORK = sys.platform == "linux"
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LANG", "LC_ALL", "LD_LIBRARY_PATH")  # and so no key
# The folder that holds kettle/, found without pathlib, which is slow to import.
OUR_KIT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
# The collector would find no garbage while modules load, so it waits.
START = """\
import gc, os, sys
gc.disable()
sys.path.insert(0, os.environ["PYTHONPATH"])  # whole: Python splits it at any colon in the path
from kettle.course.standby import serve
gc.freeze()
gc.enable()
serve(forks=sys.argv[1] == "True")
"""


class Launcher:
    """Runs one job at a time, with the kettle that lies in `kit`. Close it when you are done."""

    def __init__(self, kit: str = OUR_KIT, expects_many_jobs: bool = False) -> None:
        self.kit = kit
        # A copy runs a little slower than the original, which pays off only from the second job.
        self._start(forks=CAN_FORK and expects_many_jobs)

    def _start(self, forks: bool) -> None:
        variables = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self._process = subprocess.Popen(
            # -S: lessons need no installed package, and looking for them slows every start.
            [sys.executable, "-S", "-c", START, str(forks)],
            cwd=self.kit,
            env={**variables, "PYTHONPATH": self.kit},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._replies = self._process.stdin, self._process.stdout

    def run(self, job: str, seconds: float) -> str:
        """Wait until the job is over, or end it after `seconds`. If it never began, say why."""
        if self._process.poll() is not None:
            self.close()
            self._start(forks=CAN_FORK)
        backstop = threading.Timer(seconds, self._process.kill)
        backstop.start()
        try:
            return self._see_through(job)
        finally:
            backstop.cancel()

    def _see_through(self, job: str) -> str:
        with suppress(OSError):  # if the launcher has died, its last words will say why
            self._jobs.write(f"{job}\n".encode())
            self._jobs.flush()
        last_words = b""
        while not (line := self._replies.readline()).startswith(b"began "):
            if not line:
                self._process.wait()
                return last_words.decode(errors="replace")
            last_words += line
        try:
            if not self._replies.readline():  # only a launcher that lives on says "ended"
                self._process.wait()
        finally:
            _end_group(int(line.split()[1]))
        return ""

    def close(self) -> None:
        """End the launcher's process."""
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):  # a job that it never read is dropped
            self._jobs.close()


def _end_group(leader: int) -> None:
    """End a job's process, and with it whatever the code under test has started."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


_started_ahead: list[Launcher] = []


def start_ahead() -> None:
    """Let a launcher get ready on another core while this process reads its command."""
    _started_ahead.append(Launcher())
    atexit.register(_started_ahead[-1].close)  # the command may turn out to need none


def take_launcher() -> Launcher:
    """The launcher that was started ahead, or else a new one."""
    return _started_ahead.pop() if _started_ahead else Launcher()
