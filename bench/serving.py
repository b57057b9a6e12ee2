"""A lesson's `serve` command in a process of its own, for the timings and for the tests."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

from kettle.parts.hosting import Host


def wait_until(is_so: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not is_so():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} seconds.")
        time.sleep(0.01)


class Server:
    """Use it in a `with`. What it prints goes to `output`, beside the workdir."""

    def __init__(self, script: Path, workdir: Path, *flags: object, **variables: str) -> None:
        words = (sys.executable, script, "serve", "--port", 0, "--workdir", workdir, *flags)
        self._command, self._variables = list(map(str, words)), {**os.environ, **variables}
        self.output = workdir.with_suffix(".out")

    def __enter__(self) -> Server:
        with open(self.output, "wb") as file:
            self.process = subprocess.Popen(
                self._command, stdout=file, stderr=file, env=self._variables
            )
        wait_until(lambda: "Ctrl-C" in self.said() or self.process.poll() is not None)
        found = re.search(r"http://(.+):([0-9]+)/\S* \((\w+)\)", self.said())
        if not found:
            raise RuntimeError(f"The server did not start: {self.said()}")
        self.host = Host(found[1], int(found[2]), found[3])
        return self

    def __exit__(self, *details: object) -> None:
        self.process.kill()  # kill -9: there is no gentler way out that needs testing
        self.process.wait()

    def restart(self) -> None:
        self.__exit__()
        self.__enter__()

    def said(self) -> str:
        return self.output.read_text(encoding="utf-8", errors="replace")

    def megabytes(self) -> float:
        command = ["ps", "-o", "rss=", "-p", str(self.process.pid)]
        return int(subprocess.check_output(command)) / 1024
