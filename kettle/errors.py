"""What can go wrong. Each message is one line, written for whoever has to act on it."""

from __future__ import annotations

import importlib
import sys
from types import ModuleType


class KettleError(Exception):
    """A failure that kettle can explain. Commands print it without a traceback."""


class InputError(KettleError, ValueError):
    """A file, flag or setting is wrong, so nothing ran."""


class RecordError(KettleError):
    """A log or ledger cannot be written or trusted, so nothing more may happen."""


class ToolError(KettleError):
    """Raise this in a tool to tell the model what went wrong. The model reads the message."""


class UnknownOutcome(ToolError):
    """A tool that changes the world was cut off midway, so nobody knows whether it took effect."""


class ModelError(KettleError):
    """A model call gave no usable reply."""

    def __init__(
        self, message: str, *, retry: bool = False, billed: bool = False, wait: float = 0
    ) -> None:
        super().__init__(message)
        self.retry = retry  # the same request may work a moment later
        self.billed = billed  # it may have been charged for, so its reservation stays spent
        self.wait = wait  # seconds that the service asked us to hold off


class NoUsableReply(ModelError):
    """The model's service works, but this one conversation cannot go on. Others still can."""

    def __init__(self, message: str, status: str = "error", said: str = "") -> None:
        super().__init__(message)
        self.status = status  # how the run ends
        self.said = said  # what the model wrote, which only the log may see


def report_bug(where: str) -> None:
    """Give the current traceback to the `kettle` logger, which by default is standard error."""
    import logging  # slow to import, and a healthy run never needs it

    logging.getLogger("kettle").exception("A bug in %s:", where)


def import_extra(module: str, requirement: str, python: tuple[int, int] = (3, 9)) -> ModuleType:
    """Import an optional dependency, or say in one line how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        needs = "Python {}.{} or newer, and ".format(*python) if sys.version_info < python else ""
        package = module.split(".")[0]
        raise InputError(
            f"This needs {needs}the {package} package. {how_to_install(requirement)}"
        ) from None


def how_to_install(requirement: str) -> str:
    """Debian, Ubuntu and Homebrew let pip install only into a virtual environment, so use one."""
    python, inside = ("py", r".venv\Scripts\python")
    if sys.platform != "win32":
        python, inside = ("python3", ".venv/bin/python")
    return (
        f'Run `{python} -m venv .venv`, then `{inside} -m pip install "{requirement}"`, and from '
        f"then on type {inside} in place of {python}."
    )
