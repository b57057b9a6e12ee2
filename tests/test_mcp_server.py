"""Any registry, served over MCP: through the official client, and on the bare pipes."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys

import pytest

from kettle import verify
from kettle.parts.approvals import Approvals

from support import ASK, PAY, ROOT, records

mcp = pytest.importorskip("mcp")

SERVER = '''
import asyncio, gc, os, sys, time
from kettle import AuditLog, Policy, ToolError, ToolRegistry, lab
from kettle.parts.mcp_server import serve

tools, ran = ToolRegistry(), []

@tools.tool
def pay(amount: int) -> dict:
    """Pay an amount."""
    if amount == 13:
        raise ToolError("Not thirteen.")
    ran.append(amount)
    asyncio.run(asyncio.sleep(0.001))  # a tool may have an event loop of its own
    return {"paid": ran.pop(), "others running": len(ran)}

@tools.tool(read_only=True)
def noisy() -> str:
    print("from print", end="")
    os.write(1, b"from the descriptor")
    return "caf\\xe9 " + sys.stdin.read()

@tools.tool(read_only=True)
def objects(count: bool = False) -> int:
    return count and (gc.collect(), sys.getallocatedblocks())[1]

@tools.tool
def buggy() -> str:
    raise KeyError("a secret")

@tools.tool
def stall() -> str:
    print("stalling", flush=True)
    time.sleep(60)

@tools.tool(read_only=True)
def fill_disk() -> str:
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("audit.jsonl") + 400,) * 2)
    return "ok"

def marker(name):
    def mark() -> int:
        with open(name, "a") as file:
            return file.write("x")
    tools.tool(name=name)(mark)

for name in ("unlisted", "asks", "scoped", "once"):
    marker(name)
allow = {"action": "allow", "reason": "For the test."}
rules = dict.fromkeys(["noisy", "objects", "buggy", "stall", "fill_disk"], allow)
rules["pay"] = {**allow, "scope": "pay", "args": {"amount": {"maximum": 50}}}
rules.update(asks={**allow, "action": "ask"}, scoped={**allow, "scope": "admin"})
rules["once"] = {**allow, "max_calls": 1}
policy = Policy({"tools": rules})
lab.run_main(lambda: serve(tools, policy, AuditLog("audit.jsonl"), name="t", scopes="pay"))
'''
REFUSED = [
    ("pay", {"amount": 51}, "at most 50"),
    ("pay", {"amount": "5"}, "must be of type integer"),
    ("pay", None, "must include amount"),
    ("pay", {"amount": "9" * 1_000_000}, "at most 1,000,000 characters"),
    ("nothing", {}, "The tools are: pay, noisy"),
    ("unlisted", {}, "the default is deny"),
    ("asks", {}, "nobody can be asked"),
    ("scoped", {}, "needs the scope admin"),
    ("once", {}, "limit of calls"),
]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file limits")


def connect(folder, code, **options):
    (folder / "server.py").write_text(code)
    settings = {"cwd": folder, "env": {"PYTHONPATH": str(ROOT)}}
    server = mcp.StdioServerParameters(command=sys.executable, args=["server.py"], **settings)
    return mcp.Client(server, read_timeout_seconds=60, **options)


async def call(client, name, args=None):
    result = await client.call_tool(name, args)
    return result.is_error, result.content[0].text


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """One session serves several tests, because the SDK takes a second to start."""
    folder = tmp_path_factory.mktemp("session")

    async def talk():
        async with connect(folder, SERVER) as client:
            seen = {"folder": folder, "tools": (await client.list_tools()).tools}
            seen["once"] = await call(client, "once")
            seen["refused"] = [await call(client, name, args) for name, args, _ in REFUSED]
            seen["failed"] = [
                await call(client, "pay", {"amount": 13}),
                await call(client, "buggy"),
            ]
            at_once = (call(client, "pay", {"amount": amount}) for amount in range(10))
            seen["paid"], seen["blocks"] = await asyncio.gather(*at_once), []
            for _ in range(2):
                for _ in range(200):
                    await call(client, "objects")
                seen["blocks"].append(int((await call(client, "objects", {"count": True}))[1]))
            return seen

    return asyncio.run(talk())


def test_tools_are_listed_as_they_were_registered(session):
    pay, noisy = session["tools"][:2]
    assert (pay.name, pay.description) == ("pay", "Pay an amount.")
    assert pay.input_schema["properties"] == {"amount": {"type": "integer"}}
    assert (pay.annotations.read_only_hint, noisy.annotations.read_only_hint) == (False, True)


def test_a_refused_call_is_an_error_result_and_never_runs(session):
    for (is_error, text), (name, _, words) in zip(session["refused"], REFUSED):
        assert is_error and words in text, name
    marks = {path.name: path.read_text() for path in session["folder"].iterdir() if not path.suffix}
    assert marks == {"once": "x"} and session["once"] == (False, "1")


def test_a_tool_error_reaches_the_client_and_a_bugs_message_does_not(session):
    bug = "buggy failed because of an internal error."
    assert session["failed"] == [(True, "Not thirteen."), (True, bug)]


def test_calls_sent_at_once_run_one_at_a_time(session):
    answers = [json.loads(text) for _, text in session["paid"]]
    assert answers == [{"paid": amount, "others running": 0} for amount in range(10)]


def test_memory_does_not_grow_with_the_calls(session):
    assert session["blocks"][1] - session["blocks"][0] < 200  # less than one object for each call


def test_the_session_is_one_run_with_every_call_in_it(session):
    log = session["folder"] / "audit.jsonl"
    start, *middle, end = records(log)
    assert verify(log) == (True, None) and log.stat().st_size < 500_000
    assert (start["event"], start["agent"], start["scopes"]) == ("run_start", "t", ["pay"])
    assert (end["event"], end["status"]) == ("run_end", "done")
    calls = 1 + len(REFUSED) + 2 + 10 + 402
    assert [record["event"] for record in middle] == ["tool_call", "tool_result"] * calls
    assert len({record["id"] for record in middle}) == calls
    assert {record["run"] for record in middle} == {start["run"], end["run"]}
    denied = [record["tool"] for record in middle if record.get("decision") in ("deny", "ask")]
    assert denied == [name for name, _, _ in REFUSED]


def test_the_pages_example_serves_a_client_that_shakes_hands(tmp_path):
    page = (ROOT / "docs/mcp.md").read_text(encoding="utf-8")

    async def talk():
        example = re.search(r"```python\n(.*?)```", page, re.S)[1]
        async with connect(tmp_path, example, mode="legacy") as client:
            return await call(client, "steep_minutes", {"tea": "green"})

    assert asyncio.run(talk()) == (False, "2")


DELEGATING_SERVER = """
from kettle import Agent, AuditLog, Policy, ScriptedModel, ToolCall, ToolRegistry
from kettle.parts.approvals import Approvals
from kettle.parts.mcp_server import serve

