"""Approvals: how a request waits, is answered once and resumes, from code or by command."""

import os
import re
import shlex
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from decimal import Decimal

import pytest

from kettle import Decision, InputError, KettleError, RecordError, ToolCall
from kettle.lab import approving
from kettle.parts.approvals import Approvals, CannotDecide, Terms

from support import ALLOW, ASK, PAY, ROOT, kettle, python, records


class Crash(BaseException):
    pass


def crash_at(wanted):
    def watch(event, fields):
        if event == wanted:
            raise Crash

    return watch


@pytest.fixture
def approvals(tmp_path):
    return Approvals(tmp_path)


@pytest.fixture
def wait(rig, approvals):
    """Pause a run, and return its request."""

    def wait(call=PAY, terms=None, **options):
        agent = rig.agent(call, "Ok.", rules=ASK, **options)
        assert approvals.run(agent, "Pay.", terms or Terms()).status == "waiting"
        return approvals.open_requests()[-1]

    return wait


@pytest.fixture
def resume(rig, approvals):
    def resume(request, *replies, **options):
        agent = rig.agent(*(replies or ["Ok."]), **{"rules": ASK, **options})
        return approvals.resume(request.id, lambda settings: agent)

    return resume


def later(monkeypatch, hours):
    then = time.time() + hours * 3600
    monkeypatch.setattr(time, "time", lambda: then)


def test_an_answer_serves_one_call_once(rig, approvals, wait, resume):
    first = wait()
    assert resume(first) is None
    approvals.decide(first.id, True, "ada")
    assert resume(first, PAY).status == "waiting" and resume(first) is None
    (second,) = approvals.open_requests()
    assert (rig.paid, second.args, second.run) == ([5], first.args, first.run)
    assert second.id != first.id and not second.is_due


def test_an_answer_does_not_pass_to_the_next_call_when_the_gate_refuses_its_own(
    rig, approvals, wait, resume
):
    request = wait([PAY, PAY])
    approvals.decide(request.id, True, "ada")
    opinions = [("deny", "Not now."), ("ask", "Again.")]
    tool = rig.tools.by_name["pay"]
    rig.tools.by_name["pay"] = tool._replace(check=lambda args: Decision(*opinions.pop(0)))
    assert (resume(request).status, rig.paid) == ("waiting", [])


def test_an_answer_is_bound_to_the_arguments_that_were_shown(rig, approvals, wait, resume):
    request = wait()
    approvals.decide(request.id, True, "ada")
    approvals.db.rows("UPDATE requests SET paused = replace(paused, ?, ?)", 't": 5}', 't": 500}')
    assert (resume(request).status, rig.paid) == ("waiting", [])
    assert [request.args for request in approvals.open_requests()] == [{"amount": 500}]


def test_a_no_stands_though_the_policy_would_now_allow(rig, approvals, wait, resume):
    request = wait()
    approvals.decide(request.id, False, "ada", "Too dear.")
    result = resume(request, rules={"pay": ALLOW})
    assert rig.paid == [] and "Too dear." in result.outcomes[0].content


def test_the_run_keeps_its_budget_and_limits(approvals, wait, resume):
    request = wait(price_as="claude-opus-5-5", budget_usd="0.03", max_steps=100, max_tool_calls=99)
    approvals.decide(request.id, True, "ada")
    result = resume(request, PAY, rules={"pay": ALLOW}, price_as="claude-opus-5-5", budget_usd=9)
    assert result.status == "budget" and Decimal("0.01") < result.cost_usd <= Decimal("0.03")


@pytest.mark.parametrize("approved_in_time", [False, True])
def test_a_request_and_its_approval_expire(
    rig, approvals, wait, resume, monkeypatch, approved_in_time
):
    request = wait()
    if approved_in_time:
        approvals.decide(request.id, True, "ada")
    later(monkeypatch, 73)
    with pytest.raises(CannotDecide):
        approvals.decide(request.id, True, "ben")
    assert "expired" in resume(request).outcomes[0].content
    assert (rig.paid, approvals.open_requests()) == ([], [])


@pytest.mark.parametrize("hours", [0, -1, float("nan"), float("inf")])
def test_a_request_cannot_wait_for_ever(wait, hours):
    with pytest.raises(InputError):
        wait(terms=Terms(hours))


def test_a_tool_cannot_approve(rig, approvals, wait):
    request = wait()
    rig.tools.tool(name="sign")(lambda: approvals.decide(request.id, True, "the owner"))
    assert rig.run(ToolCall("sign", {}), "Ok.").outcomes[0].is_error
    assert approvals.get(request.id).answer is None


