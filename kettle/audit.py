"""The record of what an agent did: one JSON object a line, sealed as chain.py describes."""

from __future__ import annotations

import os
import stat
import threading
from pathlib import Path
from typing import Any

from .chain import FIRST_HASH, HEAD, HEAD_BYTES, MAX_LINE, Head, head_path, read_head, scan, seal
from .clock import timestamp
from .errors import RecordError
from .files import append_whole, lock, open_private, read_at, sync_folder, unlock, write_at
from .jsontext import to_json
from .masking import SECRETS, masked_json, notice_api_key

VERSION = 1
REAL_WORK = ".real-work"  # beside a log, this file means that nothing may be added after damage


class AuditLog:
    """Names a log. Any number of threads and processes may append to it at once."""

    def __init__(self, path: str | Path) -> None:
        notice_api_key()
        self.path = Path(path).absolute()
        self.log_name, self.head_name = str(self.path), head_path(self.path)
        self.folder_synced = False
        self.last_head = (b"", (0, -1, FIRST_HASH))  # what we last wrote there, and what it says

    def open(self, run_id: str) -> AuditWriter:
        """A writer whose records all carry this run's id."""
        return AuditWriter(self, run_id)

    def cannot_write(self, cause: object) -> RecordError:
        """The error that ends a run when the log fails."""
        return RecordError(f"Cannot write the audit log {self.path}: {cause}")


class AuditWriter:
    """One run's hold on the log. Close it, or use `with`."""

    def __init__(self, log: AuditLog, run_id: str) -> None:
        self.log = log
        self._run = to_json(run_id)
        self._records, self._size, self._hash = 0, -1, FIRST_HASH  # the log's end, as last seen
        self._last_head = log.last_head  # taken before we open the log, so it describes our file
        self._fd = self._head_fd = -1
        self._one_thread = threading.Lock()  # a file's lock does not keep its own threads apart
        try:
            self._fd = open_private(log.log_name)
            self._head_fd = open_private(log.head_name, append=False)
        except OSError as error:
            self.close()
            raise log.cannot_write(error.strerror) from None

    def write(self, event: str, fields: dict[str, Any], sync: bool = False) -> None:
        """Append a record. With `sync` it is on the disk, not just in memory, on return."""
        content = _content(event, fields)  # made first, so that the lock is held for less time
        try:
            with self._one_thread:
                lock(self._head_fd)
                try:
                    size = os.lseek(self._fd, 0, os.SEEK_END)
                    if size != self._size:  # our first record, or someone else wrote meanwhile
                        self._find_end(size)
                    self._append(content)
                    if sync and self._was_replaced():  # as an editor would do
                        raise self.log.cannot_write("it was replaced during the run")
                finally:
                    unlock(self._head_fd)
                if sync:
                    self._sync()
        except OSError as error:
            raise self.log.cannot_write(error.strerror) from None

    def write_last(self, event: str, fields: dict[str, Any]) -> Head:
        """End a log that is about to be replaced. The caller holds the lock on the head file.

        Every other writer sees that the file has grown, looks again, and so finds the new log.
        """
        self._find_end(os.lseek(self._fd, 0, os.SEEK_END))
        self._append(_content(event, fields))
        self._sync()
        return Head(self._records, self._size, self._hash)

    def _append(self, content: str) -> None:
        records = self._records + 1
        body = (
            f'{{"v": {VERSION}, "seq": {records}, "time": "{timestamp()}", "run": {self._run}, '
            f"{content}"
        )
        line, digest = seal(body.encode(), self._hash)
        if len(line) >= MAX_LINE:
            raise self.log.cannot_write("a record is over the limit of 32 MB")
        append_whole(self._fd, line, self._size)
        end = (records, self._size + len(line), digest)
        self._records, self._size, self._hash = end
        head = HEAD % end
        write_at(self._head_fd, head, 0)
        self.log.last_head = (head, end)

    def _sync(self) -> None:
        os.fsync(self._fd)
        if not self.log.folder_synced:
            sync_folder(self.log.path.parent)
            self.log.folder_synced = True

    def _was_replaced(self) -> bool:
        return not os.path.samestat(os.fstat(self._fd), os.stat(self.log.path))

    def _find_end(self, size: int) -> None:
        written, end = self._last_head
        if end[1] == size and read_at(self._head_fd, HEAD_BYTES, 0) == written:
            self._records, self._size, self._hash = end  # the usual case, with nothing to parse
            return
        if self._was_replaced():  # a new log was started, so we go on in that one
            old_fd, self._fd = self._fd, open_private(self.log.log_name)
            os.close(old_fd)
            size = os.lseek(self._fd, 0, os.SEEK_END)
        head = read_head(self._head_fd)
        if head and head.size == size:
            self._records, self._size, self._hash = head
        else:
            self._recover(head, size)

    def _recover(self, head: Head | None, size: int) -> None:
        """The log is new, or not as its head says. Go on without hiding what happened."""
        if not stat.S_ISREG(os.fstat(self._fd).st_mode):
            raise self.log.cannot_write("it is not an ordinary file")
        os.chmod(self.log.path, 0o600)
        with open(self._fd, "rb", closefd=False) as file:
            file.seek(0)
            verdict = scan(file, head)
            file.seek(max(0, size - (MAX_LINE if verdict.state == "torn" else 1)))
            unfinished = file.read().rpartition(b"\n")[2]
        if verdict.shows_a_loss and self.log.path.with_name(REAL_WORK).exists():
            raise self.log.cannot_write("it, or its head file, was changed or cut")
        self._records, self._size, self._hash = verdict.records, size, verdict.hash.encode()
        if verdict.state == "torn":
            self._set_aside(unfinished)
            return
        if head and verdict.state != "intact":
            # Chain on from the head, not from what is left, so the gap stays visible for good.
            self._records, self._hash = head.records, head.hash
        if unfinished:
            # A line that was cut midway must not swallow the next record.
            append_whole(self._fd, b"\n", size)
            self._size += 1
        if verdict.state == "cut short":
            self._append(_content("log_cut", {"records_left": verdict.records}))

    def _set_aside(self, fragment: bytes) -> None:
        kept_in = f"{self.log.path}.torn"
        with open(open_private(kept_in), "ab") as file:
            file.write(fragment + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._size -= len(fragment)
        os.ftruncate(self._fd, self._size)
        self._append(
            _content("log_recovered", {"bytes": len(fragment), "kept_in": Path(kept_in).name})
        )

    def close(self) -> None:
        """Let go of the log and its head file."""
        with self._one_thread:
            for fd in (self._fd, self._head_fd):
                if fd >= 0:
                    os.close(fd)
            self._fd = self._head_fd = -1

    def __enter__(self) -> AuditWriter:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def _content(event: str, fields: dict[str, Any]) -> str:
    """A record's event and fields, as the inside of a JSON object."""
    if not fields:
        return f'"event": "{event}"'
    text = to_json(fields)
    return f'"event": "{event}", {(masked_json(text) if SECRETS else text)[1:-1]}'
