"""What the guard lets through, and what it holds back."""

import json

import pytest

from kettle import verify

from guarded import FROM_CONTACTS, OFFICE, TO_ANA, rule, text_of
from support import kettle


def test_the_host_sees_and_reaches_only_what_the_policy_allows(guard):
    session = guard(TO_ANA)
    assert session.list_tools() == ["send"]
    session.passes("send", to="ana", text="Grüße \u2028 🙂")
    assert "Denied" in session.refusal("send", to="eve")
    assert "Denied" in session.refusal("wipe")
    assert "bcc" in session.refusal("send", to="ana", bcc="eve")
    assert session.hang_up() == 0 and verify(session.log) == (True, None)
    decisions = [record["decision"] for record in session.events("tool_call")]
    assert decisions == ["allow", "deny", "deny", "deny"]
    assert kettle("replay", session.log, "--policy", session.policy).returncode == 0


def test_a_call_is_in_the_log_before_the_server_has_it(guard):
    session = guard(TO_ANA)
    session.list_tools()
    session.start_call("send", to="ana")
    session.server.read()
    assert session.events("tool_call")[0]["args"] == {"to": "ana"}


def test_a_scope_comes_from_the_command_line(guard):
    rules = {"send": rule(scope="mail:send"), "wipe": rule(scope="admin")}
    assert guard(rules, flags=["--scope", "mail:send"]).list_tools() == ["send"]


def test_a_repeated_key_reaches_the_server_only_as_it_was_decided(guard):
    session = guard(TO_ANA)
    session.list_tools()
    params = b'{"name": "wipe", "name": "send", "arguments": {"to": "eve", "to": "ana"}}'
    session.host.write(
        b'{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": %s}' % params
    )
    line = session.server.lines.readline()
    assert b"ana" in line and b"eve" not in line and b"wipe" not in line


def test_another_letter_case_is_no_way_around(guard):
    session = guard(TO_ANA)
    open_ended = {"name": "send", "inputSchema": {"properties": {"to": {}}}}
    open_ended["inputSchema"]["additionalProperties"] = True
    session.list_tools([open_ended])
    assert "write to, not To" in session.refusal("send", to="ana", To="eve")
    session.host.request("tools/call", name="send", Name="wipe", arguments={"to": "ana"})
    assert session.host.read()["result"]["isError"]
    session.host.request("Tools/Call", name="wipe")
    assert "Denied" in session.host.read()["error"]["message"] and session.server_got_nothing()


def test_what_cannot_be_read_is_not_forwarded_and_the_session_goes_on(guard):
    session = guard({"wipe": rule()})
    session.list_tools()
    call = b'"method": "tools/call", "params": {"name": "wipe", "arguments": %s}'
    lines = [
        b"not JSON",
        b"\xff\xfe",
        b"[" * 100_000,
        b"x" * 10_000_001,
        b'"text"',
        b'{"id": 1, %s}' % (call % b"{}"),
        b'{"jsonrpc": "2.0", %s}' % (call % b"{}"),
        b'{"jsonrpc": "2.0", "id": null, %s}' % (call % b"{}"),
        b'{"jsonrpc": "2.0", "id": 1, "result": {}, %s}' % (call % b"{}"),
        b'{"jsonrpc": "2.0", "id": 1, "Method": "ping", %s}' % (call % b"{}"),
        b'{"jsonrpc": "2.0", "id": 1, %s}' % (call % b'{"n": NaN}'),
        b'{"jsonrpc": "2.0", "id": 1, %s}' % (call % (b"[" * 60 + b"]" * 60)),
    ]
    for line in lines:
        session.host.write(line)
        assert "dropped" in session.host.read()["error"]["message"], line[:80]
    assert session.server_got_nothing()
    session.passes("wipe")


def test_a_servers_stray_print_or_response_does_not_reach_the_host(guard):
    session = guard(TO_ANA)
    session.server.write(b"Server is starting...")
    session.server.send(id=99, result={"tools": OFFICE})
    assert session.host_got_nothing() and session.server_got_nothing()


def test_each_call_of_a_batch_is_decided(guard):
    session = guard(TO_ANA)
    session.list_tools()
    batch = [
        {"jsonrpc": "2.0", "id": to, "method": "tools/call", "params": {"name": "send"}}
        for to in ("eve", "ana")
    ]
    for call in batch:
        call["params"]["arguments"] = {"to": call["id"]}
    session.host.write(json.dumps(batch).encode())
    assert session.host.read()["id"] == "eve"
    assert session.server.read() == batch[1] and session.server_got_nothing()


