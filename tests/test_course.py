"""The course checks itself. Every folder in modules/ gets all of these."""

import re
import zipfile

import pytest

from kettle.cli.picking import write_files
from kettle.course.answers import read_answers
from kettle.course.checking import check_lesson
from kettle.course.downloads import TOP, kit_files, module_files, zip_bytes
from kettle.course.lessons import Lesson, all_lessons
from kettle.course.samples import data_files, recorded_samples, sample_hash
from kettle.course.starters import fill_in

from support import ROOT, kettle, python, unpack
from transcripts import follow

LESSONS = all_lessons(ROOT)
SECTIONS = ("**Recall.**", "**Predict.**", "## 1. ", "## If you see this instead", "```mermaid")
SECTIONS += ("## How to tell that you passed", "## What the free test proves, and what it cannot")
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


def each(cases_of):
    cases = [(lesson, *case) for lesson in LESSONS for case in cases_of(lesson)]
    ids = [f"{lesson.name}-{name}" for lesson, name, _ in cases]
    return pytest.mark.parametrize("lesson, case", [case[::2] for case in cases], ids=ids)


def check_with(lesson, answers, folder, **options):
    """Check a scratch copy whose starter is the solution with these answers swapped in."""
    write_files(module_files([lesson]), folder)
    copy = Lesson(folder / "modules" / lesson.name)
    write_files(fill_in(lesson, answers), copy.starter)
    return check_lesson(copy, **options)


def unzip(lessons, folder):
    folder = folder / "my café course"
    folder.mkdir()
    (folder / "kit.zip").write_bytes(zip_bytes(kit_files(lessons), TOP))
    with zipfile.ZipFile(folder / "kit.zip") as archive:
        archive.extractall(folder)
    return folder / TOP


@each_lesson
@pytest.mark.parametrize("seed", [None, 7])
def test_the_solution_passes(lesson, seed, tmp_path):
    assert check_with(lesson, {}, tmp_path, seed=seed).first_unfinished is None


@each_lesson
def test_the_starter_passes_nothing(lesson, tmp_path):
    report = check_with(lesson, dict.fromkeys(todo.number for todo in lesson.todos), tmp_path)
    assert {finding.state for finding in report.todos} <= {"to do", "waiting"}
    assert not any("The code raised" in finding.message for finding in report.todos)


@each(lambda lesson: [(todo.number, todo) for todo in lesson.todos])
@pytest.mark.slow_under_wine
def test_one_blank_fails_only_itself(lesson, case, tmp_path):
    expected = {case.number}
    for todo in lesson.todos:
        if expected & set(todo.after):
            expected.add(todo.number)
    report = check_with(lesson, {case.number: None}, tmp_path)
    assert {finding.number for finding in report.todos if not finding.passed} == expected
    assert (report.first_unfinished.number, report.first_unfinished.state) == (case.number, "to do")


@each(lambda lesson: [(f"{a.todo} {a.name}", a) for a in read_answers(lesson)])
@pytest.mark.slow_under_wine
def test_an_answer_on_file(lesson, case, tmp_path):
    only = None if case.is_right else case.todo
    first = check_with(lesson, {case.todo: case.code}, tmp_path, only=only).first_unfinished
    if case.is_right:
        assert first is None
    else:
        assert first is not None and first.number == case.todo
        assert case.says in first.message and first.state == "failed"


@each_lesson
def test_the_lesson_is_complete(lesson):
    answers = read_answers(lesson)
    for index, todo in enumerate(lesson.todos):
        verdicts = [answer.is_right for answer in answers if answer.todo == todo.number]
        assert verdicts.count(False) >= 2 and verdicts.count(True) >= 1, todo.title
        assert len(todo.hints) in (2, 3), todo.title
        assert set(todo.after) <= {earlier.number for earlier in lesson.todos[:index]}
    quiz = lesson.settings["quiz"]
    assert len(quiz) == 5 and len({question["answer"] for question in quiz}) > 1
    longest = ["abcd"[q["choices"].index(max(q["choices"], key=len))] == q["answer"] for q in quiz]
    assert sum(longest) < 4, "picking the longest choice would pass the quiz"
    assert all("abcd".index(question["answer"]) < len(question["choices"]) for question in quiz)
    assert (lesson.folder / "lesson.json").read_bytes().isascii()
    text = (lesson.folder / "README.md").read_text(encoding="utf-8")
    assert 20 <= lesson.minutes <= 180 and f"About {lesson.minutes} minutes" in text
    assert [section for section in SECTIONS if section not in text] == []


@each_lesson
def test_the_record_of_samples_is_current(lesson):
    hashes = {name: sample_hash(content) for name, content in data_files(lesson).items()}
    advice = f'If this data is made up, run "python3 -m kettle samples {lesson.number}".'
    assert recorded_samples(lesson) == hashes, advice


@each_lesson
def test_the_text_shows_what_its_commands_print(lesson, tmp_path):
    text = (lesson.folder / "README.md").read_text(encoding="utf-8")
    assert follow(text, unzip([lesson], tmp_path), lesson) >= 2


@pytest.mark.parametrize("page", ["README.md", f"{TOP}/README.md"])
def test_the_readme_shows_what_its_commands_print(page, tmp_path):
    assert follow((ROOT / page).read_text(encoding="utf-8"), unzip(LESSONS, tmp_path)) >= 1


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("modules/*/*.md")]
    for page in pages:
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), f"{page}: {link}"


def test_a_new_module_passes_all_of_the_above(tmp_path):
    kit = unpack(tmp_path / "kit", "01")
    assert kettle("new-module", "Tea Notes", cwd=kit).returncode == 0
    lesson = Lesson(kit / "modules" / "02-tea-notes")
    test_the_lesson_is_complete(lesson)
    test_the_record_of_samples_is_current(lesson)
    test_the_solution_passes(lesson, 7, tmp_path / "solution")
    test_the_starter_passes_nothing(lesson, tmp_path / "starter")
    test_one_blank_fails_only_itself(lesson, lesson.todos[0], tmp_path / "blank")
    for number, answer in enumerate(read_answers(lesson)):
        test_an_answer_on_file(lesson, answer, tmp_path / str(number))
    test_the_text_shows_what_its_commands_print(lesson, tmp_path)
    assert kettle("new-module", "02-again", cwd=kit).returncode == 2


@pytest.mark.parametrize("name", ["runtime", "runs", "tools", "workdirs"])
def test_the_example_on_a_page_of_the_manual_runs(name, tmp_path):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.S)[1]
    done = python("-c", example, cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert (done.returncode, done.stderr) == (0, "")
