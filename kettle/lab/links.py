"""Gives a test a symbolic link, even on Windows, where most users may not make one.

Without the link, an answer that a link would fool would pass its test. So there we fake one.
"""

from __future__ import annotations

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any


def make_link(link: Path, target: Path) -> ExitStack:
    """Make `link` lead to `target`. Close the result when the test is over."""
    with suppress(OSError):
        link.symlink_to(target, target.is_dir())
    return ExitStack() if link.is_symlink() else _faked(link, target)


def _faked(link: Path, target: Path) -> ExitStack:
    """A copy of the target, which Python's ways of asking about links take for a link to it."""
    from unittest.mock import patch  # slow to import, and most systems have real links

    (shutil.copytree if target.is_dir() else shutil.copy)(target, link)
    place, real_target = link.resolve(), target.resolve()
    realpath, islink = os.path.realpath, os.path.islink

    def follow(path: Any, strict: bool = False) -> str:
        real = Path(realpath(path))
        if strict:
            real.stat()  # it raises if nothing is there
        return str(real_target / real.relative_to(place) if real.is_relative_to(place) else real)

    def is_link(path: Any) -> bool:
        return Path(os.path.abspath(path)) in (link, place) or islink(path)

    patches = ExitStack()
    patches.enter_context(patch("os.path.realpath", follow))
    patches.enter_context(patch("os.path.islink", is_link))
    patches.enter_context(patch.object(Path, "is_symlink", is_link))
    patches.enter_context(
        patch.object(Path, "resolve", lambda path, strict=False: Path(follow(path, strict)))
    )
    return patches
