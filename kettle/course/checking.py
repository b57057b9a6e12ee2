"""Tests a lesson in another process, so that nothing in the learner's code can hang or fool us."""

from __future__ import annotations

import json
import os
import re
from contextlib import closing, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Callable, NamedTuple

from ..cli.picking import Files, pick_with_secrets, write_files
from ..jsontext import to_json
from ..lab.earlier_work import finished_work, note_finished, work_hash
from ..parts.scratch import scratch_folder
from ..signals import exit_on_sigterm
from .attempts import without_attempts
from .downloads import needed_files
from .launching import Launcher, take_launcher
from .lessons import Exercise, Lesson
from .starters import fresh_starter, has_changed, is_untouched, todo_line

RUNTIME = 0  # the runner's number for the tests that belong to no TODO
SECONDS = 5  # for each test, unless lesson.json gives "seconds"
MAX_TEXT = 1_000_000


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
    cause: str = ""  # the kind of failure in a word or two, such as "syntax error"

    @property
    def state(self) -> str:
        if self.passed or self.waits_for:
            return "passed" if self.passed else "waiting"
        return "to do" if self.unwritten else "failed"

    def printed(self) -> list[str]:
        """The start of what the code printed, as lines to show under the message."""
        if not self.output.strip():
            return []
        return ["It printed:", *(f"  | {line}" for line in self.output.splitlines()[:20])]


RunTests = Callable[[Lesson, Path, list[int]], list[Finding]]  # the lesson, its code, which TODOs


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
    for name in lesson.needs:  # an unfinished one is named now, and not by every failing test
        finished_work(lesson.folder.with_name(name))
    numbers = [*(todo.number for todo in lesson.todos), RUNTIME] if only is None else [only]
    tested_hash = "" if lesson.solution.is_dir() else work_hash(folder)
    with exit_on_sigterm, closing(take_launcher()) as launcher:
        findings = check_todos(lesson, folder, numbers, seed, launcher)
    if only is not None:
        return Report(findings, Finding(RUNTIME, True))
    *todos, runtime = findings
    # Later lessons then build on this work. None of them needs what was done "On your own".
    if tested_hash and all(f.passed or lesson.todo(f.number).is_on_your_own for f in todos):
        note_finished(lesson.folder, tested_hash)
    return Report(todos, runtime)


def check_todos(
    lesson: Lesson, folder: Path, numbers: list[int], seed: int | None, launcher: Launcher
) -> list[Finding]:
    """A finding for each of `numbers`."""
    texts = {todo.file: _read(folder / todo.file) for todo in lesson.todos}
    run_tests = partial(_run_tests, launcher, seed)
    found: dict[int, Finding] = {}
    # A hang or a crash ends the process but fails only one TODO: the rest get a new process.
    while left := [number for number in numbers if number not in found]:
        found.update((f.number, f) for f in run_tests(lesson, folder, left))
        found.update(_waiting(lesson, found))
    all_pass = all(finding.passed for finding in found.values())
    fresh = {} if all_pass else fresh_starter(lesson)
    if not all_pass and not any(finding.cause == "tampering" for finding in found.values()):
        found = _with_second_chances(found, lesson, folder, run_tests, texts, fresh)
    return _placed([found[number] for number in numbers], lesson, texts, fresh)


def _waiting(lesson: Lesson, found: dict[int, Finding]) -> dict[int, Finding]:
    """A finding for each TODO that comes after one that has not passed."""
    unfinished = {number for number, finding in found.items() if not finding.passed}
    waiting = {}
    for todo in lesson.todos:
        if blockers := tuple(number for number in todo.after if number in unfinished):
            waiting[todo.number] = Finding(todo.number, False, waits_for=blockers)
            unfinished.add(todo.number)
    return waiting


def _with_second_chances(
    first: dict[int, Finding],
    lesson: Lesson,
    folder: Path,
    run_tests: RunTests,
    texts: dict[str, str],
    fresh: Files,
) -> dict[int, Finding]:
    """Test each failed attempt again without the other failed ones, which may be to blame.

    So a learner who tries a TODO and fails has the marks that they had before they tried.
    """
    found = dict(first)
    tried = [todo for todo in lesson.todos if not is_untouched(texts[todo.file], fresh, todo)]
    for todo in (todo for todo in lesson.todos if todo.number in found):
        number = todo.number
        if found[number].waits_for:  # what it waited for may have passed by now
            waiting = _waiting(lesson, found).get(number)
            found[number] = waiting or run_tests(lesson, folder, [number])[0]
        failed = [t for t in tried if t.number in found and not found[t.number].passed]
        others = [other for other in failed if other != todo]
        if todo in failed and others and not found[number].waits_for:
            suspects = _suspects(found[number], others)
            versions = (without_attempts(texts, group, lesson, fresh) for group in suspects)
            if any(_passes_with(each, number, lesson, folder, run_tests) for each in versions):
                found[number] = Finding(number, True)
    return found


