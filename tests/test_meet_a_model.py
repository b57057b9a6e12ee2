"""Lesson 00: its script, and the commands on a lesson that has no stand-in, drill or data."""

import csv
import json
import shutil
import zipfile

import pytest

from kettle.cli.picking import pick, write_files

from fake_api import reply
from support import kettle, lesson, python, unpack

LESSON = lesson("00")
SCRIPT = LESSON.solution / "experiments.py"
STARTER = f"modules/{LESSON.name}/starter"
EXPERIMENTS = ["hello", "system", "forget", "remember", "price", "vary", "invent", "tool", "inject"]


@pytest.fixture
def kit(tmp_path):
    return unpack(tmp_path / "kit", "00", "01")


def solve(kit, which=LESSON):
    write_files(pick(which.solution), kit / "modules" / which.name / "starter")


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_an_experiment_plays_under_the_very_prompt_that_was_recorded(name):
    done = python("-S", SCRIPT, name)
    assert done.returncode == 0 and "Reply 1" in done.stdout
    assert done.stderr.count("\n") == 1 and "recording of SmolLM2-1.7B" in done.stderr


@pytest.mark.parametrize(
    "words, says",
    [
        (["hello", "--live"], "does not use --live"),
        (["--live", "chat", "Hello?"], "does not use --live"),
        (["chat", "Hello?"], "Add --local NAME"),
        (["chat", " ", "--local", "any"], "cannot be empty"),
        (["hello", "--record", "mine.jsonl"], "needs --local"),
        (["hello", "--recording", "missing.jsonl"], "missing.jsonl"),
        (["helo"], "hello"),
        ([], "EXPERIMENT"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2(words, says, tmp_path):
    done = python("-S", SCRIPT, *words, cwd=tmp_path)  # with no SDK, nothing can be sent
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert says in done.stderr and list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "messages, says",
    [
        ('[{"role": "user", "content": "question"}]', "kettle check 00"),
        ('{"role": "user", "content": question}', "a message is a dict"),
    ],
)
def test_a_mistake_in_the_messages_is_explained(kit, messages, says):
    file = kit / STARTER / "basics.py"
    answer = f"return model.complete(system, {messages}, [])"
    file.write_text(file.read_text("utf-8").replace("raise Todo(1)", answer), "utf-8")
    done = python(f"{STARTER}/experiments.py", "system", cwd=kit)
    assert done.returncode == 1 and says in done.stderr and "Traceback" not in done.stderr


def test_a_new_learner_begins_at_lesson_00_and_goes_on_to_01(kit):
    assert "check 00" in kettle(cwd=kit).stdout
    solve(kit)
    assert "All 4 TODOs pass" in kettle("check", cwd=kit).stdout
    answers = "\n".join(question["answer"] for question in LESSON.settings["quiz"])
    done = kettle("quiz", "0", cwd=kit, stdin=answers)
    assert done.returncode == 0 and "check 01" in done.stdout


def test_someone_who_began_at_lesson_01_is_not_sent_back_until_the_end(kit):
    support, progress = lesson("01"), kit / "runs/progress.json"

    def after(**saved):
        progress.write_text(json.dumps({"version": 1, "lessons": {support.name: saved}}))
        return kettle(cwd=kit).stdout

    assert "check 01" in after(passed=[2])
    assert json.loads(kettle("check", "--json", cwd=kit).stdout)["lesson"] == support.name
    assert "check 00" in after(passed=[todo.number for todo in support.todos], quiz=5)


@pytest.mark.parametrize(
    "words, says", [("drill 00", "nothing to drill"), ("check .", "No lesson .")]
)
def test_a_command_that_does_not_apply_says_so_in_one_line(kit, words, says):
    done = kettle(*words.split(), cwd=kit)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert says in done.stderr


def test_a_deleted_starter_can_be_laid_out_again(kit):
    shutil.rmtree(kit / STARTER)
    assert "kettle reset 00" in kettle("check", "00", cwd=kit).stderr
    assert kettle("reset", "00", cwd=kit).returncode == 0
    assert python(f"{STARTER}/experiments.py", "hello", cwd=kit).returncode == 0


def test_from_a_zip_without_solutions_to_a_grade(tmp_path):
    assert kettle("zip", "00", "--no-solutions", "--out", tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / f"{LESSON.name}.zip") as download:
        download.extractall(tmp_path)
    kit = tmp_path / "agentic-systems"
    solve(kit)
    assert python(f"{STARTER}/experiments.py", "price", cwd=kit).returncode == 0
    done = kettle("submit", "00", "--out", tmp_path / "class/ann.zip", cwd=kit)
    assert "4 of 4 TODOs pass" in done.stdout
    done = kettle("grade", "00", tmp_path / "class", "--out", tmp_path / "out", "--seed", 7)
    assert done.returncode == 0, done.stderr
    with open(tmp_path / "out/grades.csv", encoding="utf-8-sig", newline="") as grades:
        assert [(row["student"], row["score"]) for row in csv.DictReader(grades)] == [("ann", "4")]


def test_your_own_questions_go_to_a_local_model_and_can_be_recorded(local, tmp_path):
    local.script = lambda system, messages, tools: f"Reply to {len(messages)}.\x1b[2J"
    words = ("chat", "First?", "Second?", "--system", "Be brief.")
    done = python(SCRIPT, "--local", "smol", *words, "--record", tmp_path / "mine")
    assert done.returncode == 0 and "assistant: Reply to 3.\\x1b[2J" in done.stdout
    sent = [(each["system"], len(each["messages"]), each["max_tokens"]) for each in local.requests]
    assert sent == [("Be brief.", 1, 2000), ("Be brief.", 3, 2000)]
    assert python("-S", SCRIPT, *words, "--recording", tmp_path / "mine").stdout == done.stdout


def test_a_local_model_may_answer_in_words_where_the_recording_has_a_tool_call(local):
    done = python(SCRIPT, "tool", "--local", "smol")
    assert done.returncode == 0 and "asked for no tool" in done.stdout


def test_an_empty_reply_is_not_blamed_on_the_learners_messages(local):
    local.queue.append(reply())
    done = python(SCRIPT, "remember", "--local", "smol")
    assert done.returncode == 1 and "reply was empty" in done.stderr and len(local.requests) == 1
