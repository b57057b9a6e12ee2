"""Replaces a learner's files only after saving them in runs/backups."""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

from ..cli.picking import Files, write_files
from ..lab.console import short_path
from .lessons import Lesson


def replace_files(lesson: Lesson, folder: Path, files: Files) -> Files:
    """Write these files into `folder`, backing up what they replace. Returns those that changed."""
    changed = differing(files, folder)
    if old := {name: (folder / name).read_bytes() for name in changed if (folder / name).exists()}:
        print(f"The version that was there is saved in {short_path(back_up(lesson, old))}")
    write_files(changed, folder)
    return changed


def differing(files: Files, folder: Path) -> Files:
    """Those of the files that `folder` lacks, or has in another version."""
    return {
        name: content
        for name, content in files.items()
        if not (folder / name).is_file() or (folder / name).read_bytes() != content
    }


def back_up(lesson: Lesson, files: Files) -> Path:
    backups = lesson.kit / "runs" / "backups"
    backups.mkdir(parents=True, exist_ok=True)
    name = f"{lesson.number}-{time.strftime('%Y-%m-%d-%H%M%S')}-"
    folder = Path(tempfile.mkdtemp(prefix=name, dir=backups))  # never an earlier backup's folder
    write_files(files, folder)
    return folder
