"""Tests each submission with `check`'s own runner, in a scratch kit that holds no answers."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ...cli.picking import Files, pick, write_files
from ...errors import InputError
from ...lab.places import PACKAGE
from ...parts.progress_bar import ProgressBar
from ...parts.scratch import scratch_folder
from ...signals import exit_on_sigterm
from ..checking import Finding, check_todos
from ..downloads import grading_files
from ..launching import Launcher
from ..lessons import Lesson, needed_by
from ..starters import fresh_starter
from .latest import latest_work
from .private import PrivateTests
from .submissions import Submission
from .uploads import Sender
from .work import Work

ORDINARY = ("", "not written", "wrong result", "exception")  # causes that the status leaves out
UNTESTED = ("no work", "unreadable", "unclear", "not graded")


class Grade(NamedTuple):
    student: str
    source: str  # the names of what was handed in
    status: str
    todos: list[Finding]  # in teaching order
    notes: list[str]
    private: dict[int, str]  # by TODO: where the private test is that it failed
    sender: Sender | None = None

    @property
    def score(self) -> int:
        return sum(finding.passed for finding in self.todos)

    @property
    def was_tested(self) -> bool:
        """If not, its score of 0 says nothing about the student's work."""
        return self.status not in UNTESTED

    @property
    def flag(self) -> str:
        """Why the instructor should look at this one, if they should."""
        if self.status != "graded":
            return self.status
        return "see note" if self.notes else ""


class Grader:
    """Get one from `open_grader`. It may grade in several threads at once."""

    def __init__(
        self, lesson: Lesson, seed: int | None, private: PrivateTests | None, scratch: Path
    ) -> None:
        self.lesson, self.seed, self.private, self.scratch = lesson, seed, private, scratch
        self.fresh = fresh_starter(lesson)
        self.kit = grading_files(lesson)
        for name, content in private.files.items() if private else ():
            self.kit[f"modules/{lesson.name}/tests/{name}"] = content
        # Tests get a copy of kettle, because the real one lies next to the solutions.
        shutil.copytree(PACKAGE, scratch / "kettle", ignore=shutil.ignore_patterns("_kit", ".*"))
        self.launchers: list[Launcher] = []
        self.idle_launchers: list[Launcher] = []

    def grade_all(self, submissions: list[Submission]) -> list[Grade]:
        # Each thread only waits for a process. More than the cores would eat into time limits.
        pool = ThreadPoolExecutor(_cores())
        try:
            with ProgressBar(len(submissions), "Grading") as bar:
                jobs = [pool.submit(self.grade, submission) for submission in submissions]
                for _ in as_completed(jobs):
                    bar.advance()
                return [job.result() for job in jobs]
        except BaseException:  # on Ctrl-C, start no more, and do not wait for an endless loop
            pool.shutdown(wait=False, cancel_futures=True)
            for launcher in self.launchers:
                launcher.stop()
            raise
        finally:
            pool.shutdown()

    def work_in(self, submission: Submission) -> Work:
        return latest_work(submission.items, self.lesson, self.fresh)

    def grade(self, submission: Submission) -> Grade:
        try:
            return self._grade(submission, self.work_in(submission))
        except Exception as error:  # whatever one submission does, it gets its row
            note = f"Grading stopped with {type(error).__name__}. Look at this one by hand."
            return self._grade(submission, Work({}, [note], "not graded"))

    def _grade(self, submission: Submission, work: Work) -> Grade:
        todos = [Finding(todo.number, False, cause=work.problem) for todo in self.lesson.todos]
        places = {}
        if not work.problem:
            todos = self.test(work.files)
            if self.private:
                places = {f.number: place for f in todos if (place := self.private.place_of(f))}
                todos = [self.private.withhold(f, {**self.fresh, **work.files}) for f in todos]
        status = next((f.cause for f in todos if f.cause not in ORDINARY), "graded")
        student, source, sender = submission.student, submission.source, submission.sender
        return Grade(student, source, status, todos, work.notes, places, sender)

    def test(self, files: Files) -> list[Finding]:
        """Lay these files over the untouched starter, in a kit of their own, and test them."""
        with scratch_folder(parent=self.scratch) as kit:
            starter = f"modules/{self.lesson.name}/starter/"
            write_files({**self.kit, **{starter + n: c for n, c in files.items()}}, kit)
            copy = Lesson(Path(kit, "modules", self.lesson.name))
            numbers = [todo.number for todo in copy.todos]
            with self._borrowed_launcher() as launcher:
                findings = check_todos(copy, copy.starter, numbers, self.seed, launcher)
        for folder in (copy.starter, kit):  # a scratch path means nothing to the student
            findings = [
                f._replace(message=f.message.replace(f"{folder}{os.sep}", "")) for f in findings
            ]
        return findings

    @contextmanager
    def _borrowed_launcher(self) -> Iterator[Launcher]:
        try:
            launcher = self.idle_launchers.pop()
        except IndexError:  # each is in use by another thread
            launcher = Launcher(str(self.scratch), expects_many_jobs=True)
            self.launchers.append(launcher)
        try:
            yield launcher
        finally:
            self.idle_launchers.append(launcher)

    def close(self) -> None:
        for launcher in self.launchers:
            launcher.close()

    def try_out(self) -> None:
        """Stop before anyone loses a mark to a test that is itself wrong."""
        has_solution = self.lesson.solution.is_dir()
        for finding in self.test(pick(self.lesson.solution) if has_solution else {}):
            if not finding.passed and (has_solution or finding.cause == "crash"):
                place = (self.private and self.private.place_of(finding)) or finding.test
                lines = finding.message.strip().splitlines()
                if not finding.test:  # a traceback, whose last line says it all
                    raise InputError(f"The tests could not start: {lines[-1]}")
                raise InputError(f"{place}: the solution itself fails this. {' '.join(lines)}")


def require_needed_solutions(lesson: Lesson) -> None:
    """Marks must not depend on anyone's own work on an earlier lesson."""
    for needed in needed_by([lesson]):
        if not needed.solution.is_dir():
            raise InputError(
                f"Grading lesson {lesson.number} needs the solution of {needed.name}, which was "
                "left out of this download. Grade in a clone or a full download."
            )


@contextmanager
def open_grader(
    lesson: Lesson, seed: int | None = None, extra_tests: Path | None = None
) -> Iterator[Grader]:
    private = PrivateTests(extra_tests, lesson) if extra_tests else None
    with exit_on_sigterm, scratch_folder("kettle-grade-") as scratch:
        grader = Grader(lesson, seed, private, scratch.resolve())
        with closing(grader):
            yield grader


def _cores() -> int:
    """Those that we may use, which in a container are fewer than the machine has."""
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
