"""Text files that are only ever added to, and that a crash must neither spoil nor double."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..files import append_locked, append_whole, open_private, read_at, sync_folder


def append_line(path: Path, line: str) -> None:
    """Add one line, and return once it is on the disk."""
    with open(open_private(path), "rb") as file:
        append_locked(file.fileno(), line)
        os.fsync(file.fileno())


def append_once(path: Path, lines: Sequence[str]) -> None:
    """Make the file end with these lines, whether a crash left none of them there, some, or all.

    The caller must be the only writer, and must repeat an unfinished append before any other.
    """
    with open(open_private(path), "rb") as file:
        if not lines:
            return
        # `data` begins with the line break before it, and the file's start counts as one.
        fd, data = file.fileno(), "".join(f"\n{line}" for line in lines).encode() + b"\n"
        size = os.lseek(fd, 0, os.SEEK_END)
        start = max(0, size - 2 * len(data))  # with room for what an editor did since the crash
        tail = (b"" if start else b"\n") + read_at(fd, size - start, start).replace(b"\r\n", b"\n")
        if data not in tail:
            ends = (tail[found.start() :] for found in re.finditer(b"\n", tail))
            written = next((end for end in ends if data.startswith(end)), b"")
            append_whole(fd, data[len(written) :], size)
        os.fsync(fd)
        if not size:
            sync_folder(path.parent)