def _suspects(failure: Finding, others: list[Exercise]) -> list[list[Exercise]]:
    """The groups of attempts to take out, in turn.

    One syntax error or crash fails several right answers, and this one may need one of those.
    So after such a failure, each of the others is also taken out by itself.
    """
    if len(others) == 1 or failure.cause in ("wrong result", "not written"):
        return [others]
    return [others, *([other] for other in others)]


def _passes_with(
    texts: dict[str, str], number: int, lesson: Lesson, folder: Path, run_tests: RunTests
) -> bool:
    """Whether a TODO passes in a scratch copy of the lesson whose files have these texts."""
    files = {**needed_files(lesson), **pick_with_secrets(lesson.folder, f"modules/{lesson.name}/")}
    for name, text in texts.items():
        files[f"modules/{lesson.name}/{folder.name}/{name}"] = text.encode()
    with scratch_folder("kettle-check-") as kit:
        write_files(files, kit)
        copy = Lesson(Path(kit, "modules", lesson.name))
        return run_tests(copy, copy.folder / folder.name, [number])[0].passed


def _run_tests(
    launcher: Launcher, seed: int | None, lesson: Lesson, folder: Path, numbers: list[int]
) -> list[Finding]:
    """Findings for the first of `numbers` and as many more as the process lives to give."""
    seconds, key = lesson.settings.get("seconds", SECONDS), os.urandom(16).hex()
    with scratch_folder("kettle-check-") as scratch:
        # Files rather than pipes: a pipe stays open for as long as any stray process holds it.
        events, errors, home = (scratch.absolute() / name for name in ("events", "errors", "home"))
        home.mkdir()
        variables = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), str(home))
        variables.update(KIT_TARGET=folder.name, KIT_SEED="" if seed is None else str(seed))
        job = {
            "lesson": lesson.folder.resolve(),
            "seconds": seconds,
            "numbers": numbers,
            "key": key,
            "events": events,
            "errors": errors,
            "home": home,
            "variables": variables,
        }
        # The runner times each test itself. This limit is in case its timer is stopped.
        why_it_never_began = launcher.run(to_json(job), 12 * seconds)
        findings, last = _read_events(_read(events), key, numbers)
        if len(findings) < len(numbers):
            death = _death(last, why_it_never_began or _read(errors), folder, seconds)
            findings.append(Finding(numbers[len(findings)], False, **death))
    return findings


def _read(path: Path) -> str:
    with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_TEXT)
    return ""


def _read_events(text: str, key: str, numbers: list[int]) -> tuple[list[Finding], dict[str, Any]]:
    """The findings that came in the order asked for, and what was said of the test after them."""
    findings: list[Finding] = []
    last: dict[str, Any] = {}
    for signature, _, line in (signed.partition(" ") for signed in text.splitlines()):
        if signature != sha256((key + line).encode()).hexdigest():
            return findings, {**last, "tampered": True}
        event = json.loads(line)
        if "number" not in event:
            last.update(event)
        elif [event["number"]] == numbers[len(findings) :][:1]:
            findings.append(Finding(**event))
    return findings, last


def _death(last: dict[str, Any], errors: str, folder: Path, seconds: float) -> dict[str, Any]:
    """The fields of a finding that say why the process ended early."""
    if not last:
        return {"cause": "crash", "message": f"The lesson's tests could not start: {errors[-500:]}"}
    about = {name: last.get(name, "") for name in ("test", "test_file")}
    if last.get("tampered"):
        message = "The code changes unittest or the tests, so their result does not count."
        return {**about, "cause": "tampering", "message": message}
    if "Timeout (" in errors:
        message = f"Still running after {seconds} seconds. Look for a loop that never ends."
        own = re.search(rf'[/\\]{folder.name}[/\\]+([^/\\"]+)", line (\d+)', errors)
        place = {"file": own[1], "line": int(own[2])} if own else {}
        return {**about, **place, "cause": "timeout", "message": message}
    message = "The code ended the whole process (os._exit, or a crash) before the test was over."
    return {**about, "cause": "crash", "message": message}


def _placed(
    findings: list[Finding], lesson: Lesson, texts: dict[str, str], fresh: Files
) -> list[Finding]:
    """Point each at its TODO, unless the failure has a line of its own."""
    placed = []
    for finding in findings:
        if finding.number != RUNTIME:
            todo = lesson.todo(finding.number)
            if finding.cause == "wrong result" and is_untouched(texts[todo.file], fresh, todo):
                finding = finding._replace(unwritten=True)  # not begun: kinder than "failed"
            if finding.state == "failed" and has_changed(texts[todo.file], fresh, todo):
                finding = finding._replace(
                    message=f"{finding.message}\n{_how_to_go_on(lesson, todo)}"
                )
            if not finding.file:
                finding = finding._replace(file=todo.file, line=todo_line(texts[todo.file], todo))
        placed.append(finding)
    return placed


def _how_to_go_on(lesson: Lesson, todo: Exercise) -> str:
    return (
        f"This TODO has changed since earlier releases, and your {todo.file} may be from one.\n"
        f"{todo.changed}\n"
        "You can mend your answer where it is. Or back your file up and get the new one with:\n"
        f"python3 -m kettle reset {lesson.number} {todo.file}"
    )
