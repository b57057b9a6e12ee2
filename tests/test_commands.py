"""The learner's commands, inside a fresh download."""

import argparse
import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from kettle.__main__ import all_commands
from kettle.cli.picking import pick, write_files
from kettle.course.commands import quiz

from support import kettle, lesson, python, unpack

LESSON = lesson("01")
STARTER = f"modules/{LESSON.name}/starter"
QUIZ = LESSON.settings["quiz"]


@pytest.fixture
def kit(tmp_path):
    return unpack(tmp_path / ("my café" if sys.platform == "win32" else "AI: my café"), "01")


def solve(kit):
    write_files(pick(LESSON.solution), kit / STARTER)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


class Sitting(NamedTuple):
    exit_code: int
    shown: str
    questions: list  # in the order in which they came
    choices: dict  # each question's choices, in the order in which they came


def take_quiz(kit, mistakes=0):
    """Answer by the words on the screen, as a learner does. The first `mistakes` are wrong."""
    screen, seen = io.StringIO(), {}

    def answer(prompt):
        latest = re.split(r"^\d\. ", screen.getvalue(), flags=re.M)[-1]
        asked, *choices = map(squeezed, re.split(r"^  [a-d]\) ", latest, flags=re.M))
        [question] = [each for each in QUIZ if squeezed(each["question"]) == asked]
        assert sorted(choices) == sorted(map(squeezed, question["choices"]))
        right = choices.index(squeezed(question["choices"]["abcd".index(question["answer"])]))
        seen[asked] = choices
        print(f"(the right one is {'abcd'[right]})")
        return "abcd"[(right + (len(seen) <= mistakes)) % len(choices)]

    in_the_kit = mock.patch("kettle.course.lessons.kit_around", return_value=kit)
    with in_the_kit, mock.patch("builtins.input", answer), redirect_stdout(screen):
        exit_code = quiz.run(argparse.Namespace(lesson="01"))
    return Sitting(exit_code, screen.getvalue(), list(seen), seen)


def squeezed(text):
    """The screen breaks lines at spaces and after hyphens."""
    return "".join(text.split())


def test_from_a_fresh_download_to_the_end(kit):
    assert "0/5 TODOs" in kettle(cwd=kit).stdout and "check 01" in kettle(cwd=kit).stdout
    done = kettle("check", "--json", cwd=kit)
    states = [(todo["number"], todo["passed"]) for todo in json.loads(done.stdout)["todos"]]
    assert done.returncode == 1 and states == [(number, False) for number in (2, 3, 1, 4, 5)]
    solve(kit)
    done = kettle("check", LESSON.name, cwd=kit)
    assert done.returncode == 0 and done.stdout.isascii() and "\x1b" not in done.stdout
    assert "quiz 01" in kettle(cwd=kit).stdout
    answers = [question["answer"] for question in QUIZ]
    wrong = ["b" if answer == "a" else "a" for answer in answers]
    typed = "\n".join(["?", *wrong[:2], *answers[2:]])
    done = kettle("quiz", "1", cwd=kit, stdin=typed)
    assert done.returncode == 1 and "3 of 5" in done.stdout
    assert take_quiz(kit, mistakes=1).exit_code == 0
    assert kettle("quiz", "1", cwd=kit, stdin="a\n").returncode == 2
    assert "5/5 TODOs, quiz 4/5, done" in kettle("list", cwd=kit).stdout


def test_a_retaken_quiz_is_shuffled_and_still_marked_rightly(kit):
    first = take_quiz(kit, mistakes=5)
    assert first.exit_code == 1 and "0 of 5" in first.shown
    assert list(first.choices.items()) == [
        (squeezed(each["question"]), list(map(squeezed, each["choices"]))) for each in QUIZ
    ]
    retakes = [(mistakes, take_quiz(kit, mistakes)) for mistakes in [0, 1, 2, 5] * 5]
    for mistakes, retake in retakes:
        assert f"\n{5 - mistakes} of 5" in retake.shown and retake.exit_code == (mistakes > 1)
        assert sorted(retake.questions) == sorted(first.questions)
        corrections = re.findall(r"right one is (.)\)\nNo, it is (.)\.", retake.shown)
        assert len(corrections) == mistakes and all(right == said for right, said in corrections)
    assert any(retake.questions != first.questions for _, retake in retakes)
    for question, choices in first.choices.items():
        assert any(retake.choices[question] != choices for _, retake in retakes)
    assert "quiz 5/5" in kettle("list", cwd=kit).stdout  # the best result, and not the last


NEWS = "It must now refuse a missing note."


