"""Runs a lesson's tests, TODO by TODO, in the process that `kettle check` starts.

It calls each test itself and reports a pass only when the test's body returned. An exit code or
a count from unittest proves nothing: the code under test can exit, or patch unittest.
That code shares this process, so the guards here stop shortcuts. They are not a sandbox.
"""

from __future__ import annotations

import faulthandler
import json
import os
import re
import sys
import traceback
import unittest
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from typing import Any, Callable, NoReturn

from ..errors import KettleError, ModelError
from ..lab.console import Todo
from ..lab.loader import load
from ..lab.testing import LessonTest, Unwritten, target_name
from ..lab.variant import Variant
from .capture import MAX_OUTPUT_CHARS, Capture

# Gradescope's container has 768 MB. Past that the grader itself is ended, and gives no marks.
MAX_MEMORY_BYTES = 500_000_000
MAX_FILE_BYTES = 200_000_000
RUNTIME = 0  # the number under which the tests that belong to no TODO are reported


class Uncached(SourceFileLoader):
    """Compiles a file afresh: a cached copy could hide an edit made within the same second."""

    def path_stats(self, path: str) -> NoReturn:
        raise OSError  # which tells Python neither to read nor to write a cached copy


def run_tests(lesson: str, seconds: float, numbers: list[int], key: str) -> None:
    """Reports on standard output. Where a test hangs, standard error gets its stack."""
    _limit_resources()
    _cache_nothing_in(Path(lesson).parent)
    report = _reporter(key, events=_take_over(1))
    tests = _find_tests(Path(lesson) / "tests")
    stack, is_untouched = _take_over(2), _watch(tests)
    if target_name() == "starter":
        _hide_answers(Path(lesson))
    for number in numbers:
        outcome: dict[str, Any] = {"passed": number == RUNTIME, "message": "It has no tests."}
        for test in (test for test in tests if _todo_of(test) == number):
            report({"started": number, **_names_of(test)})
            # This timer runs outside Python, so it ends any endless loop and says where.
            faulthandler.dump_traceback_later(seconds, exit=True, file=stack)
            outcome = _run(test)
            if not is_untouched():
                report({"tampered": True})
                return
            if not outcome["passed"]:
                break
        report({"number": number, **outcome})


def _cache_nothing_in(modules: Path) -> None:
    def finder(folder: str) -> FileFinder:
        if not (Path(folder).is_relative_to(modules) and os.path.isdir(folder)):
            raise ImportError  # the usual finder takes over, so kettle itself is compiled once
        return FileFinder(folder, (Uncached, [".py"]))

    sys.path_hooks.insert(0, finder)


def _take_over(stream: int) -> int:
    """Keep a standard stream for ourselves. What others write to it goes nowhere."""
    ours = os.dup(stream)
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    return ours


def _reporter(key: str, events: int) -> Callable[[dict[str, Any]], None]:
    """Each line is signed, so that the code under test cannot simply write that it passed."""

    def report(event: dict[str, Any]) -> None:
        line = json.dumps(event)
        os.write(events, f"{sha256((key + line).encode()).hexdigest()} {line}\n".encode())

    return report


def _watch(tests: list[unittest.TestCase]) -> Callable[[], bool]:
    """A function that tells whether the tests, and all that judges them, are still as now."""
    classes = {Variant, *(kind for test in tests for kind in type(test).__mro__)}
    modules = [sys.modules[__name__], sys.modules[LessonTest.__module__]]
    for module in modules:
        vars(module).setdefault("__warningregistry__", {})  # or the first warning would add it

    def now() -> list[object]:
        settings = [os.environ.get(name) for name in ("KIT_TARGET", "KIT_SEED")]
        return [settings, *(dict(vars(owner)) for owner in (*classes, *modules))]

    before = now()
    return lambda: now() == before


def _hide_answers(lesson: Path) -> None:
    """From here on, this process opens no copy of the lesson's solution, answers or tests."""
    places = r"solution/|private-tests/|answers\.txt$|tests/test[^/]*\.py$"
    hidden = re.compile(f"/{re.escape(lesson.name)}/({places})", re.IGNORECASE)

    def refuse(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(details[0], int):
            path = os.path.abspath(os.fsdecode(details[0])).replace(os.sep, "/")
            if hidden.search(path):
                raise PermissionError("Your code may not read the solution, answers or tests.")

    sys.addaudithook(refuse)


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # macOS refuses a limit on memory
            resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE_BYTES, MAX_FILE_BYTES))
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))


def _find_tests(folder: Path) -> list[unittest.TestCase]:
    """In the order written, because a lesson's tests go from the simple case to the hard one."""
    tests = []
    for file in sorted(folder.glob("test*.py")):
        for kind in vars(load(folder, file.stem)).values():
            if isinstance(kind, type) and issubclass(kind, unittest.TestCase):
                names = {name: None for base in kind.__mro__[::-1] for name in vars(base)}
                tests += [kind(name) for name in names if name.startswith("test")]
    return tests


def _todo_of(test: unittest.TestCase) -> int:
    return int(getattr(getattr(test, test._testMethodName), "todo", RUNTIME))


def _names_of(test: unittest.TestCase) -> dict[str, str]:
    return {"test": test._testMethodName, "test_file": f"{type(test).__module__}.py"}


def _run(test: unittest.TestCase) -> dict[str, Any]:
    output = Capture()
    output.start()
    about = _names_of(test)
    try:
        test.setUp()
        getattr(test, test._testMethodName)()
        test.tearDown()
        return {"passed": True}
    except BaseException as error:
        place = _place(error, test.lesson / target_name()) if isinstance(test, LessonTest) else {}
        return {"passed": False, **about, **_explain(error), **place, "output": output.printed()}
    finally:
        test.doCleanups()


def _explain(error: BaseException) -> dict[str, Any]:
    if isinstance(error, (Todo, Unwritten)):
        message = str(error).partition(":")[0] + "."
        return {"cause": "not written", "message": message, "unwritten": True}
    if isinstance(error, (AssertionError, KettleError)):
        cause, message = "wrong result", str(error) or "An assert failed."
    elif isinstance(error, SyntaxError):
        cause = "syntax error"
        message = f"Python cannot read this line. {type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        cause = "early exit"
        message = "The code called sys.exit, which ends the tests too. Return a value instead."
    elif isinstance(error, EOFError):
        cause = "waits for input"
        message = "The code waits for input(), but nobody types during a test."
    elif isinstance(error, MemoryError):
        cause, message = "out of memory", "The code ran out of memory. Does a list grow for ever?"
    else:
        cause, message = "exception", f"The code raised {type(error).__name__}: {error}"
    return {"cause": cause, "message": message[:MAX_OUTPUT_CHARS]}


def _place(error: BaseException, target: Path) -> dict[str, Any]:
    """The last line of the learner's own code on the way to the error, if there is one."""
    if isinstance(error, ModelError):  # the fault is where the messages were made, not sent
        return {}
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    own = [{"file": Path(f).name, "line": line} for f, line in places if Path(f).parent == target]
    return own[-1] if own else {}
