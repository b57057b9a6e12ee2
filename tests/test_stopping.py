"""Async tools, `arun`, `stop=` and a tool's time limit."""

import asyncio
import functools
import itertools
import os
import signal
import threading
import time

import pytest

from kettle import (
    Approval,
    AuditLog,
    Decision,
    InputError,
    ModelError,
    Policy,
    Run,
    ScriptedModel,
    ToolCall,
    ToolError,
    current_run,
    verify,
)

from support import ALLOW, ASK, PAY, SLOW_MODEL, records, registered, terminate_during_the_call

IT = ToolCall("it", {})
YES = Approval(True, "ada", "now")


def plain_decorator(function):
    return functools.wraps(function)(lambda: function())


async def coroutine():
    await asyncio.sleep(0)
    return [1, 2]


def generator():
    yield from (1, 2)


async def async_generator():
    for number in (1, 2):
        yield number


def either_way(agent, is_async, task="Go.", **options):
    return asyncio.run(agent.arun(task, **options)) if is_async else agent.run(task, **options)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("timeout", [None, 30])
@pytest.mark.parametrize("function", [coroutine, generator, async_generator])
def test_the_body_of_any_kind_of_function_runs(rig, function, timeout, is_async):
    rig.tools.tool(name="it", timeout=timeout)(plain_decorator(function))
    assert either_way(rig.agent(IT, "Ok."), is_async).outcomes[0][2:] == (True, "[1, 2]", False)
    assert rig.tools.call("it", {}) == [1, 2]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("timeout", [None, 30])
@pytest.mark.parametrize(
    "error, told", [(ToolError("No."), "No."), (asyncio.TimeoutError(), "internal error")]
)
def test_an_async_tool_fails_as_any_other_does(rig, error, told, timeout, is_async):
    @rig.tools.tool(timeout=timeout)
    async def it():
        raise error

    result = either_way(rig.agent(IT, "Ok."), is_async)
    assert result.status == "done" and told in result.outcomes[0].content


def test_a_generator_that_never_ends_is_a_bug(rig, caplog):
    rig.tools.tool(name="it")(lambda: itertools.count())
    assert rig.run(IT, "Ok.").outcomes[0].is_error and "100,000 items" in caplog.text


def test_an_async_tool_under_a_blocked_event_loop_is_an_error_and_no_success(rig, caplog):
    rig.tools.tool(name="it")(coroutine)

    async def main():
        return rig.run(IT, "Ok.")

    assert asyncio.run(main()).outcomes[0].is_error and "agent.arun" in caplog.text


def test_arun_awaits_tools_checks_and_approvers_on_the_callers_loop(rig):
    seen = []

    def noting(value):
        async def function(*args):
            seen.append((asyncio.get_running_loop(), current_run().id))
            return value

        return function

    rig.tools.tool(name="it", schema={}, check=noting(Decision("ask", "So.")))(noting("done"))

    async def main():
        result = await rig.agent(IT, "Ok.", approver=noting(YES)).arun("Go.")
        waiting = await rig.agent(IT, "Ok.").arun("Go.", wait=True)
        resumed = await rig.agent("Ok.").aresume(waiting.paused, YES)
        loop = asyncio.get_running_loop()
        assert seen == [(loop, result.run_id)] * 3 + [(loop, resumed.run_id)] * 3
        assert result.outcomes[0].content == resumed.outcomes[0].content == "done"

    asyncio.run(main())


def test_a_hundred_conversations_are_all_at_work_at_once(rig):
    everybody = threading.Barrier(100, timeout=60)
    agent = rig.agent(model=ScriptedModel(lambda *_: f"Number {everybody.wait()}."))

    async def main():
        return await asyncio.gather(*(agent.arun("Go.") for _ in range(100)))

    assert len({result.answer for result in asyncio.run(main())}) == 100
    assert verify(rig.log) == (True, None) and not any("parent" in r for r in records(rig.log))


def test_an_async_tools_children_are_held_to_its_runs_limits(rig):
    child = rig.agent(PAY, "Ok.")

    @rig.tools.tool
    async def it():
        await asyncio.gather(*(child.arun("Pay.") for _ in range(3)))

    parent = rig.agent(IT, "Ok.", rules={"it": ALLOW, "pay": {**ALLOW, "max_calls": 1}})
    assert (either_way(parent, True).status, rig.paid) == ("done", [5])


def test_cancelling_arun_stops_the_run_before_its_next_tool_call(rig):
    asked, cancelled = threading.Event(), threading.Event()

    def script(*request):
        asked.set()
        cancelled.wait(30)
        return PAY

    async def main():
        task = asyncio.ensure_future(rig.agent(model=ScriptedModel(script)).arun("Pay."))
        await asyncio.to_thread(asked.wait)
        task.cancel()
        asyncio.get_running_loop().call_later(0.01, cancelled.set)
        with pytest.raises(asyncio.CancelledError):
            await task
        return records(rig.log)

    *_, call, result, end = asyncio.run(main())
    assert (call["decision"], result["ran"], end["status"], rig.paid) == (
        "deny",
        False,
        "stopped",
        [],
    )


