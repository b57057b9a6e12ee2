"""Locking, appending and bounded reading, on POSIX and on Windows."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

if sys.platform == "win32":
    import msvcrt
    import time
    from contextlib import suppress

    BINARY = os.O_BINARY
    # Windows locks stop readers too, so lock one byte far past the content.
    LOCK_AT = 2**31 - 2

    def open_file(path: str | Path, flags: int, mode: int = 0o777) -> int:
        """Windows refuses a file for the instant in which another program renames or removes it."""
        for _ in range(200):
            with suppress(PermissionError):
                return os.open(path, flags, mode)
            time.sleep(0.01)
        return os.open(path, flags, mode)

    def lock(fd: int) -> None:
        while not try_lock(fd):
            time.sleep(0.001)

    def try_lock(fd: int) -> bool:
        os.lseek(fd, LOCK_AT, os.SEEK_SET)
        try:
            msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def unlock(fd: int) -> None:
        os.lseek(fd, LOCK_AT, os.SEEK_SET)
        msvcrt.locking(fd, msvcrt.LK_UNLCK, 1)

    def read_at(fd: int, count: int, offset: int) -> bytes:
        os.lseek(fd, offset, os.SEEK_SET)
        return os.read(fd, count)

    def write_at(fd: int, data: bytes, offset: int) -> int:
        os.lseek(fd, offset, os.SEEK_SET)
        return os.write(fd, data)

    def sync_folder(folder: Path) -> None:
        """Windows cannot open a folder to sync it; NTFS journals new names itself."""

else:
    import fcntl

    BINARY = 0
    open_file = os.open
    read_at = os.pread
    write_at = os.pwrite

    def lock(fd: int) -> None:
        """Wait for sole use of a file. The system frees the lock if its holder dies."""
        fcntl.flock(fd, fcntl.LOCK_EX)

    def try_lock(fd: int) -> bool:
        """Take the lock only if it is free."""
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def unlock(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_UN)

    def sync_folder(folder: Path) -> None:
        """Make the names of new files survive a power cut."""
        fd = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)


def open_private(path: str | Path, append: bool = True) -> int:
    """Open a file to read and write. A new one is readable by its owner only."""
    flags = os.O_RDWR | BINARY | (os.O_APPEND if append else 0)
    try:
        return open_file(path, flags)  # quicker than with O_CREAT, and the file is usually there
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return open_file(path, flags | os.O_CREAT, 0o600)


@contextmanager
def locked(path: str | Path) -> Iterator[None]:
    """Hold a lock file for the length of a `with` block, waiting for whoever holds it now."""
    with open(open_private(path), "rb") as file:
        lock(file.fileno())
        yield


def append_whole(fd: int, data: bytes, size_before: int) -> None:
    """Append all of `data` or none of it, so that a full disk leaves no half line."""
    written = os.write(fd, data)
    try:
        while written < len(data):
            written += os.write(fd, data[written:])
    except OSError:
        os.ftruncate(fd, size_before)
        raise


def append_locked(fd: int, line: str, known_end: int = 0) -> int:
    """Append one line under the file's lock, first ending a line that a crash left open.

    Returns where the file now ends. Given back as `known_end`, that spares a look at the last line.
    """
    lock(fd)
    try:
        size = os.lseek(fd, 0, os.SEEK_END)
        is_open = size not in (0, known_end) and read_at(fd, 1, size - 1) != b"\n"
        data = f"\n{line}\n".encode() if is_open else f"{line}\n".encode()
        append_whole(fd, data, size)
    finally:
        unlock(fd)
    return size + len(data)


def read_limited(path: str | Path, limit: int) -> bytes:
    """A file that a user named. One over `limit` bytes is refused without being read whole."""
    try:
        with open(path, "rb") as file:
            # Python sets aside room for all that we ask for, so ask for little at first.
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, limit) + 1)
            if len(data) > size:  # a pipe, or a file that is growing
                data += file.read(limit + 1 - len(data))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 1_000_000} MB")
    return data


def read_text(path: Path, limit: int) -> str:
    """A text file that a user wrote, with plain line ends however it was saved."""
    try:
        text = read_limited(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
