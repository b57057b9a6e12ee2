"""How a session of the guard starts, waits and ends."""

import json
import os
import signal
import sys
import time

import pytest

from kettle import verify
from kettle.parts.guard.wire import REVISION

from guarded import (
    ENDLESS,
    FROM_CONTACTS,
    GUARD,
    OFFICE,
    TO_ANA,
    TWO_PAGES,
    paged_server,
    rule,
    text_of,
)
from support import kettle, python


def test_a_call_before_any_list_makes_the_guard_read_every_page(guard):
    session = guard(TO_ANA)
    meta = {REVISION: "2026-07-28"}
    session.host.request("tools/call", name="send", arguments={"to": "ana"}, _meta=meta)
    first = session.server.read()
    session.server.send(id=first["id"], result={"tools": OFFICE[:1], "nextCursor": "more"})
    second = session.server.read()
    assert second["params"] == {"_meta": meta, "cursor": "more"}
    session.server.send(id=second["id"], result={"tools": OFFICE[1:]})
    assert session.server.read()["method"] == "tools/call" and session.host_got_nothing()


def test_a_call_waits_for_the_result_that_its_rule_needs(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    session.start_call("contacts")
    session.start_call("send", to="ana")
    contacts = session.server.read()
    assert session.server_got_nothing()
    session.server.answer(contacts, '["ana"]')
    assert session.server.read()["params"]["arguments"] == {"to": "ana"}


def test_a_cancelled_call_is_unknown_and_holds_nothing_up(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    slow = session.start_call("contacts")
    session.start_call("send", to="ana")
    session.host.send(method="notifications/cancelled", params={"requestId": slow})
    assert "Denied" in text_of(session.host.read())
    assert session.events("tool_result")[0]["unknown"] is True


def test_when_the_server_dies_the_host_is_told_and_the_log_ends(guard):
    session = guard(TO_ANA)
    session.list_tools()
    session.start_call("send", to="ana")
    session.server.read()
    session.server.close()
    assert "unknown whether" in text_of(session.host.read())
    assert session.process.wait(30) == 1 and verify(session.log) == (True, None)
    assert [end["status"] for end in session.events("run_end")] == ["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_terminated_guard_ends_its_log_and_its_server(guard, name):
    if signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
        pytest.skip("the tests were started with this signal ignored, and so the guard would be")
    session = guard(TO_ANA)
    session.list_tools()
    session.start_call("send", to="ana")
    session.server.read()
    session.process.send_signal(getattr(signal, name))
    session.process.wait(30)
    assert session.server.lines.readline() == b""
    assert session.events("tool_result")[0]["unknown"] and len(session.events("run_end")) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a signal name a thread")
def test_a_signal_that_does_not_wake_the_main_thread_still_ends_the_guard(guard):
    session = guard(TO_ANA)
    session.list_tools()
    time.sleep(0.2)  # so that the main thread is waiting for the next line
    threads = set(map(int, os.listdir(f"/proc/{session.process.pid}/task")))
    os.kill(max(threads - {session.process.pid}), signal.SIGTERM)
    session.process.wait(15)
    assert len(session.events("run_end")) == 1


ONE_AT_A_TIME = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    tools = [{"name": "echo", "inputSchema": {}}]
    result = {"tools": tools, "content": [{"type": "text", "text": "x" * 1000}]}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_a_host_that_sends_far_ahead_of_a_slow_server_gets_every_answer(tmp_path):
    (tmp_path / "policy.json").write_text('{"default": "allow"}')
    pings = "".join(f'{{"jsonrpc": "2.0", "id": {n}, "method": "ping"}}\n' for n in range(8000))
    flags = ["--policy", "policy.json", "--workdir", "work", "--"]
    done = python(*GUARD[1:], *flags, GUARD[0], "-c", ONE_AT_A_TIME, cwd=tmp_path, stdin=pings)
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert [answer["id"] for answer in answers if "result" in answer] == list(range(8000))


def test_a_mistyped_name_in_not_after_stops_the_guard(guard):
    session = guard({"send": rule(not_after=["contact"])})
    session.start_call("send", to="ana")
    session.server.send(id=session.server.read()["id"], result={"tools": OFFICE})
    assert "contacts" in text_of(session.host.read())
    assert session.process.wait(30) == 2 and session.server.lines.readline() == b""


def test_the_draft_names_every_tool_and_allows_none():
    done = kettle("guard", "--draft", "--", GUARD[0], "-c", ONE_AT_A_TIME)
    draft = json.loads(done.stdout)
    assert (draft["default"], draft["tools"]["echo"]["action"]) == ("deny", "deny")


def test_the_draft_reads_every_page_and_passes_over_one_without_a_list():
    done = kettle("guard", "--draft", "--", *paged_server(*TWO_PAGES))
    assert list(json.loads(done.stdout)["tools"]) == ["contacts", "send", "wipe"]
    done = kettle("guard", "--draft", "--", *paged_server({"tools": 5}))
    assert json.loads(done.stdout)["tools"] == {}


def test_a_list_of_tools_that_never_ends_stops_the_draft_and_the_guard(guard):
    assert "more than 100 pages" in kettle("guard", "--draft", "--", *paged_server(ENDLESS)).stderr
    session = guard(TO_ANA)
    session.start_call("send", to="ana")
    for _ in range(100):
        session.server.send(id=session.server.read()["id"], result=ENDLESS)
    assert "more than 100 pages" in text_of(session.host.read())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--draft"], "Give the command"),
        (["--", "cat"], "needs --policy and --workdir"),
        (["--draft", "--", "no-such-server"], "no program no-such-server"),
        (["--policy", "missing.json", "--workdir", "work", "--", "cat"], "missing.json"),
    ],
)
def test_bad_usage_names_its_cause(words, cause, tmp_path):
    done = python(*GUARD[1:], *words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def test_a_response_past_the_limit_leaves_no_call_waiting(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    session.start_call("contacts")
    session.start_call("send", to="ana")
    session.server.read()
    session.server.write(b"x" * 100_000_001)
    assert "over the limit" in text_of(session.host.read())
    assert "Denied" in text_of(session.host.read())


def test_a_list_of_tools_past_the_limit_leaves_no_call_waiting(guard):
    session = guard(TO_ANA)
    session.start_call("send", to="ana")
    assert session.server.read()["method"] == "tools/list"
    session.server.write(b"x" * 100_000_001)
    assert text_of(session.host.read()).startswith("Not run.")
    session.start_call("send", to="ana")
    assert session.server.read()["method"] == "tools/list"


def test_a_call_past_the_limit_gets_an_error_with_its_own_id(guard):
    session = guard(TO_ANA)
    params = {"name": "send", "arguments": {"id": 1, "text": '{"id": 2}' * 2_000_000}}
    session.host.send(id="first", method="tools/call", params=params)
    session.host.send(method="tools/call", params=params, id="last")  # SDKs differ in the order
    session.host.send(method="notifications/progress", params=params)
    for request_id in ("first", "last", None):
        response = session.host.read()
        assert response["id"] == request_id and "over the limit" in response["error"]["message"]
    assert session.server_got_nothing()


def test_a_hosts_response_past_the_limit_does_not_leave_the_server_waiting(guard):
    session = guard({"roots/list": rule()})
    request_id = session.server.request("roots/list")
    session.host.answer(session.host.read(), "x" * 10_000_000)
    response = session.server.read()
    assert response["id"] == request_id and "over the limit" in response["error"]["message"]


def test_a_malformed_response_leaves_no_call_waiting(guard):
    session = guard(FROM_CONTACTS)
    session.start_call("contacts")
    session.server.send(id=session.server.read()["id"], result=None)  # to the guard's tools/list
    assert text_of(session.host.read()).startswith("Not run.")
    session.list_tools()
    request_id = session.start_call("contacts")
    session.start_call("send", to="ana")
    session.server.read()
    session.server.write(json.dumps({"id": request_id, "error": "a line of its log"}).encode())
    assert session.host_got_nothing()
    session.server.send(id=request_id, result=None)
    assert "unknown whether" in text_of(session.host.read())
    assert "Denied" in text_of(session.host.read())
    assert session.events("tool_result")[1]["unknown"] is True


def test_a_call_that_never_got_its_decision_is_in_the_log(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    session.start_call("contacts")
    session.server.read()
    cancelled = session.start_call("send", to="ana")
    session.start_call("send", to="ben")
    session.host.send(method="notifications/cancelled", params={"requestId": cancelled})
    session.server.read()
    session.server.close()
    session.process.wait(30)
    calls = [(record["args"], record["decision"]) for record in session.events("tool_call")]
    assert calls == [({}, "allow"), ({"to": "ana"}, "deny"), ({"to": "ben"}, "deny")]
