"""Lets a package offer a name without importing its file until somebody uses that name.

A command such as `kettle check` needs little of the runtime, and so it starts sooner.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module


def loaded_when_used(package: str, files: dict[str, list[str]]) -> Callable[[str], object]:
    """The package's `__getattr__`, which Python calls for a name that it does not find there."""

    def find(name: str) -> object:
        for file, names in files.items():
            if name in names:
                value = getattr(import_module(f"{package}.{file}"), name)
                setattr(sys.modules[package], name, value)  # so that the next use finds it at once
                return value
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