def test_no_answer_without_its_record(rig, approvals, wait):
    request = wait()
    rig.log.unlink()
    rig.log.mkdir()
    with pytest.raises(RecordError):
        approvals.decide(request.id, True, "ada")
    assert approvals.get(request.id).answer is None


def test_by_default_a_crashed_resume_is_not_repeated(rig, approvals, wait, resume):
    request = wait()
    approvals.decide(request.id, True, "ada")
    with suppress(Crash):
        resume(request, watch=crash_at("tool_result"))
    with pytest.raises(KettleError, match="See whether pay took effect"):
        resume(request)
    assert (rig.paid, approvals.open_requests()) == ([5], [])


def test_a_repeated_resume_cannot_spend_the_budget_again(rig, approvals, wait, resume):
    request = wait(terms=Terms(safe_to_repeat=True), price_as="claude-opus-5-5")
    approvals.decide(request.id, True, "ada")
    with suppress(Crash):
        resume(request, watch=crash_at("approval"))
    result = resume(request, price_as="claude-opus-5-5")
    assert (result.status, result.model_calls, rig.paid) == ("budget", 1, [5])


def test_threads_that_answer_and_resume_at_once_run_the_tool_once(rig, wait, tmp_path):
    def approve(person):
        own = Approvals(tmp_path)
        with suppress(CannotDecide):
            own.decide(request.id, True, person)
        return own.resume(request.id, lambda settings: rig.agent("Ok.", rules=ASK))

    request = wait()
    with ThreadPoolExecutor(8) as pool:
        assert sum(result is not None for result in pool.map(approve, "abcdefgh")) == 1
    assert rig.paid == [5] and len(records(rig.log, "decision")) == 1


@pytest.mark.parametrize(
    "typed, paid, waiting", [("YES ", [5], 0), ("no", [], 0), ("", [], 1), ("yes?", [], 1)]
)
def test_the_terminal_prompt(rig, approvals, monkeypatch, typed, paid, waiting):
    monkeypatch.setattr("builtins.input", lambda prompt: typed)
    approvals.run(rig.agent(PAY, "Ok.", rules=ASK, approver=approving.ask_on_terminal), "Pay.")
    assert (rig.paid, len(approvals.open_requests())) == (paid, waiting)


def test_the_list_shows_the_call_and_nothing_of_the_models_story(rig, wait, tmp_path):
    rig.tools.by_name["pay"] = rig.tools.by_name["pay"]._replace(schema={"type": "object"})
    request = wait(
        ["Just 5 euros.", ToolCall("pay", {"to\n": "\x1b[2J\u202e\u0410\x7f", "n": 500})]
    )
    shown = kettle("approvals", "--workdir", tmp_path).stdout
    assert r'"to\n": "\u001b[2J\u202e\u0410\u007f"' in shown and '"n": 500' in shown
    assert "Just" not in shown and f"approve {request.id}" in shown


def test_requests_of_format_1_still_resume(rig, tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests/formats/approvals-1/approvals.db", tmp_path)
    approvals = Approvals(tmp_path)
    (request,) = approvals.open_requests()
    monkeypatch.setattr(time, "time", lambda: request.asked)
    approvals.decide(request.id, True, "ada")
    assert approvals.resume(request.id, lambda _: rig.agent("Ok.", rules=ASK)).status == "done"
    assert rig.paid == [5]


def test_the_commands_serve_the_agent_of_the_manual(tmp_path):
    page = (ROOT / "docs/approvals.md").read_text(encoding="utf-8")
    (tmp_path / "my agent.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    here = {"cwd": tmp_path, "PYTHONPATH": str(ROOT)}
    assert "Nothing waits" in kettle("approvals", **here).stdout
    assert "[waiting]" in python("my agent.py", "run", **here).stdout
    request_id = kettle("approvals", **here).stdout.split()[0]
    shutil.copytree(tmp_path / "runs/stand-in", tmp_path / "runs/a copy")
    unsure = kettle("approve", request_id, **here)
    assert unsure.returncode == 2 and "Choose with --workdir" in unsure.stderr
    assert "refunding" in kettle("approve", request_id, "--workdir", "runs/stand-in", **here).stdout
    # A copy starts no program by itself, but the command that it prints works as it stands.
    told = kettle("approve", request_id, "--workdir", "runs/a copy", **here).stdout
    assert "refunding" not in told
    command = shlex.split(told.partition("To go on with the run: ")[2])
    assert "refunding" in python(*command[1:], **here).stdout


@pytest.mark.parametrize(
    "words", ["approve 123", "approve \udcff", "deny 123", "approvals --workdir x"]
)
def test_bad_usage_is_one_line_and_exit_2(tmp_path, words):
    done = kettle(*words.split(), cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert (done.returncode, done.stderr.count("\n"), os.listdir(tmp_path)) == (2, 1, [])
