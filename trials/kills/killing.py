"""What the subjects share: starting a program, killing it in mid-work, and reading its log."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random
from typing import Any

from kettle import verify

from .. import ROOT, Fault, require

Process = subprocess.Popen[bytes]
MAX_WAIT_SECONDS = 120


def start(*words: object, **streams: Any) -> Process:
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **streams}
    command = [sys.executable, *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, **streams)


def finish(process: Process) -> bytes:
    """Wait for a program, which must work unless it is killed, and return its piped output."""
    output, errors = process.communicate()
    has_worked = process.returncode in (0, -signal.SIGKILL)
    require(has_worked, f"A program exited with {process.returncode}: {errors.decode()}")
    return output


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def wait_for_a_moment(random: Random, process: Process, log: Path, span: int) -> None:
    """Wait until the log has grown by up to `span` bytes, and then for up to 2 ms more.

    A delay from the start would mostly end during Python's imports, where no harm can be done.
    """
    size = size_of(log) + random.randint(1, span)
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while size_of(log) < size and process.poll() is None:
        if time.monotonic() > deadline:
            process.kill()
            raise Fault(f"The program has stopped writing to {log.name}.")
        time.sleep(0.0002)
    time.sleep(random.uniform(0, 0.002))


def kill(process: Process) -> bool:
    """Kill a program, and say whether that came before it had ended by itself."""
    process.kill()
    finish(process)
    return process.returncode != 0


def records_in(log: Path, event: str) -> list[dict[str, Any]]:
    """The log's records of one kind, once its chain has been verified."""
    require(verify(log) == (True, None), "The audit log does not verify.")
    return [record for record in map(json.loads, lines_in(log)) if record["event"] == event]


def runs_cut_off(log: Path) -> int:
    return len(records_in(log, "run_start")) - len(records_in(log, "run_end"))


def lines_in(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []
