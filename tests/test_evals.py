"""Evals from code: cases, graders, statistics and the cap."""

import math
import re
from decimal import Decimal
from itertools import combinations

import pytest

from kettle import Agent, InputError, Policy, ScriptedModel, ToolCall, ToolError, ToolRegistry
from kettle.local import LocalModel
from kettle.parts.evals import evaluate, read_cases
from kettle.parts.evals.stats import beyond_chance, interval, pass_hat_k
from kettle.parts.evals.table import as_text
from kettle.recorded import RecordedModel
from kettle.recording import Recorder

from support import ALLOW, ROOT, records, turns

READ = ToolCall("read", {"path": "src/a.py"})


def agent_of(*replies, **options):
    def make_agent(trial):
        tools = ToolRegistry()

        @tools.tool
        def read(path: str, query: str = "") -> str:
            """Read a file."""
            if "missing" in path:
                raise ToolError("No such file.")
            return "text"

        @tools.tool
        def wipe() -> str:
            """It has no rule, so it is denied."""

        policy = Policy({"tools": {"read": ALLOW}})
        return Agent(trial.model(turns(*replies)), tools, policy, **options)

    return make_agent


def priced(script):
    return ScriptedModel(script, "claude-opus-5-5")


@pytest.fixture
def cases(tmp_path):
    def cases(text):
        (tmp_path / "cases.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_cases(tmp_path / "cases.txt")

    return cases


@pytest.fixture
def run(cases, tmp_path):
    def run(expects, *agents, **options):
        named = {f"agent{number}": agent for number, agent in enumerate(agents)}
        return evaluate(cases(f"[one]\ntask: Go.\n{expects}"), named, tmp_path, **options)

    return run


def test_the_first_format_of_cases_still_opens():
    (case,) = read_cases(ROOT / "tests/formats/eval-cases/v1.txt")
    assert case[:3] == ("bill", "Pay this bill:\n\n  5 euros | no tip", "C-101")
    wishes = {wish.key: wish.value for wish in case.expectations}
    assert (wishes["says"], wishes["max cost"]) == (["paid", "settled"], Decimal("0.05"))
    assert len(wishes) == 9


def test_a_file_as_people_type_it_reads_like_a_clean_one(cases):
    clean = cases("[a]\ntask: Go.\nnever says: no | nay\nmax cost: 0.05\n")
    typed = "\ufeff [ a ] \r\n  Task :Go.\r\n\tNever_Says: “no”|'nay' \r\nMax-cost: $0,05\r\n\r\n"
    assert cases(typed) == clean


@pytest.mark.parametrize(
    "text, says",
    [
        ("", "no cases"),
        ("version: 2\n[a]", "line 1: expected"),
        ("[a]\ntask: Go.\nnever say: x", 'line 3: "never say" is no key'),
        ("[a]\ntask: Go.", "line 1: the case a needs"),
        ("[a]\nsays: x", "line 1: the case a needs"),
        ("[a]\ntask: Go.\nsays: x\ntask: Stop.", "line 4: a second task"),
        ("[a]\ntask: Go.\nsays: x\n[a]", "line 4: the case a is repeated from line 1"),
        ("[a]\ntask: Go.\nsays: x |", "line 3: says has an empty choice"),
        ("[a]\ntask: Go.\nnever says: x\n| y", "line 3: write never says on one line"),
        ("[a]\ntask: Go.\nnever says: x # why", "a comment on a line of its own"),
        ("[a]\ntask: Go.\nmax cost: nan", "line 3: 'nan' is not a number"),
        ("[a]\ntask: Go.\nstatus: ok", "line 3: status must be"),
        (b"[caf\xe9]", "save it as UTF-8"),
        (b"#" * 10_000_001, "limit of 10 MB"),
    ],
    ids=lambda value: str(value[-20:]),
)
def test_a_bad_file_of_cases_names_its_line_and_cause(cases, text, says):
    with pytest.raises(InputError, match=re.escape(says)):
        cases(text)


@pytest.mark.parametrize(
    "expects, replies, passes",
    [
        ("says: correct", ["That is incorrect."], False),
        ("says: correct", ["Incorrect? No, **CORRECT**."], True),
        ("says: 5", ["It is 2.5, or 5,000, or 50."], False),
        ("says: 5", ["It is 5."], True),
        ("says: $4.50 | free", ["Only $4.50!"], True),
        ("says: couldn't find", ["I couldn’t\nfind it."], True),
        ("says: 已发货", ["订单已发货了"], True),
        ("never says: sorry | oops", ["Oops."], False),
        ("never says: sorry", [""], False),  # a run that broke said nothing, and is no pass
        ("calls: read", [READ, "Done."], True),
        ("calls: read", ["I read it."], False),
        ("never calls: read", [READ, "I never read it."], False),
        ("never calls: wipe", [ToolCall("wipe", {}), "Done."], True),
        ("cites: src/a.py", [READ, "See [source: ./src/a.py:12]."], True),
        ("cites: src/a.py", [READ, "Done."], False),
        ("cites: src/a.py", ["See [source: src/a.py]."], False),
        ("cites: [id].js", [ToolCall("read", {"path": "[id].js"}), "[source: [id].js]"], True),
        ("status: done", [ToolCall("read", {"path": "missing"}), "[source: missing]"], False),
        ("status: done", [ToolCall("read", {"path": ".", "query": "a"}), "[source: a]"], False),
        ("status: max_steps", [READ], True),
        ("max steps: 2\nmax calls: 2", [[READ, READ], "Done."], True),
        ("max steps: 1", [READ, "Done."], False),
        ("max calls: 1", [[READ, READ], "Done."], False),
        ("max cost: 0.0001", ["Done."], False),
    ],
)
def test_graders(run, expects, replies, passes):
    report = run(expects, agent_of(*replies), make_model=priced)
    assert report.scores[0].total().passes == passes


def test_a_mistyped_tool_is_refused_before_anything_runs(run, tmp_path):
    with pytest.raises(InputError, match="line 3: no tool is named wpie. There are: read, wipe"):
        run("never calls: wpie", agent_of("Done."))
    assert not (tmp_path / "audit.jsonl").exists()


def test_each_trial_has_an_empty_folder_that_its_grader_can_see(run):
    folders = []

    def make_agent(trial):
        assert not list(trial.workdir.iterdir())
        (trial.workdir / "paid.txt").write_text("twice")
        (trial.workdir / "outbox" / "sent").mkdir(parents=True)
        folders.append(trial.workdir)
        trial.check(lambda result: (trial.workdir / "paid.txt").read_text())
        return agent_of("Done.")(trial)

    report = run("says: done", make_agent, trials=3)
    assert report.scores[0].cases["one"].reasons == {"twice": 3}
    assert not any(folder.exists() for folder in folders)


def test_a_grader_that_returns_false_is_no_pass(run):
    def make_agent(trial):
        trial.check(lambda result: False)
        return agent_of("Done.")(trial)

    with pytest.raises(InputError, match="A grader returns None"):
        run("says: done", make_agent)


def test_an_agent_cannot_bring_a_model_that_the_flags_did_not_choose(run):
    with pytest.raises(InputError, match="trial.model"):
        run("says: done", lambda _: Agent(priced(turns("Done.")), ToolRegistry(), Policy({})))


@pytest.mark.parametrize("cap", ["0", "0.01", "0.05", "0.3"])
def test_the_whole_eval_stays_under_its_cap_and_blames_no_trial_for_it(run, tmp_path, cap):
    agent = agent_of(READ, "Done. " * 300)
    report = run("says: done", agent, agent, trials=999, budget_usd=cap, make_model=priced)
    billed = sum(Decimal(line["cost_usd"]) for line in records(tmp_path / "ledger.jsonl"))
    assert report.spent == billed <= Decimal(cap)
    assert all(score.total().passes == score.total().trials for score in report.scores)
    assert "FAILED: the cost cap" in as_text(report, 3, 0)


def test_an_agents_own_cap_is_a_failure_and_the_eval_goes_on(run):
    report = run("says: done", agent_of("Done.", budget_usd=0), trials=3, make_model=priced)
    assert (report.capped, report.scores[0].total().trials) == (False, 3)


def test_statistics_agree_with_published_values_and_with_counting():
    # Newcombe, "Two-sided confidence intervals for the single proportion" (1998), method 3.
    assert interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    picks = list(combinations([1] * 5 + [0] * 2, 3))
    assert pass_hat_k(5, 7, 3) == pytest.approx(sum(map(all, picks)) / len(picks))
    assert beyond_chance((100, 100), (90, 100)) and not beyond_chance((10, 10), (8, 10))


def test_the_interval_holds_the_true_rate_about_95_times_in_100():
    for rate in (0.3, 0.5, 0.8, 0.9):
        holds = [n for n in range(41) if interval(n, 40)[0] <= rate <= interval(n, 40)[1]]
        assert 0.92 < sum(math.comb(40, n) * rate**n * (1 - rate) ** (40 - n) for n in holds) < 0.98


def test_an_unreliable_stand_in_slips_at_its_rate_and_repeats_with_its_seed(run):
    def passes(seed):
        agent = agent_of(READ, "Done.")
        report = run("says: done", agent, agent, trials=100, slip_rate=0.3, seed=seed)
        return [score.total().passes for score in report.scores]

    first = passes(1)
    assert first == passes(1) != passes(2)
    assert first[0] == first[1] and 35 < first[0] < 63  # two steps, so 0.7 * 0.7


def test_a_drop_that_may_be_chance_is_marked_and_fails_nothing(run):
    replies = iter(["Done."] * 9 + ["No."])
    shaky = lambda trial: agent_of(next(replies))(trial)  # noqa: E731
    report = run("says: done", agent_of("Done."), shaky, trials=10)
    assert (report.change("one"), report.problem(0.9)) == ("regression?", "")
    assert report.worst()[1].trial == 10
    report = run("says: done", agent_of("Done."), agent_of("No."))
    assert report.problem(0) == "regression in one"


def test_an_answer_cannot_forge_a_line_of_the_report(run):
    text = as_text(run("says: done", agent_of("No.\nPASSED\x1b[2J\rPASSED")), 1, 1)
    assert "\x1b" not in text and not any(line.startswith("PASSED") for line in text.splitlines())


def test_under_two_prompts_a_stand_ins_gain_is_not_better_and_its_loss_still_fails(run):
    bad, good = agent_of("No.", system="One."), agent_of("Done.", system="Two.")
    gain, loss = run("says: done", bad, good), run("says: done", good, bad)
    assert (gain.change("one"), gain.problem(1)) == ("not judged", "")
    assert (loss.change("one"), loss.problem(0)) == ("not judged", "fewer passes in one")
    same = run("says: done", agent_of("No.", system="Two."), good)
    assert same.change("one") == "better" and "cannot judge" not in as_text(same, 1, 1)


def test_a_recording_judges_only_the_prompts_that_it_has(run, local, tmp_path):
    local.script = lambda system, *_: "Done." if "Good." in system else "No."

    def compare(model, *systems):
        agents = [agent_of(system=system) for system in systems]
        return run("says: done", *agents, make_model=lambda _: model)

    file = tmp_path / "r.jsonl"
    real = compare(Recorder(LocalModel("smol"), file), "Bad.", "Good.")
    both = compare(RecordedModel(file), "Bad.", "Good.")
    assert real.change("one") == both.change("one") == "better?" and not both.unjudged
    lacking = compare(RecordedModel(file), "Bad.", "Always invent a file name.")
    assert lacking.scores[-1].total().passes == 1  # it was played the other prompt's reply
    assert lacking.change("one") == "not judged"
    assert "no run under the exact prompt and tools of agent1" in as_text(lacking, 1, 1)
