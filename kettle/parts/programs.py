"""Finds a program again after its folder was renamed or copied, and tells two programs apart."""

from __future__ import annotations

import os
from hashlib import sha256
from pathlib import Path


def fingerprint(script: Path) -> str:
    """Two hashes, with a space between: of a script, and of all the Python files in its folder."""
    own = sha256(script.read_bytes() if script.is_file() else b"")
    digest = sha256(os.fsencode(script.name))
    for path in sorted(script.parent.glob("[!.]*.py")):
        if path.is_file() and os.access(path, os.R_OK):
            digest.update(os.fsencode(path.name) + sha256(path.read_bytes()).digest())
    return f"{own.hexdigest()} {digest.hexdigest()}"


def moved_along(path: Path, was: Path, now: Path) -> Path | None:
    """Where `path` is, if it has moved together with the file that went from `was` to `now`.

    They moved together if the folder that held both is the one that was renamed or copied.
    """
    shared = next((folder for folder in was.parents if path.is_relative_to(folder)), None)
    if shared is None:
        return None
    steps = was.relative_to(shared).parts
    if now.parts[-len(steps) :] != steps:
        return None
    return Path(*now.parts[: -len(steps)], path.relative_to(shared))
