"""A series of audit logs: each one's first record names the log before it, and its last hash."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..chain import Verdict, examine
from ..errors import InputError
from .logs import read_log


class Part(NamedTuple):
    """One log of a series, and what verifying it found."""

    path: Path
    verdict: Verdict


def dated_name(log: Path) -> Path:
    """A name under which to keep a log. The random part keeps two within one second apart."""
    now = time.strftime("%Y-%m-%d-%H%M%S", time.gmtime())
    return log.with_name(f"{log.stem}-{now}-{os.urandom(2).hex()}{log.suffix}")


def examine_series(log: Path, kept_hash: str | None = None, only_this: bool = False) -> list[Part]:
    """Verify a log and those before it, newest first. `kept_hash` may be in any of them."""
    parts = [Part(log, examine(log))]
    for earlier, named_hash in () if only_this else _links(log):
        verdict = examine(earlier)
        if verdict.state == "intact" and verdict.hash != named_hash:
            verdict = verdict._replace(state="swapped")
        parts.append(Part(earlier, verdict))
    if kept_hash and not any(_holds(part.path, kept_hash) for part in parts):
        parts[0] = Part(log, examine(log, kept_hash))
    return parts


def earlier_logs(log: Path) -> list[Path]:
    """The logs before this one that are still beside it, newest first."""
    return [earlier for earlier, _ in _links(log) if os.path.isfile(earlier)]


def whole_series(log: Path) -> list[Path]:
    """Those logs and this one, oldest first."""
    return [*reversed(earlier_logs(log)), log]


def series_holds(log: Path, kept_hash: str) -> bool:
    """Whether a sound log of the series has a record with this hash. The newest is tried first."""
    return any(_holds(path, kept_hash) for path in reversed(whole_series(log)))


def _links(log: Path) -> Iterator[tuple[Path, object]]:
    """Each earlier log, with the hash that the log after it says that it ends with."""
    seen = set()
    # A forged series could run in a circle, or give a name so long that Path.is_file would raise.
    while os.path.isfile(log) and log not in seen:
        seen.add(log)
        first = _first_record(log)
        if first.get("event") != "log_continued" or not isinstance(first.get("previous"), str):
            return
        log = log.parent / Path(first["previous"]).name
        yield log, first.get("head")


def _first_record(log: Path) -> dict[str, Any]:
    with suppress(InputError):  # `examine` reports a log that cannot be read
        for line in read_log(log):
            return line.record or {}
    return {}


def _holds(log: Path, kept_hash: str) -> bool:
    return examine(log, kept_hash).state in ("intact", "torn")
