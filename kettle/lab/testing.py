"""The base of every lesson's tests. KIT_TARGET chooses the solution (default) or the starter."""

from __future__ import annotations

import functools
import inspect
import os
import sys
import tempfile
import unittest
from pathlib import Path
from types import ModuleType
from typing import Any, Callable

from ..errors import InputError
from ..jsontext import read_json
from ..parts.logs import read_records
from ..parts.scratch import remove_scratch
from .console import Todo
from .links import make_link
from .loader import load, missing
from .variant import Variant

Test = Callable[[Any], None]


def target_name() -> str:
    name = os.environ.get("KIT_TARGET") or "solution"
    if name not in ("solution", "starter"):
        raise InputError(f"KIT_TARGET must be solution or starter, not {name!r}.")
    return name


def todo(number: int) -> Callable[[Test], Test]:
    """Tie a test to a TODO. A test without this is a test of the runtime."""

    def tie(test: Test) -> Test:
        @functools.wraps(test)
        def tied(self: Any) -> None:
            try:
                return test(self)
            except Todo as unwritten:
                failure = Unwritten(str(unwritten))
            raise failure  # out here, so that the report shows no trace of how we got there

        vars(tied)["todo"] = number
        return tied

    return tie


class Unwritten(AssertionError):
    """The test reached a TODO that is still blank."""


@functools.cache
def _announce(target: Path) -> None:
    print(f"Testing the {target.name} of {target.parent.name}", file=sys.stderr)


class LessonTest(unittest.TestCase):
    """Load the learner's code inside a test, so that one bad file fails only its own tests."""

    def run(self, result: Any = None) -> Any:
        _announce(self.lesson / target_name())
        return super().run(result)

    @functools.cached_property
    def lesson(self) -> Path:
        test = inspect.unwrap(getattr(self, self._testMethodName))
        return Path(test.__code__.co_filename).resolve().parents[1]

    def file(self, name: str) -> Path:
        """A file of the starter or the solution, whichever is being tested."""
        path = self.lesson / target_name() / name
        if not path.exists():
            raise missing(path)
        return path

    def load(self, name: str) -> ModuleType:
        return load(self.lesson / target_name(), name)

    def written(self, module: str, name: str) -> Any:
        """Something that the learner must define in a file that starts out empty."""
        found = getattr(self.load(module), name, None)
        if found is None:
            raise Unwritten(f"{module}.py does not define {name} yet")
        return found

    @property
    def stand_in(self) -> ModuleType:
        return load(self.lesson, "stand_in")

    def new_folder(self) -> Path:
        folder = Path(tempfile.mkdtemp(prefix="kettle-"))
        self.addCleanup(remove_scratch, folder)
        return folder

    def make_link(self, link: Path, target: Path) -> None:
        """A symbolic link. Where we may not make one, as on Windows, it is faked for this test."""
        self.addCleanup(make_link(link, target).close)

    @functools.cached_property
    def workdir(self) -> Path:
        return self.new_folder()

    @functools.cached_property
    def data(self) -> Path:
        """A scratch copy of the lesson's data, in the instructor's variant if KIT_SEED is set."""
        copy, source = self.new_folder(), self.lesson / "data"
        for path in source.rglob("*"):
            name = path.relative_to(source)
            if path.is_file() and not any(part.startswith((".", "__py")) for part in name.parts):
                text = path.read_bytes().decode("utf-8", "surrogateescape")
                varied = self._variant.file(name.as_posix(), text)
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(varied.encode("utf-8", "surrogateescape"))
        return copy

    @functools.cached_property
    def _variant(self) -> Variant:
        rules = read_json(self.lesson / "lesson.json").get("vary", {})
        return Variant(rules, os.environ.get("KIT_SEED"))

    def vary(self, text: str) -> str:
        """`text` with its ids as they are in `self.data`."""
        return self._variant.text(text)

    def scale(self, amount: int) -> int:
        """An amount as it is in `self.data`."""
        return amount * self._variant.factor

    def records(self, event: str | None = None) -> list[dict[str, Any]]:
        """The workdir's audit records, or those of one event."""
        return read_records(self.workdir / "audit.jsonl", event)

    def expect(self, got: object, expected: object, lesson: str) -> None:
        """Fail unless they are equal. `lesson` says what the learner should take from it."""
        self.expect_that(expected == got, repr(expected), got, lesson)

    def expect_that(self, holds: object, expected: str, got: object, lesson: str) -> None:
        """Like `expect`, where what was expected is easier to describe than to spell out."""
        if not holds:
            raise AssertionError(f"{lesson}\nexpected: {expected}\ngot:      {repr(got)[:600]}")


__unittest = True  # unittest leaves this file's frames out of a failure's traceback
