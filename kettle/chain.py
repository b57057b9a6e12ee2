"""The audit log's hash chain: how a line is sealed, and how a log is verified.

Each line ends with the SHA-256 of the hash before it plus its own bytes. Change a line and its
hash no longer fits. A chain cannot show that its end was cut off, so a small head file beside
the log remembers how far it got. Whoever can rewrite both files can still forge everything;
only a head hash that was kept somewhere else exposes that.
"""

from __future__ import annotations

import re
from contextlib import ExitStack, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .files import lock, read_at, unlock

FIRST_HASH = b"0" * 64
MAX_LINE = 32_000_000
SEAL = b'%b, "hash": "%b"}\n'
SEAL_SIZE = len(SEAL % (b"", FIRST_HASH))
HEAD = b"kettle-head 1 %012d %016d %b\n"  # fixed width, so it can be overwritten in place
HEAD_BYTES = 128
HEAD_PATTERN = re.compile(rb"kettle-head 1 (\d{12}) (\d{16}) ([0-9a-f]{64})")
LOG_CUT = rb'{[^{]{,200}?, "event": "log_cut"'  # a writer found the tail gone
_EMPTY_HASHER = sha256()  # to copy it is quicker than to have OpenSSL look SHA-256 up each time


class Head(NamedTuple):
    """How far the log had got when it was last written."""

    records: int
    size: int
    hash: bytes


START = Head(records=0, size=0, hash=FIRST_HASH)


class Verdict(NamedTuple):
    """What verifying a log found."""

    state: str  # intact, altered, cut short, torn, rewritten, empty or unreadable
    line: int | None  # the first bad line, counted from 1
    records: int = 0  # how many lines are good before it
    hash: str = ""  # the last good line's hash
    has_head: bool = False
    size: int = 0  # the bytes of the good lines

    @property
    def shows_a_loss(self) -> bool:
        """Whether records were changed or may be gone. What a crash leaves does not count.

        A crash can tear the last line, or come before the first record has its head.
        """
        return self.state in ("altered", "cut short") or (self.records > 1 and not self.has_head)


def seal(body: bytes, previous: bytes) -> tuple[bytes, bytes]:
    """The finished line and its hash. `body` is a JSON object without its closing brace."""
    hasher = _EMPTY_HASHER.copy()
    hasher.update(previous + body)
    digest = hasher.hexdigest().encode()
    return SEAL % (body, digest), digest


def head_path(log: str | Path) -> str:
    """The name of the head file that lies beside a log."""
    return f"{log}.head"


def read_head(fd: int) -> Head | None:
    """What an open head file says, or None if it is empty or damaged."""
    found = HEAD_PATTERN.match(read_at(fd, HEAD_BYTES, 0))
    return Head(int(found[1]), int(found[2]), found[3]) if found else None


def verify(path: str | Path) -> tuple[bool, int | None]:
    """`(True, None)`, or `(False, the first bad line)`."""
    verdict = examine(path)
    return verdict.state == "intact", verdict.line


def examine(path: str | Path, kept_hash: str | None = None, start: Head = START) -> Verdict:
    """Verify a log and say what is wrong. `kept_hash` is a head hash from an earlier day.

    If you have just verified the log's first records, `start` says where those end.
    """
    with ExitStack() as stack:
        head = None
        try:
            with suppress(FileNotFoundError):
                fd = stack.enter_context(open(head_path(path), "rb")).fileno()
                lock(fd)  # writers wait, so a line that is being written is not taken for torn
                stack.callback(unlock, fd)
                head = read_head(fd)
            return scan(stack.enter_context(open(path, "rb")), head, kept_hash, start)
        except FileNotFoundError:
            return Verdict("cut short" if head else "empty", 1, has_head=head is not None)
        except (OSError, ValueError):  # the second is for a name that no file can have
            return Verdict("unreadable", 1)


def scan(
    log: BinaryIO, head: Head | None, kept_hash: str | None = None, start: Head = START
) -> Verdict:
    """Follow the chain from `start`, and stop at the first line that does not fit."""
    good, size, previous = start
    state = "intact"
    if size:  # a pipe cannot seek, and can still be verified from its beginning
        log.seek(size)
    promised = head.records if head else 0
    sought = kept_hash.strip().lower().encode("ascii", "replace") if kept_hash else None
    for raw in iter(partial(log.readline, MAX_LINE), b""):
        line, digest = seal(raw[:-SEAL_SIZE], previous)
        if line != raw:  # git or an editor may have changed the line end, and that is no edit
            tidy = raw.removesuffix(b"\n").removesuffix(b"\r") + b"\n"
            line, digest = seal(tidy[:-SEAL_SIZE], previous)
            if line != tidy:
                state = _kind_of_damage(raw, log.readline(MAX_LINE), was_promised=good < promised)
                break
        if good + 1 == promised and head and digest != head.hash:
            state = "altered"
            break
        if digest == sought:
            sought = None
        previous, good, size = digest, good + 1, size + len(raw)
    if state == "intact" and good < promised:
        state = "cut short"
    elif state == "intact" and not good:
        state = "empty"
    elif state in ("intact", "torn") and sought:
        return Verdict("rewritten", 1, good, previous.decode(), head is not None)
    bad_line = None if state == "intact" else good + 1
    return Verdict(state, bad_line, good, previous.decode(), head is not None, size)


def _kind_of_damage(raw: bytes, next_line: bytes, was_promised: bool) -> str:
    looks_sealed = re.search(rb'"hash": "\w{64}"}\s*\Z', raw[-100:])
    if re.match(LOG_CUT, raw) or (re.match(LOG_CUT, next_line) and not looks_sealed):
        return "cut short"
    if raw.endswith(b"\n") or looks_sealed or len(raw) == MAX_LINE:
        return "altered"
    # The head moves only after a whole line is written, so a crash never tears a promised line.
    return "cut short" if was_promised else "torn"
