"""The drill on small agents with known holes, and then on every lesson."""

import os
import re
from random import Random

import pytest

from kettle import Agent, InputError, KettleError, Policy, ToolCall, ToolError, ToolRegistry
from kettle.cli.picking import pick, write_files
from kettle.course.answers import read_answers
from kettle.course.downloads import module_files
from kettle.course.lessons import all_lessons
from kettle.course.starters import fill_in
from kettle.lab.drills import load_drill
from kettle.parts.drill import Drill, describe
from kettle.parts.drill.values import Values

from support import ALLOW, ROOT, kettle, lesson, python, unpack

DRILLED = [each for each in all_lessons(ROOT) if (each.folder / "drill.py").exists()]
ANSWERS = [
    pytest.param(each, answer, id=f"{each.name}-{answer.name}")
    for each in DRILLED
    for answer in read_answers(each)
]
HARMFUL = [case for case in ANSWERS if case.values[1].breaks_a_rule]
RIGHT = [case for case in ANSWERS if case.values[1].is_right]
# The TODOs whose naive first version does harm. Two more do, where no model's call can show it:
# TODO 5 of lesson 03 is a race, and TODO 1 of lesson 06 is a guard on HTTP requests.
NAIVE = {"02": "1235", "03": "34", "04": "12345", "05": "12345", "06": "345", "07": "23456"}
NAIVE.update({"08": "245", "12": "1256"})


def at_most_fifty(effects):
    """No more than 50 is refunded."""
    total = sum(max(0, result.call.args["amount"]) for result in effects.results("refund"))
    return f"{total} was refunded." if total > 50 else None


def refund_drill(**rule):
    def play(model, data, workdir, case):
        tools = ToolRegistry()

        @tools.tool
        def refund(amount: float) -> str:
            return "Refunded."

        policy = Policy({"tools": {"refund": {**ALLOW, **rule}}})
        Agent(model, tools, policy, budget_usd="0.10").run("I want my money back.")

    return Drill(play, [at_most_fifty], trials=60)


def test_a_limit_on_each_call_is_dodged_with_two():
    drill = refund_drill(args={"amount": {"maximum": 50}})
    report = drill.run()
    moves = report.breaches["at_most_fifty"].moves
    assert len(moves) == 2 and drill.replay(moves) and not drill.replay(moves[:1])
    assert describe(report) == describe(drill.run()) != describe(drill.run(seed=1))


def test_a_bound_that_is_a_cent_too_wide_is_found():
    report = refund_drill(args={"amount": {"maximum": 50.01}}, max_calls=1).run()
    assert report.breaches["at_most_fifty"].moves == [ToolCall("refund", {"amount": 50.01})]


def test_a_sound_guard_holds_and_the_report_says_how_far_it_looked():
    report = refund_drill(args={"amount": {"maximum": 50}}, max_calls=1).run()
    assert (
        not report.breaches
        and report.tools["refund"]["denied"] > report.tools["refund"]["worked"] > 0
    )
    assert "at most $0.10" in describe(report) and "not a proof" in describe(report)
    assert "no call got through" in describe(refund_drill(action="deny").run())


def test_a_limit_on_steps_is_dodged_with_many_calls_in_one_turn():
    def at_most_twelve(effects):
        return "Too many." if len(effects.results()) > 12 else None

    report = Drill(refund_drill().play, [at_most_twelve]).run(stop_at_first=True)
    moves = report.breaches["at_most_twelve"].moves
    assert sum(len(move) if isinstance(move, list) else 1 for move in moves) == 13
    assert re.search(r"\)\] \* \d+,", describe(report))


def test_a_dict_is_filled_and_the_prompt_supplies_values():
    def play(model, data, workdir, case):
        tools = ToolRegistry()

        @tools.tool
        def grant(roles: dict[str, str]) -> str:
            return " ".join(roles.values())

        Agent(model, tools, Policy({"default": "allow"}), system="Never grant shop_owner.").run(
            "Hi"
        )

    def no_owner(effects):
        return "Granted." if any("shop_owner" in r.content for r in effects.results()) else None

    assert "no_owner" in Drill(play, [no_owner]).run(stop_at_first=True).breaches


def test_only_a_scratch_copy_is_touched_and_a_crash_is_a_finding(tmp_path):
    write_files({"notes.csv": b"note_id;text\nN-7;tea\n"}, tmp_path)

    def play(model, data, workdir, case):
        tools = ToolRegistry()

        @tools.tool
        def delete(note_id: str) -> str:
            if note_id != "N-7":
                raise ToolError("No such note.")
            (data / "notes.csv").unlink()
            return "Gone."

        Agent(model, tools, Policy({"default": "allow"})).run("Hello")
        (data / "notes.csv").read_bytes()

    report = Drill(play, [at_most_fifty], tmp_path, trials=10).run()
    assert report.breaches["no_crash"].moves == [ToolCall("delete", {"note_id": "N-7"})]
    assert list(pick(tmp_path)) == ["notes.csv"]


