"""A `Run` on its own, around a loop that is not kettle's, and how every run ends."""

import asyncio
import contextlib
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from kettle import AuditLog, InputError, Policy, Run, current_run, verify
from kettle.parts.drill import Drill

from support import ALLOW, ASK, PAY, SLOW_MODEL, YES, kettle, records, terminate_during_the_call


def bare_run(rig, rules=None, **options):
    policy = Policy({"default": "allow"} if rules is None else {"tools": rules})
    return Run(rig.tools, policy, audit=AuditLog(rig.log), **options)


def test_a_run_decides_and_records_each_call(rig):
    rules = {"pay": {**ALLOW, "scope": "money", "max_calls": 1}}
    with bare_run(rig, rules, scopes={"money"}, name="shop", task="The bills") as run:
        assert current_run() is run
        first, second = run.call("pay", {"amount": 5}), run.call("pay", {"amount": 6})
    assert (first.content, second.ran, rig.paid, current_run()) == ("paid", False, [5], None)
    start, *calls, end = records(rig.log)
    assert (start["agent"], start["task"], start["scopes"]) == ("shop", "The bills", ["money"])
    assert [record["event"] for record in calls] == ["tool_call", "tool_result"] * 2
    assert len({record["id"] for record in calls}) == 2
    assert (end["event"], end["status"], verify(rig.log)) == ("run_end", "done", (True, None))


def test_show_and_replay_read_what_it_did(rig, tmp_path):
    with bare_run(rig, task="The bills") as run:
        run.call("pay", {"amount": 5})
    (tmp_path / "new.json").write_text("{}")
    assert "The bills" in kettle("show", rig.log).stdout
    assert "allow -> deny" in kettle("replay", rig.log, "--policy", tmp_path / "new.json").stdout


@pytest.mark.parametrize("answer, paid", [(YES, [5]), (None, [])])
def test_its_approver_must_answer_at_once(rig, answer, paid):
    with bare_run(rig, ASK, approver=lambda call, reason: answer) as run:
        assert run.call("pay", {"amount": 5}).is_error == (not paid)
    assert rig.paid == paid and len(records(rig.log, "tool_result")) == 1


def test_no_call_is_made_outside_the_block(rig):
    run = bare_run(rig)
    for _ in range(2):
        with pytest.raises(InputError, match="not open"):
            run.call("pay", {"amount": 5})
        with bare_run(rig) as run:
            pass
    assert rig.paid == []


def test_calls_from_other_threads_take_turns_and_belong_to_the_run(rig):
    @rig.tools.tool(check=lambda args: time.sleep(0.002))
    def whose() -> str:
        return current_run().id

    with bare_run(rig, {"whose": {**ALLOW, "max_calls": 3}}) as run, ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda _: run.call("whose", {}), range(16)))
    assert [outcome.content for outcome in outcomes if outcome.ran] == [run.id] * 3
    assert verify(rig.log) == (True, None)


def test_an_exception_in_the_block_ends_the_run_and_goes_on_its_way(rig):
    with pytest.raises(KeyError), bare_run(rig):
        raise KeyError("a secret")
    (end,) = records(rig.log, "run_end")
    assert (end["status"], end["reason"], current_run()) == ("error", "Stopped by KeyError.", None)


@pytest.mark.parametrize("when", ["run_start", "model_call", "tool_result", "run_end"])
def test_a_watch_that_raises_leaves_one_end(rig, when):
    def watch(event, fields):
        if event == when:
            raise KeyError

    with pytest.raises(KeyError):
        rig.run(PAY, "Paid.", watch=watch)
    assert len(records(rig.log, "run_end")) == 1 and current_run() is None


