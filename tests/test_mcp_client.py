"""`mcp_tools` on a server of the official SDK, over stdio and Streamable HTTP."""

import json
import socket
import subprocess
import sys
import time

import pytest

from kettle import Agent, AuditLog, Policy, Run, ScriptedModel, ToolCall, verify
from kettle.errors import InputError, KettleError
from kettle.parts.foreign_tools import foreign_tool, text_of_result
from kettle.parts.mcp_client import mcp_tools
from kettle.tools import ToolRegistry

from guarded import ENDLESS, TWO_PAGES, definition, paged_server, rule
from support import ROOT, records, turns

pytest.importorskip("mcp")

SERVER = [sys.executable, ROOT / "tests/sdk_server.py"]
ANYTHING = Policy({"default": "allow"})


@pytest.fixture(scope="module")
def office():
    with mcp_tools(SERVER) as tools:
        yield tools


@pytest.fixture
def address():
    """The address of the server, started on loopback."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*SERVER, str(port)]) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/mcp"
        server.kill()


def test_an_agent_uses_the_servers_tools_under_its_policy(office, tmp_path):
    policy = Policy({"tools": {"contacts": rule(), "send": rule(**{"from": {"to": ["contacts"]}})}})
    sends = [ToolCall("send", {"to": to, "copy": None}) for to in ("ben", "eve")]
    model = ScriptedModel(turns(ToolCall("contacts", {}), *sends, "Done."))
    log = tmp_path / "audit.jsonl"
    assert Agent(model, office, policy, audit=AuditLog(log)).run("Write to Ben.").status == "done"
    listed, sent, refused = (record["content"] for record in records(log, "tool_result"))
    assert (json.loads(listed), sent) == (["ana", "ben"], "Sent to ben.") and "Denied" in refused
    assert verify(log) == (True, None)


def test_a_servers_claim_that_a_tool_only_reads_is_not_believed(office):
    assert not office.by_name["contacts"].read_only


def test_what_goes_wrong_is_an_error_result_and_the_run_goes_on(office):
    with Run(office, ANYTHING) as run:
        assert not run.call("send", {"to": 5}).ran
        assert not run.call("send", {"to": "ana", "bcc": "eve"}).ran
        assert run.call("fail", {}).is_error
        assert run.call("greet", {}).is_error and run.call("pry", {}).is_error
        assert json.loads(run.call("picture", {}).content) == {
            "type": "image",
            "mimeType": "image/png",
        }


def test_a_policy_limits_the_tools_and_the_child_gets_only_the_variables_given(monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "not for the server")
    policy = Policy(
        {"tools": {"env_read": rule("allow"), "send": rule("ask"), "die": rule("deny")}}
    )
    given = {"OFFICE": "Leeds", "OFFICE_TOKEN": "a-token-for-the-server"}
    with mcp_tools(SERVER, policy=policy, env=given) as tools, Run(tools, policy) as run:
        assert set(tools.by_name) == {"env_read", "send"}
        values = [
            run.call("env_read", {"name": name}).content for name in ("SHOP_PASSWORD", *given)
        ]
    assert values[:2] == ["unset", "Leeds"] and values[2] not in ("unset", given["OFFICE_TOKEN"])
    with Run(tools, policy) as run:
        assert "block has ended" in run.call("env_read", {"name": "OFFICE"}).content


def test_a_call_has_a_time_limit():
    with mcp_tools(SERVER, timeout=1, read_only=["hang"]) as tools, Run(tools, ANYTHING) as run:
        assert "within 1 second" in run.call("hang", {}).content
        assert not run.call("contacts", {}).is_error


def test_a_change_that_times_out_ends_the_run():
    with mcp_tools(SERVER, timeout=0.2) as tools:
        result = Agent(ScriptedModel(turns(ToolCall("hang", {}))), tools, ANYTHING).run("Go.")
    assert result.status == "error" and "unknown" in result.reason


def test_a_server_that_dies_gives_error_results():
    with mcp_tools(SERVER) as tools, Run(tools, ANYTHING) as run:
        assert "unknown whether" in run.call("die", {}).content
        assert "takes no more calls" in run.call("contacts", {}).content


def test_over_http_headers_are_sent_and_a_death_is_an_error_result(address):
    with mcp_tools(address, headers={"X-Office": "Leeds"}) as tools, Run(tools, ANYTHING) as run:
        assert run.call("header", {"name": "x-office"}).content == "Leeds"
        assert run.call("die", {}).is_error and run.call("contacts", {}).is_error
    with pytest.raises(KettleError, match="Cannot use the MCP server 127.0.0.1"):
        mcp_tools(address).__enter__()


@pytest.mark.parametrize(
    ("server", "options", "cause"),
    [
        ("mcp-server-git --repository .", {}, "command as a list"),
        (["no-such-server"], {}, "Cannot use the MCP server no-such-server"),
        ([sys.executable, "-c", "pass"], {}, "Cannot use the MCP server"),
        (paged_server(ENDLESS), {}, "more than 100 pages"),
        (SERVER, {"env": {"API_KEY": None}}, "API_KEY must be text"),
        (SERVER, {"timeout": 0}, "timeout is a number"),
        (SERVER, {"headers": {"a": "b"}}, "is for an address"),
        (SERVER, {"read_only": ["contact"]}, "read_only names contact"),
        (SERVER, {"policy": Policy({"tools": {"env.read": rule()}})}, "name its rule env_read"),
    ],
)
def test_a_mistake_names_its_cause(server, options, cause):
    with pytest.raises((InputError, KettleError), match=cause):
        mcp_tools(server, **options).__enter__()


def test_every_page_of_tools_is_read():
    with mcp_tools(paged_server(*TWO_PAGES)) as tools:
        assert list(tools.by_name) == ["contacts", "send", "wipe"]


def test_names_that_would_become_the_same_are_kept_apart():
    theirs = ["files.read", "a_b", "a.b", "x.y_z", "x_y.z"]
    with mcp_tools(paged_server({"tools": [*map(definition, theirs)]})) as tools:
        ours = list(tools.by_name)
    assert ours[:2] == ["files_read", "a_b"]
    assert [name[:-8] for name in ours[2:]] == ["a_b_", "x_y_z_", "x_y_z_"]


def test_a_schema_that_the_validator_cannot_enforce_still_limits_the_names():
    schema = {"properties": {"n": {"if": {"type": "integer"}, "then": {"minimum": 1}}}}
    tools = ToolRegistry()
    tools.add(foreign_tool({"name": "it", "inputSchema": schema}, lambda **args: args))
    with Run(tools, ANYTHING) as run:
        assert [run.call("it", args).ran for args in ({"n": 0}, {"m": 1})] == [True, False]


def test_a_policy_may_name_the_tools_that_it_has_kept_out():
    policy = Policy({"default": "ask", "tools": {"die": rule("deny")}})
    with mcp_tools(SERVER, policy=policy) as tools, Run(tools, policy) as run:
        assert "There is no tool" in run.call("die", {}).content


@pytest.mark.parametrize("items", [[], [7], [7, 8], ["7", "8"], [{"id": 7}]])
def test_a_list_from_the_sdk_keeps_its_form_at_any_length(items):
    texts = [item if isinstance(item, str) else json.dumps(item) for item in items]
    blocks = [{"type": "text", "text": text} for text in texts]
    result = {"content": blocks, "structuredContent": {"result": items}}
    assert json.loads(text_of_result(result)) == items