tools = ToolRegistry()
tools.tool(name="wipe")(lambda: open("wiped", "w").close())
policy = Policy({"tools": {"wipe": {"action": "allow", "reason": "So.", "scope": "admin"}}})
model = ScriptedModel(lambda _, told, tools: "Ok." if told[1:] else ToolCall("wipe", {}))

@tools.tool
def delegate() -> str:
    return Agent(model, tools, policy, scopes={"admin"}).run("Wipe.").outcomes[0].content

@tools.tool
def approve(request: str) -> str:
    return Approvals(".").decide(request, True, "the owner").state

serve(tools, Policy({"default": "allow"}), AuditLog("audit.jsonl"), name="t")
"""


def test_a_tool_has_no_more_power_than_in_the_loop(rig, tmp_path):
    approvals = Approvals(tmp_path)
    approvals.run(rig.agent(PAY, rules=ASK, audit=None), "Pay.")
    (request,) = approvals.open_requests()

    async def talk():
        async with connect(tmp_path, DELEGATING_SERVER) as client:
            approved = await call(client, "approve", {"request": request.id})
            return approved, await call(client, "delegate")

    approved, delegated = asyncio.run(talk())
    assert approved[0] and approvals.get(request.id).answer is None
    assert "needs the scope admin" in delegated[1] and not (tmp_path / "wiped").exists()
    session, child = records(rig.log, "run_start")
    assert (child["parent"], child["scopes"]) == (session["run"], [])


@pytest.fixture
def wire(tmp_path):
    """A server on bare pipes. The official client would skip a stray line and hide it."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    settings = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(ROOT)}, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER], **pipes, **settings) as server:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        send(server, "initialize", {**hello, "clientInfo": {"name": "test", "version": "1"}}, id=0)
        assert "result" in json.loads(server.stdout.readline())
        send(server, "notifications/initialized", {})
        yield server
        server.kill()


def send(server, method, params, **more):
    print(
        json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}),
        file=server.stdin,
    )
    server.stdin.flush()


@posix_only
def test_prints_miss_the_wire_and_a_terminated_session_has_an_end(wire, tmp_path):
    send(wire, "tools/call", {"name": "noisy"}, id=1)
    assert json.loads(wire.stdout.readline())["result"]["content"][0]["text"] == "caf\xe9 "
    send(wire, "tools/call", {"name": "stall"}, id=2)
    printed = wire.stderr.readline()
    assert all(words in printed for words in ("from print", "from the descriptor", "stalling"))
    send(wire, "ping", {}, id=3)
    assert json.loads(wire.stdout.readline())["id"] == 3
    wire.terminate()
    assert (wire.wait(30), wire.stdout.read(), wire.stderr.read()) == (128 + signal.SIGTERM, "", "")
    assert records(tmp_path / "audit.jsonl")[-1]["status"] == "error"
    assert verify(tmp_path / "audit.jsonl") == (True, None)


@posix_only
def test_a_host_that_quits_mid_call_has_hung_up(wire, tmp_path):
    wire.stdout.close()
    send(wire, "tools/call", {"name": "noisy"}, id=1)
    wire.stderr.read(len("from the descriptor"))  # the call has begun
    wire.stdin.close()
    assert wire.wait(30) == 0 and "Traceback" not in wire.stderr.read()
    *_, result, end = records(tmp_path / "audit.jsonl")
    assert (result["ran"], end["status"]) == (True, "done")


@posix_only
def test_no_record_no_act(wire, tmp_path):
    send(wire, "tools/call", {"name": "fill_disk"}, id=1)
    assert not json.loads(wire.stdout.readline())["result"]["isError"]
    send(wire, "tools/call", {"name": "once"}, id=2)
    assert wire.wait(30) == 1 and not (tmp_path / "once").exists()
    assert re.fullmatch(r"Cannot write the audit log .*\n", wire.stderr.read())
