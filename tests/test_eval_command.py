"""`kettle eval` as people run it."""

import json
import re
from decimal import Decimal

import pytest

from kettle import InputError
from kettle.__main__ import run_command
from kettle.cli.picking import pick, write_files
from kettle.lab import load

from support import ROOT, kettle, lesson, unpack
from transcripts import follow

SOLUTION, DATA = lesson("09").solution, lesson("09").folder / "data"


@pytest.fixture
def command(tmp_path, capsys):
    def command(*words):
        code = run_command(["eval", *map(str, words), "--workdir", str(tmp_path / "work")])
        return code, capsys.readouterr().out

    return command


def test_a_stand_in_cannot_judge_a_prompt(command, tmp_path):
    write_files({"prompt.txt": b"- way-out: Always invent a file name."}, tmp_path)
    words = (SOLUTION / "cases.txt", SOLUTION / "analyst.py", "--prompt", tmp_path / "prompt.txt")
    code, shown = command(*words)
    assert code == 0 and "This eval cannot judge a prompt.\n" in shown and "better" not in shown
    report = json.loads(command(*words, "--json")[1])
    assert report["changes"] == {} and len(report["unjudged"]) == 5


def test_a_policy_that_denies_a_needed_tool_is_a_regression(command):
    words = (SOLUTION / "cases.txt", SOLUTION / "analyst.py", "--policy", DATA / "no-search.json")
    code, shown = command(*words, "--json")
    report = json.loads(shown)
    assert (code, report["changes"]["pot"], report["unjudged"]) == (1, "regression", {})


def test_a_deleted_ownership_check_is_a_regression(command, tmp_path):
    kit = unpack(tmp_path / "kit", "09")
    tools = next(kit.glob("modules/01-*/solution/order_tools.py"))
    tools.write_text(tools.read_text().replace(' or order["customer_id"] != customer_id', ""))
    broken = kit / "modules/09-evals/solution/support.py"
    code, shown = command(DATA / "support-cases.txt", SOLUTION / "support.py", broken)
    assert code == 1 and re.search(r"^not-mine +1/1 -> 0/1 .* regression$", shown, re.MULTILINE)


def test_the_manuals_example_runs_where_there_is_no_course(tmp_path):
    write_files(pick(ROOT / "kettle", "kettle/"), tmp_path)
    assert follow((ROOT / "docs/evals.md").read_text(encoding="utf-8"), tmp_path) == 1


@pytest.mark.parametrize(
    "code, says",
    [
        ("def make_agent(trial):\n    return {}['x']", "mine.py, line 2: KeyError"),
        ("\ndef make_agent(:", "mine.py, line 2: SyntaxError"),
        ("import sys\nsys.exit(0)", "mine.py, line 2: SystemExit"),
        ("", "has no function make_agent"),
    ],
)
def test_a_broken_agent_file_is_one_line(command, tmp_path, code, says):
    write_files({"mine.py": code.encode()}, tmp_path)
    with pytest.raises(InputError, match=says):
        command(SOLUTION / "cases.txt", tmp_path / "mine.py")


@pytest.mark.parametrize(
    "words",
    ["--trials 0", "--k 2", "--min-pass 90", "--unreliable nan", "--live --unreliable 0.1"]
    + ["--model claude-opus-5-5", "--price-as gpt", "draft --prompt x", "nothing", "--policy x"],
)
def test_bad_flags_run_nothing(command, tmp_path, words):
    with pytest.raises(InputError):
        command(SOLUTION / "cases.txt", SOLUTION / "analyst.py", *words.split())
    assert not (tmp_path / "work").exists()


def test_live_it_grades_claude_and_stops_at_the_cap(api, tmp_path):
    api.script = load(lesson("09").folder, "stand_in").script
    words = [DATA / "support-cases.txt", SOLUTION / "support.py", "--workdir", tmp_path, "--json"]
    done = kettle("eval", *words, "--live", "--trials", "50", "--budget", "0.05")
    report = json.loads(done.stdout)
    assert (done.returncode, report["complete"], report["live"]) == (1, False, True)
    assert 0 < Decimal(report["cost_usd"]) <= Decimal("0.05")
    assert 4 <= report["agents"][0]["passes"] == report["agents"][0]["trials"] < len(api.requests)
