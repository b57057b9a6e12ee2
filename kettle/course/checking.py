"""Tests a lesson in another process, so that nothing in the learner's code can hang or fool us."""

from __future__ import annotations

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .lessons import PACKAGE, Lesson
from .picking import Files
from .starters import fresh_starter, todo_line

RUNTIME = 0  # the runner's number for the tests that belong to no TODO
SECONDS = 5  # for each test, unless lesson.json gives "seconds"
KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "LANG", "LC_ALL", "LD_LIBRARY_PATH")  # and so no key
# os._exit, because a thread that the learner's code left running would hold up a normal exit.
START = "import os, sys; from kettle.lab.runner import main; main(*sys.argv[1:]); os._exit(0)"


class Finding(NamedTuple):
    """How one TODO stands. For a failure, the rest describes its first failing test."""

    number: int
    passed: bool
    message: str = ""
    file: str = ""
    line: int = 0
    test: str = ""
    test_file: str = ""
    output: str = ""
    unwritten: bool = False
    waits_for: tuple[int, ...] = ()

    @property
    def state(self) -> str:
        if self.passed or self.waits_for:
            return "passed" if self.passed else "waiting"
        return "to do" if self.unwritten else "failed"


class Report(NamedTuple):
    todos: list[Finding]  # in teaching order
    runtime: Finding

    @property
    def first_unfinished(self) -> Finding | None:
        findings = [*self.todos, self.runtime]
        return next((f for f in findings if not f.passed and not f.waits_for), None)

    @property
    def passed(self) -> bool:
        return self.first_unfinished is None


def check_lesson(
    lesson: Lesson, target: str = "starter", seed: int | None = None, only: int | None = None
) -> Report:
    """`seed` picks a variant of the data. With `only`, that one TODO is tested and reported."""
    folder = lesson.require(target)
    found = {} if only is None else {RUNTIME: Finding(RUNTIME, True)}
    numbers = [*(todo.number for todo in lesson.todos if only in (None, todo.number)), RUNTIME]
    # A hang or a crash ends the process but fails only one TODO: the rest get a new process.
    while left := [number for number in numbers if number not in found]:
        found.update((f.number, f) for f in _run_tests(lesson, folder, left, seed))
        for todo in lesson.todos:
            if blockers := tuple(n for n in todo.after if n in found and not found[n].passed):
                found[todo.number] = Finding(todo.number, False, waits_for=blockers)
    fresh = fresh_starter(lesson)
    return Report([_placed(found[n], lesson, folder, fresh) for n in numbers[:-1]], found[RUNTIME])


def _run_tests(lesson: Lesson, folder: Path, numbers: list[int], seed: int | None) -> list[Finding]:
    """Findings for the first of `numbers` and as many more as the process lives to give."""
    seconds = lesson.settings.get("seconds", SECONDS)
    with tempfile.TemporaryDirectory(prefix="kettle-check-") as scratch:
        settings = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
        settings.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), scratch))
        settings.update(PYTHONPATH=str(PACKAGE.parent), KIT_TARGET=folder.name)
        settings.update(KIT_SEED="" if seed is None else str(seed))
        arguments = map(str, (lesson.folder.resolve(), scratch, seconds, *numbers))
        # -S: lessons need no installed package, and looking for them slows every start.
        _wait_for([sys.executable, "-S", "-c", START, *arguments], scratch, settings, 12 * seconds)
        events, stack, errors = (_read(Path(scratch, n)) for n in ("events", "stack", "errors"))
    findings, last = _read_events(events, numbers)
    if len(findings) < len(numbers):
        cause = _cause_of_death(last, stack, errors, folder, seconds)
        test_file = str(last.get("test_file", ""))
        findings.append(Finding(numbers[len(findings)], False, *cause, test_file=test_file))
    return findings


def _wait_for(command: list[str], scratch: str, settings: dict[str, str], seconds: float) -> None:
    with open(Path(scratch, "errors"), "wb") as errors:
        process = subprocess.Popen(
            command,
            cwd=scratch,
            env=settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    backstop = threading.Timer(seconds, process.kill)  # in case the runner's own timer is stopped
    backstop.start()
    try:
        process.wait()
    finally:
        backstop.cancel()
        process.kill()
        if sys.platform != "win32":
            with suppress(OSError):  # whatever it started goes too
                os.killpg(process.pid, signal.SIGKILL)


def _read(path: Path) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read(1_000_000)
    return ""


def _read_events(text: str, numbers: list[int]) -> tuple[list[Finding], dict[str, Any]]:
    """The findings that came in the order asked for, and what was said of the test after them."""
    findings: list[Finding] = []
    last: dict[str, Any] = {}
    with suppress(
        ValueError, TypeError, IndexError
    ):  # stop at a line that the runner did not write
        for event in map(json.loads, text.splitlines()):
            if "number" not in event:
                last.update(event)
            elif event["number"] == numbers[len(findings)]:
                findings.append(Finding(**event))
    return findings, last


def _cause_of_death(
    last: dict[str, Any], stack: str, errors: str, folder: Path, seconds: float
) -> tuple[str, str, int]:
    if last.get("tampered"):
        return "The code changes unittest or the tests, so their result does not count.", "", 0
    if stack:
        message = f"Still running after {seconds} seconds. Look for a loop that never ends."
        own = re.search(rf'[/\\]{folder.name}[/\\]+([^/\\"]+)", line (\d+)', stack)
        return (message, own[1], int(own[2])) if own else (message, "", 0)
    if not last:
        return f"The lesson's tests could not start: {errors.strip()[-500:]}", "", 0
    return (
        "The code ended the whole process (os._exit, or a crash) before the test was over.",
        "",
        0,
    )


def _placed(finding: Finding, lesson: Lesson, folder: Path, fresh: Files) -> Finding:
    """Point at the TODO itself, unless the failure has a line of its own."""
    todo = lesson.todo(finding.number)
    text = _read(folder / todo.file)
    if not finding.passed and text.encode() == fresh[todo.file]:
        finding = finding._replace(unwritten=True)  # not begun, which is kinder than "failed"
    return finding if finding.file else finding._replace(file=todo.file, line=todo_line(text, todo))