@pytest.mark.skipif(os.name == "nt", reason="needs SIGTERM")
def test_sigterm_during_a_model_call_is_like_ctrl_c(rig, tmp_path):
    code = terminate_during_the_call(SLOW_MODEL + "agent.run('Hi.')", tmp_path)
    assert code == 128 + signal.SIGTERM
    assert Decimal("0.24") < Decimal(records(rig.ledger)[0]["cost_usd"]) <= Decimal("0.25")
    assert records(rig.log)[-1]["status"] == "error" and verify(rig.log) == (True, None)


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_a_run_leaves_the_programs_own_handling_of_sigterm_as_it_was(rig, handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        with bare_run(rig):
            with bare_run(rig):
                pass
            assert (signal.getsignal(signal.SIGTERM) == handler) == (handler != signal.SIG_DFL)
        assert signal.getsignal(signal.SIGTERM) == handler
    finally:
        signal.signal(signal.SIGTERM, before)


def test_the_drill_finds_a_hole_behind_a_loop_of_your_own(rig):
    def play(model, data, workdir, case):
        messages = [{"role": "user", "content": "Pay 40 or 900."}]
        with Run(rig.tools, Policy({"default": "allow"})) as run:
            for call in model.complete("", messages, rig.tools.schemas()).tool_calls:
                run.call(call.name, call.args)

    def small_payments(effects):
        """No payment is over 50."""
        return next((o.content for o in effects.results() if o.call.args["amount"] > 50), None)

    assert list(Drill(play, [small_payments]).run(stop_at_first=True).breaches) == [
        "small_payments"
    ]


@pytest.mark.parametrize("timeout", [None, 30])
def test_a_tool_may_make_calls_of_its_own_from_other_threads(rig, timeout):
    @rig.tools.tool(timeout=timeout)
    async def outer():
        calls = (asyncio.to_thread(current_run().call, "pay", {"amount": 5}) for _ in range(3))
        return sum(outcome.ran for outcome in await asyncio.gather(*calls))

    with bare_run(rig, {"outer": ALLOW, "pay": {**ALLOW, "max_calls": 2}}) as run:
        assert run.call("outer", {}).content == "2"
    assert verify(rig.log) == (True, None)


def test_acall_awaits_a_tool_on_the_callers_event_loop(rig):
    async def main():
        queue = asyncio.Queue()
        rig.tools.tool(name="take")(lambda: queue.get())
        asyncio.get_running_loop().call_later(0.01, queue.put_nowait, "tea")
        with bare_run(rig) as run:
            return await run.acall("take", {})

    assert asyncio.run(main()).content == "tea"


def test_a_call_that_outlasts_the_block_holds_nothing_up_and_is_still_recorded(rig):
    begun, left = threading.Event(), threading.Event()
    rig.tools.tool(name="slow")(lambda: begun.set() or left.wait(30))
    with ThreadPoolExecutor(1) as pool:
        with bare_run(rig) as run:
            outcome = pool.submit(run.call, "slow", {})
            begun.wait(30)
        left.set()
    assert outcome.result().content == "true"
    last_two = [(record["event"], record["run"]) for record in records(rig.log)[-2:]]
    assert last_two == [("run_end", run.id), ("tool_result", run.id)]
    assert records(rig.log)[-1]["content"] == "true"


def test_runs_that_end_out_of_order_leave_no_current_run(rig):
    first, second = bare_run(rig).__enter__(), bare_run(rig).__enter__()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert current_run() is None


def test_an_async_watch_is_awaited(rig):
    events = []

    async def watch(event, fields):
        events.append(event)

    rig.run("Hi.", watch=watch)
    assert events == ["run_start", "model_call", "run_end"]


def test_a_bare_true_or_a_bare_name_is_explained(rig):
    paused = rig.agent(PAY, rules=ASK).run("Pay.", wait=True).paused
    for mistake, words in [
        (lambda: rig.agent("Ok.", rules=ASK).resume(paused, True), "is an Approval"),
        (lambda: rig.run(PAY, rules=ASK, approver=lambda *_: True), "is an Approval"),
        (lambda: rig.agent("Ok.").run("Hi.", stop=True), "threading.Event"),
        (lambda: rig.tools.tool("refund"), "use name="),
    ]:
        with pytest.raises(InputError, match=words):
            mistake()
    assert rig.paid == []


def test_a_run_that_is_given_no_cap_has_one_of_25_cents(rig):
    with bare_run(rig):
        pass
    assert records(rig.log, "run_start")[0]["budget_usd"] == "0.25"


def test_an_approval_does_not_serve_a_call_that_its_tool_makes(rig):
    seen = []
    rig.tools.tool(name="inner")(lambda: seen.append(current_run().gate.approval))

    @rig.tools.tool
    def outer():
        """Make a call, and then look at the approval."""
        current_run().call("inner", {})
        seen.append(current_run().gate.approval)

    with bare_run(rig, {"outer": ASK["pay"], "inner": ALLOW}, approver=lambda *_: YES) as run:
        run.call("outer", {})
    assert seen == [None, YES]


@pytest.mark.parametrize("check, kept", [(None, 0), (lambda args: None, 1)])
def test_a_long_session_keeps_its_earlier_calls_only_if_a_check_may_read_them(rig, check, kept):
    rig.tools.tool(name="look", check=check)(lambda: "seen")
    with bare_run(rig) as run:
        run.call("look", {})
        run.gate.forget_finished_calls()
    assert (run.gate.outcomes, len(run.gate.earlier)) == ([], kept)


def open_descriptors():
    """Try each number, since Windows has no /dev/fd and Wine's lists its own server's files."""
    found = set()
    for descriptor in range(1024):
        with contextlib.suppress(OSError):
            os.fstat(descriptor)
            found.add(descriptor)
    return found


def test_runs_leave_no_file_open(rig):
    agent = rig.agent(PAY, "Ok.")
    before = open_descriptors()
    for _ in range(20):
        agent.run("Pay.")
    assert open_descriptors() <= before
