"""What a lesson owes a newcomer, as far as a program can tell. docs/authoring.md has the rules."""

import ast
import re

import pytest

from kettle.course.answers import solution_of
from kettle.course.lessons import all_lessons
from kettle.course.starters import fresh_starter
from kettle.recording import read_recording

from support import ROOT

LESSONS = all_lessons(ROOT)
SKIP_FILE, SKIP_REST = "You can skip this file", "You can skip the rest of this file"
MOST_TO_READ = 250
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.name)


def text_of(lesson):
    return (lesson.folder / "README.md").read_text(encoding="utf-8")


def lines_to_read(code):
    if SKIP_FILE in " ".join((ast.get_docstring(ast.parse(code)) or "").split()):
        return 0
    return code.partition(SKIP_REST)[0].count("\n")


def lines_of_code(answer):
    return sum(
        bool(line.strip(" {}[](),")) and line.strip()[0] != "#" for line in answer.split("\n")
    )


@each_lesson
def test_there_is_little_to_read_and_the_text_names_it(lesson):
    files = {name: code.decode() for name, code in fresh_starter(lesson).items()}
    files.update({path.name: path.read_text("utf-8") for path in lesson.folder.glob("*.py")})
    to_read = {name: lines_to_read(code) for name, code in files.items() if name.endswith(".py")}
    assert sum(to_read.values()) <= MOST_TO_READ, to_read
    assert [name for name in to_read if to_read[name] and name not in text_of(lesson)] == []
    for todo in lesson.todos:
        if todo.file.endswith(".py"):
            above = files[todo.file].partition(f"# TODO {todo.number}:")[0]
            assert above.count("\n") < to_read[todo.file], f"TODO {todo.number} would be skipped"


@each_lesson
def test_the_text_has_the_shape_of_a_lesson(lesson):
    text = text_of(lesson)
    parts = ["**Recall.**", "**Think.**", "**Predict.**", "## Recap", "glossary.md#"]
    parts += ["What a real model did"] * (lesson.number != "00")
    parts += ["On your own"] * (int(lesson.number) >= 2)
    parts += ["**Take a break here.**"] * (lesson.minutes > 60)
    assert [part for part in parts if part not in text] == []


@each_lesson
def test_the_text_plays_every_recording_and_names_its_model(lesson):
    files = list(lesson.folder.glob("recordings/*"))
    assert files
    for file in files:
        assert read_recording(file).header["model"] in text_of(lesson)
        assert lesson.number == "00" or file.name in text_of(lesson)


@pytest.mark.parametrize("lesson", LESSONS[2:], ids=lambda lesson: lesson.name)
def test_the_last_todo_is_in_an_empty_file_of_its_own(lesson):
    *others, last = lesson.todos
    assert last.file not in [todo.file for todo in others]
    given = ast.walk(ast.parse(fresh_starter(lesson)[last.file]))
    assert not any(isinstance(node, (ast.FunctionDef, ast.ClassDef)) for node in given)


def test_the_learner_writes_six_hundred_lines():
    answers = [solution_of(lesson, todo) for lesson in LESSONS for todo in lesson.todos]
    assert sum(map(lines_of_code, answers)) >= 600


def test_every_link_to_the_glossary_finds_its_term():
    glossary = (ROOT / "docs/glossary.md").read_text(encoding="utf-8")
    terms = [term.lower() for term in re.findall(r"^### (.+)", glossary, re.MULTILINE)]
    assert terms == sorted(terms)
    pages = [page.read_text(encoding="utf-8") for page in ROOT.glob("modules/*/*.md")]
    links = re.findall(r"glossary\.md#([\w-]+)", " ".join(pages))
    links += re.findall(r"\]\(#([\w-]+)\)", glossary)
    assert set(links) - {term.replace(" ", "-") for term in terms} == set()
