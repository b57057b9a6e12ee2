"""A claim on one piece of work, so that no two processes are at it at once."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from ..files import lock, open_private, try_lock


@contextmanager
def claimed(workdir: Path, name: str, wait: bool) -> Iterator[bool]:
    """Hold the claim with this name, and say whether we got it. With `wait`, we always do.

    A claim is a lock on a file, which the system frees the moment that its holder dies.
    """
    path = workdir / "claims" / sha256(name.encode("utf-8", "replace")).hexdigest()[:32]
    while True:
        with open(open_private(path), "rb") as file:
            if wait:
                lock(file.fileno())
            elif not try_lock(file.fileno()):
                yield False
                return
            if _is_at(path, file):  # if not, the last holder removed it while we waited
                try:
                    yield True
                finally:
                    _remove(path, file)
                return


def _is_at(path: Path, file: BinaryIO) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _remove(path: Path, file: BinaryIO) -> None:
    """Remove it while we still hold it. Windows cannot, but removes none that another has open."""
    if os.name == "nt":
        file.close()
    with suppress(OSError):
        path.unlink()
