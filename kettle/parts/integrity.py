"""Whether a workdir is still one whole: a sound log, and every store as far along as the log says.

An agent knows what it has done only from its stores. With one of them missing or out of date it
would do the same things again, so real work stops until a person has looked.
"""

from __future__ import annotations

import os
from pathlib import Path

from ..audit import REAL_WORK
from ..chain import examine, head_path
from ..errors import RecordError
from .logs import LOG
from .series import examine_series
from .stamps import read_stamp, store_records


def find_loss(log: Path) -> str | None:
    """One sentence on what was lost from this log or from the stores beside it, or None."""
    return _loss_in_log(log) or _loss_in_stores(log)


def stores_beside(log: Path) -> list[Path]:
    """The stores that a log speaks for. Only a workdir's own log speaks for any."""
    if log.name != LOG:
        return []
    # Every `Database` has a lock file, which lets us find it whatever it is called.
    locked = [path.with_suffix("") for path in log.parent.glob("*.*.lock")]
    stores = {*log.parent.glob("*.db"), *locked}
    return sorted(path for path in stores if path.is_file() and not path.name.startswith(LOG))


def _loss_in_log(log: Path) -> str | None:
    had_head = os.path.exists(head_path(log))
    verdict = examine(log)
    if not had_head and os.path.exists(head_path(log)):  # the log was begun while we looked
        verdict = examine(log)
    if verdict.state == "unreadable":
        raise RecordError(f"Cannot read the audit log {log}, so nothing ran.")
    if verdict.state in ("altered", "cut short"):
        return f"The audit log {log} is {verdict.state} at line {verdict.line}"
    if not log.with_name(REAL_WORK).exists():
        return None
    if verdict.shows_a_loss or (verdict.records and not os.path.exists(head_path(log))):
        return f"The head file of the audit log {log} is gone, so its tail may have been cut off"
    ledger = log.with_name("ledger.jsonl")
    if verdict.state == "empty" and ledger.is_file() and ledger.stat().st_size:
        return f"The audit log {log} is gone, although the ledger beside it lists model calls"
    return None


def _loss_in_stores(log: Path) -> str | None:
    # We read the log first. An agent may be at work just now, and its stores are always ahead.
    logged: dict[str, int] = {}
    for record in store_records(log):
        logged[record.name] = max(record.changes, logged.get(record.name, 0))
    for name in sorted({*logged, *(store.name for store in stores_beside(log))}):
        if loss := _loss_in_store(log, log.parent / name, logged.get(name, 0)):
            return loss
    return None


def _loss_in_store(log: Path, store: Path, logged: int) -> str | None:
    if not store.is_file():
        return f"{store} is missing, so work that the audit log shows as done could be done again"
    stamp = read_stamp(store)
    if stamp.changes < logged:
        lacking = (r for r in store_records(log) if r.name == store.name)
        since = next((r.time for r in lacking if r.changes > stamp.changes), "")
        return (
            f"{store} is behind the audit log: it lacks the changes from {since[:19]} UTC on, so "
            "work that was done could be done again"
        )
    if stamp.changes > logged and stamp.log_hash and not _has_hash(log, stamp.log_hash):
        return f"The audit log {log} is missing, or is older than {store.name}"
    return None


def _has_hash(log: Path, wanted: str) -> bool:
    """A crash can leave a store ahead of its log, but the log then still holds the stamp's hash."""
    sound = ("intact", "torn")
    return examine(log, wanted).state in sound or (
        examine_series(log, wanted)[0].verdict.state in sound
    )