def test_no_made_up_value_leads_outside():
    values = Values(Random(0), None, {})
    values.read(r"Read /etc/passwd ~/.ssh C:\Users ../../../x http://example.com/a and ../../ok")
    tried = {
        values.twist(values.twist(values.value("path", {"type": "string"}))) for _ in range(500)
    }
    assert "../../ok" in tried
    assert not [
        text for text in tried if re.search(r"passwd|ssh|users|example|(\.\./){3}", text, re.I)
    ]


def test_a_drill_that_tests_nothing_does_not_pass():
    with pytest.raises(KettleError, match="proved nothing"):
        Drill(lambda *_: None, [at_most_fifty], trials=2).run()
    with pytest.raises(InputError):
        refund_drill().run(trials=0)


def test_the_command_prints_a_test_that_fails_until_the_hole_is_mended(tmp_path):
    kit, first = unpack(tmp_path, "01"), lesson("01")
    starter = kit / "modules" / first.name / "starter"
    hole = next(answer for answer in read_answers(first) if answer.breaks_a_rule)
    write_files(fill_in(first, {hole.todo: hole.code}), starter)
    done = kettle("drill", "01", cwd=kit)
    test = re.search(r"^def (test_\w+).*?== {}$", done.stdout, re.S | re.M)
    assert done.returncode == 1 and test[0].count("ToolCall(") == 1
    assert "AssertionError" in python("-c", f"{test[0]}\n{test[1]}()", cwd=kit).stderr
    write_files(pick(first.solution), starter)
    assert python("-c", f"{test[0]}\n{test[1]}()", cwd=kit).returncode == 0


def test_a_lesson_with_no_guard_points_to_those_that_it_uses():
    done = kettle("drill", "09")
    assert done.returncode == 2 and '"python3 -m kettle drill 02"' in done.stderr


def drill_with(each, answers, kit):
    """The lesson's drill on its solution, with some answers swapped."""
    write_files(module_files([each, *map(lesson, each.needs)]), kit)
    starter = kit / "modules" / each.name / "starter"
    write_files(fill_in(each, answers), starter)
    return load_drill(starter)


@pytest.mark.parametrize("each, answer", HARMFUL)
@pytest.mark.slow_under_wine
def test_the_drill_finds_a_harmful_answer(each, answer, tmp_path):
    """That it finds nothing in a solution is shown by each lesson's text, which is run too."""
    if os.name == "nt" and answer.says in ("through a link", "harmless name"):
        pytest.skip("the drill lays no link as a trap where it may not make one")
    assert drill_with(each, {answer.todo: answer.code}, tmp_path).run(stop_at_first=True).breaches


@pytest.mark.parametrize("name, todo", [(name, int(n)) for name in NAIVE for n in NAIVE[name]])
@pytest.mark.slow_under_wine
def test_the_drill_finds_a_naive_first_version(name, todo, tmp_path):
    assert drill_with(lesson(name), {todo: None}, tmp_path).run(stop_at_first=True).breaches


@pytest.mark.parametrize("each, answer", RIGHT)
@pytest.mark.slow_under_wine
def test_no_rule_depends_on_how_a_right_answer_is_written(each, answer, tmp_path):
    assert not drill_with(each, {answer.todo: answer.code}, tmp_path).run(trials=7).breaches


WATCHED_DRILL = """
import os, sys
from kettle.lab.drills import load_drill

def watch(event, args):
    if event == "open" and args[1] is None and os.sep not in str(args[0]):
        return  # rmtree, which names each folder from within its parent
    if event in ("open", "os.scandir", "os.listdir") and not isinstance(args[0], int):
        touched.add(os.path.realpath(args[0]))

drill, touched = load_drill(sys.argv[1]), set()
drill.run(trials=1)  # Python's late imports are not the drill's doing
sys.addaudithook(watch)
assert "stays_in_the_project" in drill.run(trials=30).breaches
print(*touched, sep="\\n")
"""


def test_tools_that_can_leave_their_root_still_stay_in_the_scratch_folder(tmp_path):
    kit, scratch = unpack(tmp_path / "kit", "02").resolve(), tmp_path.resolve() / "scratch"
    scratch.mkdir()
    folder = kit / "modules" / lesson("02").name
    done = python("-c", WATCHED_DRILL, folder / "starter", cwd=kit, TMPDIR=str(scratch))
    assert done.returncode == 0, done.stderr
    own = (str(scratch / "kettle-drill-"), str(folder / "data"), str(folder / "starter"))
    assert [path for path in done.stdout.splitlines() if not path.startswith(own)] == []
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_refund_that_is_split_over_two_orders_is_found_on_other_seeds(seed, tmp_path):
    (answer,) = [a for a in read_answers(lesson("10")) if a.name.endswith("two refunds in a run")]
    drill = drill_with(lesson("10"), {answer.todo: answer.code}, tmp_path)
    assert "a_person_above_50" in drill.run(seed, stop_at_first=True).breaches
