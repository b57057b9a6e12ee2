"""Async tools, `arun` and `stop=`."""

import asyncio
import functools
import itertools
import os
import signal
import threading
import time
from contextvars import copy_context

import pytest

from kettle import (
    Decision,
    ModelError,
    Policy,
    ScriptedModel,
    ToolCall,
    ToolError,
    current_run,
    verify,
)
from kettle.parts.evals.replay import replay

from support import (
    ALLOW,
    ASK,
    PAY,
    SLOW_MODEL,
    YES,
    either_way,
    records,
    terminate_during_the_call,
)

IT = ToolCall("it", {})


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


def test_a_child_that_outlives_its_turn_is_stopped(rig):
    child, later = rig.agent(PAY, "Ok.", price_as="claude-opus-5-5"), []
    rig.tools.tool(name="it")(lambda: later.append(copy_context()))
    assert rig.run(IT, "Started.").status == "done"
    result = later[0].run(child.run, "Pay.")
    assert (result.status, result.model_calls, rig.paid) == ("stopped", 0, [])
    assert later[0].run(child.run, "Pay.").status == "stopped"


def test_priced_children_that_run_at_once_take_turns_with_a_small_budget(rig):
    child = rig.agent(model=ScriptedModel(lambda *_: time.sleep(0.01) or "Hi.", "claude-opus-5-5"))

    @rig.tools.tool
    async def it():
        return {r.status for r in await asyncio.gather(*(child.arun("Hi.") for _ in range(5)))}

    assert either_way(rig.agent(IT, "Ok."), True).outcomes[0].content == '["done"]'


def test_stop_does_not_wait_for_an_async_check(rig):
    stop = threading.Event()

    async def check(args):
        stop.set()
        await asyncio.sleep(30)

    rig.tools.tool(name="act", check=check)(lambda: "ok")
    result = rig.agent(ToolCall("act", {})).run("Act.", stop=stop)
    assert (result.status, result.outcomes[0].decision.by) == ("stopped", "check")


def test_cancelling_arun_does_not_wait_for_an_async_approver(rig):
    async def main():
        asked = asyncio.Event()

        async def approver(call, reason):
            asked.set()
            await asyncio.Event().wait()

        task = asyncio.ensure_future(rig.agent(PAY, rules=ASK, approver=approver).arun("Pay."))
        await asked.wait()
        task.cancel()
        await asyncio.wait([task], timeout=30)
        return task.cancelled()

    assert asyncio.run(main()) and (records(rig.log)[-1]["status"], rig.paid) == ("stopped", [])


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("read_only, status", [(True, "done"), (False, "error")])
def test_an_async_tool_that_is_cancelled_midway_is_like_one_that_timed_out(
    rig, read_only, status, is_async
):
    @rig.tools.tool(read_only=read_only)
    async def it():
        raise asyncio.CancelledError

    result = either_way(rig.agent(IT, "Ok."), is_async)
    assert result.status == status and "it was cancelled" in result.outcomes[0].content


def test_replay_does_not_count_a_call_that_a_stop_kept_from_running(rig):
    stop, rules = threading.Event(), {"pay": {**ALLOW, "max_calls": 1}}
    stopping = rig.agent(
        PAY, rules=rules, watch=lambda event, _: event == "tool_call" and stop.set()
    )
    first = stopping.run("Pay.", stop=stop)
    rig.agent(PAY, PAY, PAY, "Ok.", rules=rules).run("Pay now.", after=first)
    assert rig.paid == [5]
    assert all(call.before == call.after for call in replay(rig.log, Policy({"tools": rules})))
