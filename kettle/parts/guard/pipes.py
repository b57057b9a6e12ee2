"""The server's process, and the threads that wait for lines so that the guard never has to."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO, NamedTuple

from ...errors import InputError

HOST, SERVER = "host", "server"
# The host's limit is lower because its calls go into the log whole.
MAX_LINE_BYTES = {HOST: 10_000_000, SERVER: 100_000_000}
# A sender that is this far ahead of us has to wait, so that the memory cannot fill up. The server
# has room for an answer to every open request. Without that, it could be waiting for us to read
# while we wait for it to read, and neither would ever go on.
MAX_UNREAD_LINES = {HOST: 100, SERVER: 100_000}
BYTES_AT_EACH_END = 1000  # all that we keep of a line that is over the limit
SECONDS_TO_EXIT = 1


class Arrival(NamedTuple):
    """One line from the host or the server. An empty one means that the sender has hung up."""

    sender: str
    line: bytes | None  # None if it was over the limit
    ends: bytes = b""  # in that case, how it began and ended


def listen(sender: str, descriptor: int, inbox: SimpleQueue[Arrival]) -> None:
    """From now on, put each line that can be read from a file descriptor into the inbox."""
    # A daemon, because nothing can interrupt its wait for the next line.
    threading.Thread(target=_read_lines, args=(sender, descriptor, inbox), daemon=True).start()


def _read_lines(sender: str, descriptor: int, inbox: SimpleQueue[Arrival]) -> None:
    limit = MAX_LINE_BYTES[sender]
    with suppress(OSError), open(descriptor, "rb", buffering=65536) as stream:
        while line := stream.readline(limit):
            if len(line) == limit and not line.endswith(b"\n"):
                inbox.put(Arrival(sender, None, _skip_long_line(line, stream)))
            else:
                inbox.put(Arrival(sender, line))
            while inbox.qsize() > MAX_UNREAD_LINES[sender]:
                time.sleep(0.005)
    inbox.put(Arrival(sender, b""))


def _skip_long_line(start: bytes, stream: BinaryIO) -> bytes:
    """Read on to the end of a line, and give only its first and last bytes."""
    end = start[-BYTES_AT_EACH_END:]
    while not end.endswith(b"\n") and (more := stream.readline(65536)):
        end = (end + more)[-BYTES_AT_EACH_END:]
    return start[:BYTES_AT_EACH_END] + end


class ServerProcess:
    """A running server, whose lines go to `inbox`. Its standard error is ours."""

    def __init__(self, command: Sequence[str | Path], inbox: SimpleQueue[Arrival]) -> None:
        program, *words = map(str, command)
        found = shutil.which(program)  # on Windows, this is what makes npx into npx.cmd
        if found is None:
            raise InputError(f"Cannot start the server: there is no program {program}.")
        ours, theirs = os.pipe()
        try:
            self.process = subprocess.Popen([found, *words], stdin=subprocess.PIPE, stdout=theirs)
        except OSError as error:
            os.close(ours)
            raise InputError(f"Cannot start the server {program}: {error.strerror}.") from None
        finally:
            os.close(theirs)
        listen(SERVER, ours, inbox)

    def send(self, line: bytes) -> None:
        """If the server has gone, the end of its output will tell us."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.write(line)
            self.process.stdin.flush()

    def stop(self) -> None:
        """Close its input, which asks it to exit. If it does not, insist."""
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()
        for insist in (self.process.terminate, self.process.kill):
            try:
                self.process.wait(SECONDS_TO_EXIT)
            except subprocess.TimeoutExpired:
                insist()
        self.process.wait()