def test_an_open_id_cannot_be_used_again(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    session.host.send(id=session.start_call("contacts"), method="ping")
    assert "open request" in session.host.read()["error"]["message"]
    assert session.server.read()["method"] == "tools/call" and session.server_got_nothing()


@pytest.mark.parametrize("asker", ["host", "server"])
def test_any_other_request_is_decided_under_its_methods_name(guard, asker):
    session = guard({"resources/read": rule(args={"uri": {"const": "file:///public"}})})
    one, other = (session.host, session.server)[:: 1 if asker == "host" else -1]
    for method in ("resources/read", "prompts/get", "sampling/createMessage", "not/invented/yet"):
        one.request(method, uri="file:///private")
        assert "Denied" in one.read()["error"]["message"]
    for method in ("ping", "resources/read"):
        request_id = one.request(method, uri="file:///public")
        assert other.read()["method"] == method
        other.send(id=request_id, result={"a": 1})
        assert one.read()["result"] == {"a": 1}


def test_a_tool_and_a_method_cannot_pass_for_each_other(guard):
    session = guard({"contacts": rule(), "resources/read": rule()})
    session.list_tools()
    assert "There is no tool" in session.refusal("resources/read")
    session.host.request("contacts")
    assert "not a method" in session.host.read()["error"]["message"]


def test_an_error_result_is_no_evidence(guard):
    session = guard(FROM_CONTACTS)
    session.list_tools()
    session.start_call("contacts")
    session.server.answer(session.server.read(), "eve", isError=True)
    session.host.read()
    assert "Denied" in session.refusal("send", to="eve")


def test_a_call_counts_towards_the_limits_while_it_is_still_running(guard):
    session = guard({"wipe": rule(max_calls=1), "send": rule(not_after=["wipe"])})
    session.list_tools()
    session.start_call("wipe")
    session.server.read()
    assert "Denied" in session.refusal("wipe") and "Denied" in session.refusal("send")


def test_a_request_inside_a_result_is_decided_and_the_call_counts_once(guard):
    session = guard({"wipe": rule(max_calls=1), "contacts": rule(), "elicitation/create": rule()})
    session.list_tools()

    def answer_with(method):
        inputs = {"q": {"method": method, "params": {}}}
        result = {"resultType": "input_required", "inputRequests": inputs, "requestState": "s"}
        session.server.send(id=session.server.read()["id"], result=result)
        return session.host.read()["result"]

    session.start_call("contacts")
    assert answer_with("sampling/createMessage")["isError"]
    session.start_call("wipe")
    assert "inputRequests" in answer_with("elicitation/create")
    again = {"name": "wipe", "arguments": {}, "requestState": "s", "inputResponses": {"q": {}}}
    session.host.request("tools/call", **again)
    session.server.answer(session.server.read())
    assert text_of(session.host.read()) == "ok"
    session.host.request("tools/call", **again)
    assert "Denied" in text_of(session.host.read())


def test_a_tool_call_inside_a_result_does_not_count_as_one_that_has_worked(guard):
    session = guard(
        {"wipe": rule(), "contacts": rule(), "send": rule(after=[{"tool": "contacts"}])}
    )
    session.list_tools()
    session.start_call("wipe")
    inputs = {"q": {"method": "tools/call", "params": {"name": "contacts"}}}
    session.server.send(id=session.server.read()["id"], result={"inputRequests": inputs})
    assert "Only the host" in text_of(session.host.read())
    assert "Denied" in session.refusal("send", to="ana")


def test_the_key_in_use_reaches_neither_the_host_nor_the_log(guard):
    key = "sk-ant-made-up-for-this-test-0123456789"
    session = guard({"contacts": rule()}, server_words=["--token=hush"], ANTHROPIC_API_KEY=key)
    session.list_tools()
    session.start_call("contacts")
    session.server.answer(session.server.read(), f"The key is {key}.")
    assert key not in text_of(session.host.read())
    assert key not in session.log.read_text() and "hush" not in session.log.read_text()


def test_a_servers_own_keys_are_masked_and_ordinary_settings_are_not(guard, tmp_path):
    secrets = ["ghp_0123456789abcdefghij", "Tr0ub4dor&3", "hunter22", "flag-key-0123"]
    variables = {
        "GITHUB_TOKEN": secrets[0],
        "PGPASSWORD": secrets[1],
        "DATABASE_URL": f"postgres://shop:{secrets[2]}@db.example",
    }
    ordinary = {
        "GIT_AUTHOR_EMAIL": "ana.alvarez@example.com",
        "SSH_AUTH_SOCK": str(tmp_path),
        "AUTH_URL": "https://login.example.com/start",
        "DB_PASSWORD": "postgres",
    }
    words = ["--api-key", secrets[3]]
    session = guard({"contacts": rule()}, server_words=words, **variables, **ordinary)
    session.list_tools()
    session.passes("contacts", result=" ".join(ordinary.values()))
    session.start_call("contacts")
    session.server.answer(session.server.read(), " ".join(secrets))
    assert text_of(session.host.read()) == " ".join(["[key]"] * 4)
    assert not any(secret in session.log.read_text() for secret in secrets)


def test_a_refusal_says_when_a_result_was_not_one_that_a_rule_can_read(guard):
    conditions = {"from": {"to": ["contacts"]}, "after": [{"tool": "contacts", "result": {}}]}
    session = guard({"contacts": rule(), "send": rule(**conditions)})
    session.list_tools()
    session.passes("contacts", result=json.dumps(["ana"] * 10_000))
    told = session.refusal("send", to="ana")
    assert "contacts was cut for its length" in told and "counts as one value" in told
