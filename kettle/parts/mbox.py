"""Takes an mbox apart: the one file of many messages that Gmail, Thunderbird and Apple export."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path

from ..errors import InputError

MAX_BYTES = 200_000_000
MAX_MESSAGES = 100_000
BOM = b"\xef\xbb\xbf"
# A message starts at "From ", perhaps a sender and a date, and then headers. A line such as
# "From Monday on, ..." should have been escaped, but not every program does that.
DATED = rb".{0,300}\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\w{3} +\d+|\d+ \w{3} \d+) +\d+:\d\d.*\n"
UNDATED = rb"\S*[ \r]*\n(?=(?:[^\r\n].*\n)*?(?i:from):)"
START = rb"From (?:%s|%s)[!-9;-~]+:" % (DATED, UNDATED)
START_BYTES = 20_000  # how far to look for that
# Thunderbird only marks a message as deleted, until it next compacts the file.
DELETED = rb"(?:[^\r\n].*\n){1,5}?X-Mozilla-Status: [0-9a-f]{3}[89a-f]"


def is_mbox(path: Path) -> bool:
    """By its name, or else by how it starts: Thunderbird's files have no suffix."""
    if path.suffix.lower() == ".mbox":
        return True
    try:
        return path.is_file() and _starts_a_message(_first_bytes(path))
    except OSError:
        return False


def checked_file(path: Path) -> Path:
    """The file that has an mbox's messages, or an InputError if it cannot be read."""
    file = path / "mbox" if path.is_dir() else path  # Apple Mail exports a folder, X.mbox
    try:
        start = _first_bytes(file)
        if start and not _starts_a_message(start):
            raise InputError(f'{file}, line 1: not an mbox, which starts with a "From " line')
        if file.stat().st_size > MAX_BYTES:
            raise _too_large(file, f"{MAX_BYTES // 1_000_000} MB")
        with open(file, "rb") as content:
            blocks = iter(lambda: content.read(1_000_000), b"")
            if sum(block.count(b"\nFrom ") for block in blocks) >= MAX_MESSAGES:
                raise _too_large(file, f"{MAX_MESSAGES:,} messages")
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    return file


def messages_in(path: Path) -> Iterator[bytes]:
    """Each message as an .eml file would hold it. The mbox is only read."""
    file = checked_file(path)
    pieces: list[bytes] = []
    try:
        for piece in _pieces(file):
            if pieces and _starts_a_message(piece):
                yield from _joined(pieces)
                pieces = []
            pieces.append(piece)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    yield from _joined(pieces)


def _pieces(path: Path) -> Iterator[bytes]:
    """The whole file, cut before every line that starts with "From "."""
    import mailbox  # it is slow to import, and most inboxes are not an mbox

    blank_line = os.linesep.encode()
    with open(path, "rb") as file, closing(mailbox.mbox(path, create=False)) as box:
        # `mailbox` passes over a first message that has a BOM before its "From ".
        lines = takewhile(lambda line: not line.startswith(b"From "), file)
        first = b"".join(lines)
        offset = len(first)
        if first := first.removeprefix(BOM).lstrip():
            yield first
        for key in box.iterkeys():
            piece = box.get_file(key, from_=True).read()
            # It also drops a blank line before each cut, which matters if the cut is in a body.
            file.seek(offset + len(piece))
            if file.read(len(blank_line)) == blank_line:
                piece += blank_line
            offset += len(piece)
            yield piece


def _joined(pieces: list[bytes]) -> Iterator[bytes]:
    """The message that these pieces make, unless it is deleted."""
    whole = b"".join(pieces)
    if whole and not re.match(DELETED, whole[:START_BYTES]):
        yield re.sub(rb"\n>(?=>*From )", b"\n", whole.partition(b"\n")[2])


def _first_bytes(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(START_BYTES).removeprefix(BOM).lstrip()


def _starts_a_message(data: bytes) -> bool:
    return bool(re.match(START, data[:START_BYTES]))


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"{path}: over the limit of {limit} for an mbox; export one folder or label")
