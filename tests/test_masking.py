"""The key in use reaches no result, record or page."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import Agent, Policy, Run, ScriptedModel, ToolCall, ToolError, masking, verify
from kettle.parts.approvals import Approvals
from kettle.parts.webhooks import secret_word, signed_with

from support import ASK, PAY, kettle, lesson, python, registered, turns

KEY = "a-made-up-key--" + "nqRt7uVwXy2zAb3cDe4fGh5iJk6lMn8oPq9rSt0u"


@pytest.fixture(autouse=True)
def key_in_use(monkeypatch):
    before = list(masking.SECRETS)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    masking.notice_api_key()
    yield
    masking.SECRETS[:] = before


def holds_a_piece(text):
    return any(KEY[start : start + 20] in text for start in range(len(KEY) - 19))


@pytest.mark.parametrize("value", [KEY, {KEY: [KEY]}, ToolError(KEY), "x" * 49_970 + KEY])
def test_no_result_or_record_holds_the_key(rig, value):
    def look():
        if isinstance(value, Exception):
            raise value
        return value

    rig.tools.tool(name="look")(look)
    agent = rig.agent(ToolCall("look", {}), ToolCall("pay", {"amount": KEY}), f"It is {KEY}.")
    result = agent.run(f"Is it {KEY}?", labels={"who": KEY})
    assert "[key]" in result.outcomes[0].content and not holds_a_piece(result.outcomes[0].content)
    assert not holds_a_piece(rig.log.read_text()) and verify(rig.log) == (True, None)


@pytest.mark.parametrize("route", ["an agent", "a run on its own"])
def test_the_key_is_masked_with_no_log_and_no_live_model(route):
    masking.SECRETS.clear()
    tools, policy, call = registered(lambda: KEY), Policy({"default": "allow"}), ToolCall("it", {})
    if route == "an agent":
        outcome = Agent(ScriptedModel(turns(call, "Ok.")), tools, policy).run("Go.").outcomes[0]
    else:
        with Run(tools, policy) as run:
            outcome = run.call("it", {})
    assert outcome.content == "[key]"


def test_a_paused_run_does_not_hold_it(rig, tmp_path):
    approvals = Approvals(tmp_path)
    approvals.run(rig.agent(PAY, rules=ASK), f"Pay with {KEY}.")
    approvals.db.close()
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


@given(st.integers(0, 30), st.integers(25, 55), st.text('\n\t"\\né-', max_size=3))
def test_a_long_piece_is_masked_and_json_stays_json(start, length, around):
    text = around + KEY[start : start + length] + around
    assert not holds_a_piece(masking.masked(text))
    assert json.loads(masking.masked_json(json.dumps([text]))) == [masking.masked(text)]


def test_ordinary_text_and_a_placeholder_stay(monkeypatch):
    masking.keep_secret("test")
    assert masking.masked("A test with a-made-up-key.") == "A test with a-made-up-key."


@pytest.mark.parametrize("guard", [secret_word, signed_with])
def test_a_servers_own_secret_is_masked_too(guard):
    guard("a long secret of the shop")
    assert masking.masked("It is a long secret of the shop.") == "It is [key]."


def test_the_analyst_cannot_bring_the_key_to_the_log_or_the_page(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/client.py").write_text(f'def connect():\n    return Client("{KEY}")\n')
    script, work = lesson("02").solution / "agent.py", tmp_path / "work"
    question = ["--question", "What does connect in client.py return?"]
    done = python(script, tmp_path / "project", *question, "--workdir", work)
    kettle("show", work, "--html", tmp_path / "page.html")
    log = (work / "audit.jsonl").read_text()
    assert "[key]" in log
    assert not holds_a_piece(done.stdout + log + (tmp_path / "page.html").read_text("utf-8"))
