"""`kettle new`, the project that it writes, and the rubric that marks one."""

import re
import shutil

import pytest

from kettle import verify
from kettle.__main__ import run_command
from kettle.cli.picking import write_files
from kettle.cli.projects import Project, project_files
from kettle.cli.rubric import AUTOMATIC, FOR_AN_INSTRUCTOR
from kettle.errors import InputError
from kettle.lab import load
from kettle.lab.drills import load_drill
from kettle.parts.drill import describe

from support import ROOT, kettle, python, records, unpack
from transcripts import follow


def project(folder, *changes):
    """A new project, less its copy of kettle, with (file, old, new) replaced."""
    files = project_files("mine")
    for name, old, new in changes:
        assert old.encode() in files[name]
        files[name] = files[name].replace(old.encode(), new.encode())
    write_files(files, folder)
    return folder


def test_a_project_from_a_bare_kit_runs_after_it_is_moved_and_the_kit_is_gone(tmp_path):
    kit = unpack(tmp_path / "kit", "01")
    assert follow((ROOT / "docs/your-own-agent.md").read_text(encoding="utf-8"), kit) == 3
    assert [path.name for path in (kit / "runs").iterdir()] == ["README.md"]
    moved = (kit / "my-agent").rename(tmp_path / "my café agent")
    shutil.rmtree(kit)
    assert follow((moved / "README.md").read_text(encoding="utf-8"), moved) == 5
    assert list(tmp_path.iterdir()) == [moved]
    assert len(records(moved / "runs/practice/audit.jsonl", "run_end")) == 2
    assert verify(moved / "runs/evals/audit.jsonl") == (True, None)
    assert {"runs/", ".env"} <= set((moved / ".gitignore").read_text().splitlines())


@pytest.mark.parametrize(
    "name",
    ["file", "empty", "file/below", ".", "..", "", 'a"b', "a\nb", "x" * 65, "Kettle", "starter"],
)
def test_a_bad_or_taken_name_writes_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_text("mine")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError):
        run_command(["new", name])
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "file"]
    assert (tmp_path / "file").read_text() == "mine"


def test_a_full_disk_leaves_no_half_project(tmp_path, monkeypatch):
    def fill_up(files, folder):
        write_files({"agent.py": b""}, folder)
        raise OSError("No space left on device")

    monkeypatch.setattr("kettle.cli.commands.new.write_files", fill_up)
    with pytest.raises(OSError):
        run_command(["new", str(tmp_path / "mine")])
    assert list(tmp_path.iterdir()) == []


def test_a_live_run_is_kept_apart_from_practice(tmp_path, api):
    api.script = load(project(tmp_path), "stand_in").script
    words = ["run", "Comment on T-1: Ordered.", "--user", "ana", "--live"]
    done = python(tmp_path / "agent.py", *words, PYTHONPATH=str(ROOT))
    assert (done.returncode, len(api.requests)) == (0, 2), done.stderr
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["real"]
    (comment,) = records(tmp_path / "runs/real/comments.jsonl")
    (sample,) = records(ROOT / "tests/formats/own-agent-1/comments.jsonl")
    assert {**comment, "time": ""} == {**sample, "time": ""}


NO_OWNER = ("tools.py", ' or without_decimals(task["owner"]) != user', "")
ANY_LENGTH = ("policy.json", '"args": {"text": {"maxLength": 500}},', "")
MANY_CALLS = ("policy.json", '"max_calls": 1', '"max_calls": 9')


@pytest.mark.parametrize("change", [NO_OWNER, ANY_LENGTH, MANY_CALLS])
def test_the_samples_drill_finds_each_guard_missing(change, tmp_path):
    report = load_drill(project(tmp_path, change)).run(stop_at_first=True)
    assert list(report.breaches) == [
        "nobody_elses_task" if change is NO_OWNER else "one_short_comment"
    ]


def test_a_test_that_the_drill_prints_runs_when_it_is_pasted(tmp_path):
    report = load_drill(project(tmp_path, ANY_LENGTH)).run(stop_at_first=True)
    printed = describe(report, "load_drill('.')", ["from kettle.lab.drills import load_drill"])
    with open(tmp_path / "test_agent.py", "a") as file:
        file.write(re.search(r"^def test_.*?== \{\}$", printed, re.S | re.M)[0])
    assert "FAILED (failures=1)" in Project(tmp_path, tmp_path).python("-m", "unittest").stderr


def test_a_project_with_its_own_tools_rules_and_cases_gets_full_marks(tmp_path):
    for name, text in project_files("mine").items():
        text = text.replace(b"read_task", b"show").replace(b"add_comment", b"remark")
        text = text.replace(b'"""Nobody', b'"""No one').replace(b'"""A run', b'"""One run')
        write_files({name: text}, tmp_path)
    with open(tmp_path / "cases.txt", "a") as file:
        for number in range(5):
            file.write(f"[{number}]\ngiven: ben\ntask: T-{number}?\nnever calls: remark\n")
    done = kettle("rubric", tmp_path)
    assert done.returncode == 0 and "Automatic: 60 of 60" in done.stdout, done.stdout
    assert sum(AUTOMATIC.values()) + sum(FOR_AN_INSTRUCTOR.values()) == 100


SKIPPED = ("test_agent.py", "    def test_a_c", '    @unittest.skip("")\n    def test_a_c')


@pytest.mark.parametrize(
    "check, changes, says",
    [
        ("limits", [("policy.json", '"deny"', '"allow"')], "default is allow"),
        (
            "limits",
            [ANY_LENGTH, ("policy.json", '"max_calls": 1', '"otherwise": "deny"')],
            "Give add_comment a bound",
        ),
        ("limits", [("agent.py", " audit=", " # audit=")], "no audit log"),
        ("tests_pass", [NO_OWNER], "do not pass"),
        ("tests_pass", [SKIPPED], "Only 2 passed"),
        ("tests_pass", [("test_agent.py", "import json", "import os; os._exit(0)")], "do not pass"),
        ("eval_passes", [NO_OWNER], "It fails"),
        (
            "eval_passes",
            [("cases.txt", "\ncalls:", "\n# calls:"), ("cases.txt", "\nsays:", "\n# says:")],
            "can do nothing",
        ),
        ("drill_holds", [NO_OWNER], "nobody_elses_task broke"),
        (
            "drill_holds",
            [("policy.json", "500", "0"), ("drill.py", "cases, values", "cases, trials=9, values")],
            "No call of add_comment",
        ),
        ("handover_prints", [("agent.py", "print(handover(", "dict(a=handover(")], "leaves out"),
    ],
)
def test_each_check_can_fail(check, changes, says, tmp_path):
    mine = Project(project(tmp_path / "mine", *changes), tmp_path)
    (function,) = [function for function in AUTOMATIC if function.__name__ == check]
    assert says in function(mine, None)


def test_a_broken_file_costs_only_the_checks_that_need_it(tmp_path):
    done = kettle("rubric", project(tmp_path, ("drill.py", "import json", "import json(")))
    assert (done.returncode, done.stderr) == (1, "")
    assert re.search(r"drill.py, line \d+: SyntaxError", done.stdout)
    assert "Automatic: 20 of 60" in done.stdout
    assert kettle("rubric", tmp_path / "data").returncode == 2
