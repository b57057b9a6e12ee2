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

# To fork is to make a duplicate of a running process, which takes only a millisecond. So a launcher
# that forks can serve a whole class. Windows cannot fork, and macOS's own libraries may crash after
# it. There a launcher does one job itself, and the next job gets a new launcher.
CAN_FORK = sys.platform == "linux"
# The code under test gets only these environment variables, so that it cannot read an API key.
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LANG", "LC_ALL", "LD_LIBRARY_PATH")
# The folder that holds kettle/, found without pathlib, which is slow to import.
ABOVE_KETTLE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
START = """\
import gc, os, sys

# Keep the jobs for ourselves. Whoever else reads standard input finds it empty.
jobs = open(os.dup(0), "rb")
reading_end, writing_end = os.pipe()
os.dup2(reading_end, 0)
os.close(reading_end)
os.close(writing_end)

# Python would split PYTHONPATH at a colon in a folder's name, so we also add it in one piece.
sys.path.insert(0, os.environ["PYTHONPATH"])
gc.disable()  # the collector would find no garbage while modules load
from kettle.course.standby import serve
gc.freeze()
gc.enable()
serve(jobs, forks=sys.argv[1] == "True")
"""


class Launcher:
    """Runs one job at a time, with the kettle/ that lies in `folder`. Close it afterwards."""

    def __init__(self, folder: str = ABOVE_KETTLE, expects_many_jobs: bool = False) -> None:
        self.folder = folder
        self._was_stopped = False
        # A forked process runs a little more slowly, so a single job is quicker without one.
        self._start(forks=CAN_FORK and expects_many_jobs)

    def _start(self, forks: bool) -> None:
        variables = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        self._process = subprocess.Popen(
            # -S: lessons need no installed package, and looking for them slows every start.
            [sys.executable, "-S", "-c", START, str(forks)],
            cwd=self.folder,
            env={**variables, "PYTHONPATH": self.folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._jobs, self._replies = self._process.stdin, self._process.stdout

    def run(self, job: str, seconds: float) -> str | None:
        """Wait until the job is over, or end it after `seconds`. If it never began, say why."""
        if self._was_stopped:
            raise InterruptedError("The tests were stopped.")
        if self._process.poll() is not None:
            self.close()
            self._start(forks=CAN_FORK)  # after a second job, more are likely to come
        backstop = threading.Timer(seconds, self._process.kill)
        backstop.start()
        try:
            with suppress(OSError):  # if the launcher has died, its last words will say why
                self._jobs.write(f"{job}\n".encode())
                self._jobs.flush()
            return self._wait_for_the_job()
        finally:
            backstop.cancel()

    def _wait_for_the_job(self) -> str | None:
        last_words, job_process = b"", None
        try:
            while (line := self._replies.readline()) and line.strip() != b"ended":
                if line.startswith(b"began "):
                    job_process = int(line.split()[1])
                last_words += line
            if not line:  # the launcher has died, or is doing the job itself
                self._process.wait()
        finally:
            if job_process:
                _end_group(job_process)
        return None if job_process else last_words.decode(errors="replace")

    def stop(self) -> None:
        """From another thread: end the job that is running, and refuse any more."""
        self._was_stopped = True
        self._process.kill()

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
