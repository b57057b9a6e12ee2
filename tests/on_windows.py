"""Every lesson, and the commands of a project, as a learner on Windows would run them.

.ci/windows adds this file to the others. On other systems, longer tests cover the same ground.
"""

import json
import re
import shlex

import pytest

from kettle.cli.picking import pick, write_files
from kettle.course.lessons import all_lessons

from classroom import rows, under, zipped
from support import ROOT, kettle, lesson, python, unpack

LESSONS = all_lessons(ROOT)
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)
REFUNDS = "10-your-own-agent"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    """A download. Wine is slow, so the lessons' tests get more time than they really need."""
    kit = unpack(tmp_path_factory.mktemp("kit") / "my café course", *(one.name for one in LESSONS))
    for path in kit.glob("modules/*/lesson.json"):
        path.write_text(json.dumps({**json.loads(path.read_bytes()), "seconds": 120}))
    return kit


def printed(done):
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done.stdout


def free_tests(lesson):
    """The plainest `free-test` in the lesson's text, or else each script's plainest command."""
    text = (lesson.folder / "README.md").read_text(encoding="utf-8")
    text = re.sub(r"<!-- (not run|stdin).*?^```$", "", text, flags=re.S | re.M)
    lines = re.findall(rf"^\$ python3 (modules/{lesson.name}/starter/.*)", text, re.M)
    commands = {}
    for line in sorted([line for line in lines if " free-test" in line] or lines, key=len):
        words = shlex.split(line.replace("/starter/", "/solution/"), comments=True)
        commands.setdefault(words[0], words)
    return list(commands.values())


@each_lesson
def test_the_solution_passes_its_checks(lesson, kit):
    done = kettle("check", lesson.name, "--target", "solution", cwd=kit)
    assert f"All {len(lesson.todos)} TODOs pass." in printed(done)


@each_lesson
def test_the_free_tests_pass(lesson, kit):
    commands = free_tests(lesson)
    assert commands
    for words in commands:
        assert printed(python(*words, cwd=kit))


def test_a_lesson_with_stores_and_evals_is_graded(kit, tmp_path):
    work = under(f"modules/{REFUNDS}/starter", pick(kit / "modules" / REFUNDS / "solution"))
    write_files(zipped("José.zip", work), tmp_path / "class")
    words = ["10", tmp_path / "class", "--out", tmp_path / "marks"]
    printed(kettle("grade", *words, cwd=kit))
    row = rows(tmp_path / "marks")["José"]
    assert (int(row["score"]), row["status"]) == (len(lesson(REFUNDS).todos), "graded")


def test_a_refund_is_approved_shown_and_its_log_rotated(kit):
    agent, log = f"modules/{REFUNDS}/solution/agent.py", "work/audit.jsonl"
    printed(python(agent, "free-test", "--workdir", "work", cwd=kit))
    waiting = printed(kettle("approvals", "--workdir", "work", cwd=kit))
    request = re.search(r"\b[0-9a-f]{10}\b", waiting)[0]
    assert "[done]" in printed(kettle("approve", request, "--workdir", "work", cwd=kit))
    assert "5 runs" in printed(kettle("show", log, cwd=kit))
    printed(kettle("rotate", log, cwd=kit))
    printed(kettle("verify", log, cwd=kit))
    assert len(list(kit.glob("work/audit*.jsonl"))) == 2


def test_an_eval_leaves_none_of_its_stores_behind(tmp_path):
    scratch, solution = tmp_path / "scratch", ROOT / "modules" / REFUNDS / "solution"
    scratch.mkdir()
    words = [solution / "cases.txt", solution / "agent.py", "--workdir", tmp_path / "work"]
    printed(kettle("eval", *words, TMPDIR=str(scratch)))
    assert list(scratch.iterdir()) == []


def test_a_new_project_passes_its_tests_its_eval_and_its_drill(tmp_path):
    project = tmp_path / "my café" / "helper"
    printed(kettle("new", project))
    printed(python("-m", "unittest", cwd=project))
    printed(kettle("eval", "cases.txt", "agent.py", cwd=project))
    printed(kettle("drill", "--trials", "20", cwd=project))


def test_init_makes_a_course_that_says_what_comes_first(tmp_path):
    course = tmp_path / "my café course"
    printed(kettle("init", course))
    assert LESSONS[0].name[:2] in printed(kettle("list", cwd=course))
    done = kettle("check", "01", cwd=course)
    assert done.returncode == 1 and "TODO 1" in done.stdout and not done.stderr
