"""An instructor's private tests, and how their text is kept out of everything that we write."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from pathlib import Path

from ...cli.picking import Files, pick
from ...errors import InputError
from ..checking import Finding
from ..lessons import Lesson

PREFIX = "test_zz_private_"  # so that they run after the lesson's own, and replace none
FAILED = "It passes the lesson's own tests, but not a private one."
CAUSES = {
    "not written": "It reaches a TODO that is not written yet.",
    "wrong result": "A test did not get the result that it expected.",
    "exception": "The code raised an exception.",
    "syntax error": "Python cannot read this line: it has a syntax error.",
    "early exit": "The code called sys.exit.",
    "waits for input": "The code waits for input().",
    "out of memory": "The code ran out of memory.",
    "timeout": "The code ran out of time. Look for a loop that never ends.",
    "crash": "The code ended the whole process (os._exit, or a crash).",
    "tampering": "The code changes unittest or the tests, so their result does not count.",
}


class PrivateTests:
    def __init__(self, folder: Path, lesson: Lesson) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder. --extra-tests takes a folder of tests.")
        self._lesson = lesson
        public = pick(lesson.folder / "tests")
        self.files: Files = {}  # to go beside the lesson's own tests
        self.places: dict[tuple[str, str], str] = {}  # by file and test: "name.py, line 12"
        for name, content in pick(folder).items():
            lines = dict(_tests_in(folder / name, content, lesson)) if name.endswith(".py") else {}
            if lines and "/" in name:
                raise InputError(f"{folder / name}: move it up into {folder}, or it would not run.")
            if not lines and name in public:
                raise InputError(f"{folder / name}: rename it. The lesson has a file of that name.")
            stored = PREFIX + re.sub(r"\W", "_", name[:-3]) + ".py" if lines else name
            self.files[stored] = content
            self.places.update({(stored, t): f"{name}, line {n}" for t, n in lines.items()})
        if not self.places:
            raise InputError(f"{folder} holds no tests. docs/teaching.md shows how to write one.")
        trees = [ast.parse(content) for name, content in public.items() if name.endswith(".py")]
        nodes = [node for tree in trees for node in ast.walk(tree)]
        self._public_tests = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        self._public_texts = {node.value for node in nodes if isinstance(node, ast.Constant)}

    def place_of(self, finding: Finding) -> str:
        """Where the private test is that failed, if one did."""
        if not finding.test_file.startswith(PREFIX):
            return ""
        return self.places.get((finding.test_file, finding.test), "an inherited test")

    def withhold(self, finding: Finding, files: Files) -> Finding:
        """The finding, rebuilt from words that were public already.

        Code that runs beside a private test can get at its text, and print or raise it in any
        disguise, during any test. So no filter would do: nothing that it wrote is passed on.
        """
        cause = finding.cause if finding.cause in CAUSES else ""
        todo = self._lesson.todo(finding.number)
        waits_for = tuple(number for number in todo.after if number in finding.waits_for)
        kept = Finding(todo.number, bool(finding.passed), cause=cause, waits_for=waits_for)
        if kept.passed or waits_for:
            return kept
        if self.place_of(finding):
            return kept._replace(message=FAILED)
        if finding.file in files and 0 < finding.line <= files[finding.file].count(b"\n") + 1:
            kept = kept._replace(file=finding.file, line=int(finding.line))
        test = finding.test if finding.test in self._public_tests else ""
        message = self._public_words(finding.message) or CAUSES.get(cause, "A test failed.")
        return kept._replace(message=message, test=test, unwritten=bool(finding.unwritten))

    def _public_words(self, message: str) -> str:
        """A test's advice, or the name of one of Python's own exceptions."""
        raised = re.match(r"The code raised (\w+Error):", message)
        if raised and hasattr(builtins, raised[1]):
            return f"The code raised {raised[1]}."
        advice = message.partition("\n")[0]
        return advice if advice in self._public_texts else ""


def _tests_in(path: Path, content: bytes, lesson: Lesson) -> Iterator[tuple[str, int]]:
    """Each test's name and line. One that could never cost a mark is a mistake, so we stop."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path}, line {getattr(error, 'lineno', 1)}: {error.args[0]}") from None
    marks = {f"todo({todo.number})" for todo in lesson.todos}
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    in_a_case = {node for kind in classes if kind.bases for node in kind.body}
    for node in (*tree.body, *(node for kind in classes for node in kind.body)):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            has = {ast.unparse(mark).rpartition(".")[2] for mark in node.decorator_list}
            if node not in in_a_case or not has & marks:
                raise InputError(
                    f"{path}, line {node.lineno}: a test must be in a LessonTest class and "
                    f"marked with one of @{', @'.join(sorted(marks))}."
                )
            yield node.name, node.lineno