@pytest.mark.parametrize(
    "is_changed, has_old_comment, is_right, says_so",
    [
        (True, True, False, True),
        (True, False, False, False),
        (True, True, True, False),
        (False, True, False, False),
    ],
)
def test_check_says_when_a_todo_has_changed_since_the_learners_file(
    kit, is_changed, has_old_comment, is_right, says_so
):
    assert kettle("new-module", "02-notes", cwd=kit).returncode == 0
    folder = kit / "modules/02-notes"
    if is_changed:
        edit(folder / "lesson.json", '"file":', f'"changed": "{NEWS}", "file":')
    file = folder / "starter/agent.py"
    if is_right:
        file.write_bytes((folder / "solution/agent.py").read_bytes())
    else:
        edit(file, "raise Todo(1)", "return 'my answer to the old TODO'")
    if has_old_comment:
        edit(file, "# TODO 1:", "# TODO 1: As it was worded before.")
    done = kettle("check", "02", cwd=kit)
    assert done.returncode == (0 if is_right else 1) and ("failed" in done.stdout) != is_right
    advice = ["has changed since earlier releases", NEWS, "python3 -m kettle reset 02 agent.py"]
    assert [words in done.stdout for words in advice] == [says_so] * 3


def test_an_unwritten_todo_says_where_without_a_traceback(kit):
    done = python(f"{STARTER}/support_agent.py", "T-001", "--minimal", cwd=kit)
    assert (done.returncode, done.stderr) == (
        1,
        f"TODO 2 is not written yet: {STARTER}/loop.py, line 26\n",
    )


def test_unittest_passes_13_tests_only_when_every_todo_is_done(kit):
    words = ("-m", "unittest", "discover", "-s", f"modules/{LESSON.name}/tests")
    done = python(*words, cwd=kit)
    assert done.returncode == 0 and "Ran 13 tests" in done.stderr and "the solution" in done.stderr
    done = python(*words, cwd=kit, KIT_TARGET="starter")
    assert done.returncode == 1 and "failures=9" in done.stderr and "the starter" in done.stderr


@pytest.mark.parametrize(
    "code, words",
    [
        ("if if", "SyntaxError"),
        ("while True: pass", "loop that never ends"),
        ("import os; os._exit(0)", "ended the whole process"),
        ("import sys; sys.exit(0)", "sys.exit"),
        ("input()", "input()"),
        ("import unittest; raise unittest.SkipTest()", "SkipTest"),
        (
            "import unittest; unittest.TestCase.run = unittest.TestCase.fail = id",
            "changes unittest",
        ),
        ("print('{\"passed\": true}' * 10**6); 1 / 0", "ZeroDivisionError"),
    ],
)
def test_broken_code_fails_its_own_todo_and_no_other(kit, code, words):
    solve(kit)
    edit(kit / STARTER / "../lesson.json", '"minutes"', '"seconds": 2, "minutes"')
    edit(kit / STARTER / "loop.py", "if not response.tool_calls:", f"{code}\n        if 1:")
    done = kettle("check", "01", "--json", cwd=kit)
    todos = {todo["number"]: todo for todo in json.loads(done.stdout)["todos"]}
    assert done.returncode == 1 and words in todos[2]["message"] and todos[2]["file"] == "loop.py"
    assert [todos[number]["state"] for number in (2, 3, 1, 4)] == ["failed", "waiting"] + [
        "passed"
    ] * 2
    assert len(done.stdout) < 20_000


def test_watch_checks_again_after_a_save_and_stops_at_a_pass(kit):
    command = [sys.executable, "-m", "kettle", "check", "01", "--watch", "--json"]
    with subprocess.Popen(command, cwd=kit, stdout=subprocess.PIPE) as watcher:
        try:
            assert not json.loads(watcher.stdout.readline())["passed"]
            solve(kit)
            assert json.loads(watcher.communicate(timeout=60)[0].splitlines()[-1])["passed"]
        finally:
            watcher.kill()


def test_hints_come_one_at_a_time(kit):
    shown = [kettle("hint", "01", cwd=kit).stdout for _ in range(4)]
    assert [text.count("\nHint ") for text in shown] == [1, 2, 3, 3] and "diff 01 2" in shown[2]
    assert kettle("hint", "01", "4", cwd=kit).stdout.count("\nHint ") == 1


def test_diff_shows_one_todo_and_spoils_no_other(kit):
    edit(kit / STARTER / "loop.py", "raise Todo(2)", "my_try = 1")
    shown = kettle("diff", "01", "2", cwd=kit).stdout
    assert "my_try = 1 | if not response.tool_calls:" in shown and "ToolError" not in shown


def test_reset_saves_a_backup_each_time(kit):
    fresh = pick(kit / STARTER)
    for attempt in (b"# first", b"# second \xff"):
        write_files({"loop.py": attempt, "policy.json": b"{}"}, kit / STARTER)
        assert "saved in runs/backups/" in kettle("reset", "01", "loop.py", cwd=kit).stdout
    assert pick(kit / STARTER) == {**fresh, "policy.json": b"{}"}
    assert sorted(pick(kit / "runs/backups").values()) == [b"# first", b"# second \xff"]
    kettle("reset", "01", cwd=kit)
    assert pick(kit / STARTER) == fresh


@pytest.mark.parametrize(
    "words", ["chekc", "check 99", "hint 01 9", "reset 01 ../lesson.json", "quiz"]
)
def test_bad_usage_is_one_line_and_exit_2(kit, words):
    done = kettle(*words.split(), cwd=kit)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_help_names_every_command():
    shown = kettle("--help").stdout
    assert all(f"\n  {name} " in shown for name in all_commands())
