"""Where a script keeps its log and outputs, and what it does when that log is damaged."""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path

from ..chain import Verdict, examine
from ..errors import InputError, RecordError
from .console import notice
from .places import practice_folder, real_folder

LOG = "audit.jsonl"
FREE_TEST_MARK = ".free-test"
REAL_MARK = ".real-work"


def practice_workdir(args: argparse.Namespace) -> Path:
    """The folder for a practice run. A damaged log is moved aside, so that practice can go on."""
    workdir = _make(args.workdir or practice_folder(args.lesson))
    if (workdir / REAL_MARK).exists():  # pointing a practice command here must not hide damage
        stop_if_damaged(workdir / LOG)
    elif damage := _damage(workdir / LOG):
        kept = _move_aside(workdir / LOG)
        if kept.exists():
            notice(f"The old log is {damage.state} at line {damage.line}. It is kept as {kept}.")
        else:
            notice(f"The old log is gone, so a new one starts. Its head is kept as {kept}.head.")
    return workdir


def free_test_workdir(args: argparse.Namespace) -> Path:
    """A practice folder whose outputs the caller may empty: a new one, or a free test's own."""
    workdir = _make(args.workdir or practice_folder(args.lesson))
    is_ours = args.workdir is None or (workdir / FREE_TEST_MARK).exists()
    if (workdir / REAL_MARK).exists() or not (is_ours or not any(workdir.iterdir())):
        raise InputError(
            f"{workdir} holds files that no free test made, and a free test empties its outputs. "
            "Give --workdir a new folder."
        )
    (workdir / FREE_TEST_MARK).touch()
    return practice_workdir(args)


def real_workdir(args: argparse.Namespace) -> Path:
    """The folder for real work, apart from practice. A damaged log stops the command."""
    workdir = _make(args.workdir or real_folder(args.lesson))
    stop_if_damaged(workdir / LOG)
    (workdir / REAL_MARK).touch()
    return workdir


def _make(workdir: Path) -> Path:
    try:
        workdir.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot use {workdir} as the workdir: {error.strerror}") from None
    return workdir


def _damage(log: Path) -> Verdict | None:
    """A torn last line does not count: the next writer mends that and keeps the fragment."""
    verdict = examine(log)
    if verdict.state == "unreadable":
        raise RecordError(f"Cannot read the audit log {log}, so nothing ran.")
    return verdict if verdict.state in ("altered", "cut short") else None


def stop_if_damaged(log: Path) -> None:
    """Raise `RecordError` if the log was altered or cut, so that no real work is added to it."""
    if damage := _damage(log):
        raise RecordError(
            f"The audit log {log} is {damage.state} at line {damage.line}, so nothing ran. "
            f"Find out why, then move {LOG} and {LOG}.head to a safe place and start again."
        )


def _move_aside(log: Path) -> Path:
    # The random part keeps two moves within one second apart.
    kept = log.with_name(f"audit-{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}.jsonl")
    for suffix in ("", ".head", ".torn"):
        if os.path.exists(f"{log}{suffix}"):
            os.rename(f"{log}{suffix}", f"{kept}{suffix}")
    return kept
