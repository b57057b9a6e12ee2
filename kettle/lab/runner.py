"""Runs a lesson's tests, TODO by TODO, in the process that `kettle check` starts.

It calls each test itself and reports a pass only when the test's body returned. An exit code or
a count from unittest proves nothing: the code under test can exit, or patch unittest.
"""

from __future__ import annotations

import faulthandler
import io
import json
import sys
import traceback
import unittest
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from ..errors import KettleError
from .console import Todo
from .loader import load
from .testing import LessonTest, Unwritten, target_name

MAX_OUTPUT_CHARS = 2000
MAX_MEMORY_BYTES = 2_000_000_000
MAX_FILE_BYTES = 200_000_000
RUNTIME = 0  # the number under which the tests that belong to no TODO are reported


class Capture(io.StringIO):
    """Keeps the start of what a test prints, however much that is."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_OUTPUT_CHARS - self.tell())])
        return len(text)


def main(lesson: str, scratch: str, seconds: str, *numbers: str) -> None:
    _limit_resources()
    sys.dont_write_bytecode = True  # a cached copy could hide an edit made within the same second
    tests = _find_tests(Path(lesson) / "tests")
    classes = {kind for test in tests for kind in type(test).__mro__}
    untouched = [dict(vars(kind)) for kind in classes]
    with open(Path(scratch, "events"), "w") as events, open(Path(scratch, "stack"), "w") as stack:
        for number in map(int, numbers):
            outcome: dict[str, Any] = {"passed": number == RUNTIME, "message": "It has no tests."}
            for test in (test for test in tests if _todo_of(test) == number):
                _report(events, {"started": number, "test_file": _file_of(test)})
                # This timer runs outside Python, so it ends any endless loop and says where.
                faulthandler.dump_traceback_later(float(seconds), exit=True, file=stack)
                outcome = _run(test)
                if untouched != [dict(vars(kind)) for kind in classes]:
                    _report(events, {"tampered": True})
                    return
                if not outcome["passed"]:
                    break
            _report(events, {"number": number, **outcome})
        faulthandler.cancel_dump_traceback_later()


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


def _file_of(test: unittest.TestCase) -> str:
    return f"{type(test).__module__}.py"


def _report(events: TextIO, event: dict[str, Any]) -> None:
    events.write(json.dumps(event) + "\n")
    events.flush()


def _run(test: unittest.TestCase) -> dict[str, Any]:
    output = sys.stdout = sys.stderr = Capture()
    about = {"test": test._testMethodName, "test_file": _file_of(test)}
    try:
        test.setUp()
        getattr(test, test._testMethodName)()
        test.tearDown()
        return {"passed": True}
    except BaseException as error:
        place = _place(error, test.lesson / target_name()) if isinstance(test, LessonTest) else {}
        return {"passed": False, **about, **_explain(error), **place, "output": output.getvalue()}
    finally:
        test.doCleanups()


def _explain(error: BaseException) -> dict[str, Any]:
    if isinstance(error, (Todo, Unwritten)):
        return {"message": str(error).partition(":")[0] + ".", "unwritten": True}
    if isinstance(error, (AssertionError, KettleError)):
        message = str(error) or "An assert failed."
    elif isinstance(error, SyntaxError):
        message = f"Python cannot read this line. {type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        message = "The code called sys.exit, which ends the tests too. Return a value instead."
    elif isinstance(error, EOFError):
        message = "The code waits for input(), but nobody types during a test."
    else:
        message = f"The code raised {type(error).__name__}: {error}"
    return {"message": message[:MAX_OUTPUT_CHARS]}


def _place(error: BaseException, target: Path) -> dict[str, Any]:
    """The last line of the learner's own code on the way to the error, if there is one."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(frame.f_code.co_filename, line) for frame, line in frames]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno or 1))
    own = [{"file": Path(f).name, "line": line} for f, line in places if Path(f).parent == target]
    return own[-1] if own else {}
