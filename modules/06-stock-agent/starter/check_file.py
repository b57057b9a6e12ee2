"""stock-check.txt, which is only ever added to. Nothing to write here."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from kettle.files import append_whole, open_private, read_at, sync_folder

NAME = "stock-check.txt"
NOT_CHECKED = "not checked"


def format_line(order_id: str, product: str, verdict: str) -> str:
    # In quotes, a product that is called "LT-101 OK" cannot pass for a verdict.
    name = product if re.fullmatch(r'[^\s"]+', product) else json.dumps(product, ensure_ascii=False)
    return f"{order_id} {name} {verdict}"


def append_once(path: Path, lines: list[str]) -> None:
    """Make the file end with these lines. After a crash, only what is missing is added.

    The queue repeats an unfinished order before any other, so its lines can only be at the end.
    """
    data = "".join(f"\n{line}" for line in lines).encode() + b"\n"
    fd = open_private(path)
    try:
        size = os.lseek(fd, 0, os.SEEK_END)
        start = max(0, size - len(data))
        # `data` begins with the line break before it, and the file's start counts as one.
        tail = (b"" if start else b"\n") + read_at(fd, size - start, start)
        ends = (tail[found.start() :] for found in re.finditer(b"\n", tail))
        written = next((end for end in ends if data.startswith(end)), b"")
        append_whole(fd, data[len(written) :], size)
        os.fsync(fd)
        if not size:
            sync_folder(path.parent)
    finally:
        os.close(fd)


def lines_of(path: Path, order_id: str) -> list[str]:
    if not path.exists():
        return []
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return [line.rstrip("\n") for line in file if line.startswith(f"{order_id} ")]