@pytest.mark.parametrize(
    "when, paid, model_calls",
    [("run_start", [], 0), ("model_call", [], 1), ("approval", [], 1), ("tool_result", [5], 1)],
)
def test_stop_ends_the_run_before_the_next_call_of_either_kind(rig, when, paid, model_calls):
    stop = threading.Event()
    options = {"approver": lambda *_: YES, "watch": lambda event, _: event == when and stop.set()}
    result = rig.agent([PAY, PAY], rules=ASK, **options).run("Pay.", stop=stop)
    assert (result.status, rig.paid, result.model_calls) == ("stopped", paid, model_calls)
    assert records(rig.log)[-1]["status"] == "stopped"


def test_stop_reaches_a_child_and_cuts_the_wait_before_a_retry_short(rig):
    stop = threading.Event()

    def busy(*request):
        stop.set()
        raise ModelError("Busy.", retry=True, wait=60)

    child = rig.agent(model=ScriptedModel(busy))
    rig.tools.tool(name="it")(lambda: child.run("Go.").status)
    result = rig.agent(IT, "Ok.").run("Go.", stop=stop)
    assert (result.status, result.outcomes[0].content) == ("stopped", "stopped")
    assert len(records(rig.log, "model_call")) == 2


@pytest.mark.skipif(os.name == "nt", reason="needs SIGTERM")
def test_sigterm_during_arun_leaves_the_bill_and_the_end(rig, tmp_path):
    code = SLOW_MODEL + "import asyncio; asyncio.run(agent.arun('Hi.'))"
    assert terminate_during_the_call(code, tmp_path) == 128 + signal.SIGTERM
    assert len(records(rig.ledger)) == len(records(rig.log, "run_end")) == 1


@pytest.fixture
def hang():
    """Hangs until the test is over."""
    over = threading.Event()
    yield lambda: over.wait(60)
    over.set()


def test_a_read_that_times_out_is_an_error_result(rig, hang):
    rig.tools.tool(name="it", read_only=True, timeout=0.01)(hang)
    result = rig.run([IT, PAY], "Ok.")
    assert (result.status, rig.paid) == ("done", [5])
    assert result.outcomes[0][3:] == ("it did not finish within 0.01 seconds.", True)


def test_a_write_that_times_out_has_an_unknown_outcome_and_ends_the_run(rig, hang):
    rig.tools.tool(name="it", timeout=0.01)(hang)
    result = rig.run([IT, PAY], PAY, "Ok.")
    assert (result.status, result.model_calls, rig.paid) == ("error", 1, [])
    assert "unknown whether it took effect" in result.reason
    assert [r.get("unknown") for r in records(rig.log, "tool_result")] == [True, None]
    assert result.state["calls_run"] == {"it": 1}


def test_an_unknown_outcome_ends_a_bare_run_and_a_parent_too(rig, hang):
    rig.tools.tool(name="it", timeout=0.01)(hang)
    rig.tools.tool(name="delegate")(lambda: rig.run(IT, "Ok.").status)
    with Run(rig.tools, Policy({"default": "allow"}), audit=AuditLog(rig.log)) as run:
        assert run.call("delegate", {}).content == "error"
        assert not run.call("pay", {"amount": 5}).ran
    assert [record["status"] for record in records(rig.log, "run_end")] == ["error", "error"]


@pytest.mark.parametrize("is_async", [False, True])
def test_an_async_tool_that_times_out_is_cancelled(rig, is_async):
    cancelled = threading.Event()

    @rig.tools.tool(read_only=True, timeout=0.1)
    async def it():
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    assert "did not finish" in either_way(rig.agent(IT, "Ok."), is_async).outcomes[0].content
    assert cancelled.wait(30)


def test_a_tool_with_a_time_limit_spends_its_parents_budget(rig):
    child = rig.agent(PAY, price_as="claude-opus-5-5", max_steps=999, max_tool_calls=999)
    rig.tools.tool(name="it", timeout=60)(lambda: child.run("Pay.").status)
    result = rig.run(IT, "Ok.", budget_usd="0.05")
    assert result.outcomes[0].content == "budget" and 0.03 < result.cost_usd <= 0.05


def test_an_agent_that_a_timed_out_tool_started_is_stopped(rig):
    given_up, endings = threading.Event(), []
    child = rig.agent(model=ScriptedModel(lambda *_: given_up.wait(30) and PAY))
    rig.tools.tool(name="it", read_only=True, timeout=0.05)(
        lambda: endings.append(child.run("Pay.").status)
    )
    assert rig.run(IT, "Ok.").status == "done"
    given_up.set()
    while not endings:
        time.sleep(0.01)
    assert (endings, rig.paid) == (["stopped"], [])


@pytest.mark.parametrize("timeout", [0, -1, "5", True, float("nan"), float("inf")])
def test_a_time_limit_that_limits_nothing_is_refused(timeout):
    with pytest.raises(InputError, match="timeout"):
        registered(lambda: None, timeout=timeout)
