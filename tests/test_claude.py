"""ClaudeModel, through the real SDK, against the loopback server."""

import json
import traceback
from decimal import Decimal

import pytest

from kettle import ClaudeModel, InputError, ModelError, Response, Usage
from kettle.conversation import Conversation
from kettle.lab import load

from fake_api import KEY, Raw, reply, text, tool_use
from support import lesson, python, records

USE = tool_use("pay", {"amount": 5})
HELLO = [{"role": "user", "content": "Hello"}]
SUPPORT_AGENT = lesson("01").solution / "support_agent.py"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(
        "kettle.stopping.Brake.sleep_unless_stopped", lambda _, wait: slept.append(wait)
    )
    return slept


def test_every_block_is_echoed_unchanged(api, rig):
    blocks = [
        {"type": "thinking", "thinking": ""},
        {"type": "redacted_thinking", "data": "abc"},
        {"type": "from_the_future", "with": {"a": None}},
        {"type": "text", "text": "Paying.", "citations": None},
        USE,
    ]
    api.queue += [reply(text("\n"), *blocks), reply(text("Paid."))]
    result = rig.run(model=ClaudeModel(effort="low"), system="Be brief.")
    assert (result.status, result.answer, rig.paid) == ("done", "Paid.", [5])
    assert api.requests[1]["messages"][1]["content"] == blocks and blocks[0]["signature"]
    assert api.requests[0]["output_config"] == {"effort": "low"}


@pytest.mark.parametrize(
    "stop, content, status",
    [
        ("end_turn", [], "error"),
        ("stop_sequence", [text("Hi.")], "done"),
        ("max_tokens", [USE], "truncated"),
        ("model_context_window_exceeded", [USE], "truncated"),
        ("refusal", [text("I w"), USE], "refused"),
        ("schema_enforcement_failed", [USE], "error"),
        ("brand_new", [USE], "error"),
    ],
)
def test_stop_reasons(api, rig, stop, content, status):
    api.queue.append(reply(*content, stop=stop, stop_details={"category": "x"}))
    result = rig.run(model=ClaudeModel())
    assert (result.status, rig.paid, len(api.requests)) == (status, [], 1) and result.cost_usd > 0
    (call,) = records(rig.log, "model_call")
    assert (call["stop_reason"], call["stop_details"]) == (stop, {"category": "x"})


def test_a_paused_turn_is_sent_back_and_counts_as_a_step(api, rig):
    pause = reply({**USE, "type": "server_tool_use"}, stop="pause_turn")
    api.queue += [pause, reply(text("Found.")), pause]
    assert rig.run(model=ClaudeModel())[:4] == ("done", "Found.", "", 2)
    assert rig.run(model=ClaudeModel(), max_steps=1).status == "max_steps"


def test_cached_tokens_are_billed_once(api, rig):
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 1000}
    usage.update(cache_creation_input_tokens=300, inference_geo="us")
    usage["cache_creation"] = {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 100}
    api.queue.append(reply(text("Hi."), usage=usage))
    assert (
        rig.run(model=ClaudeModel()).cost_usd == Decimal(200 + 100 + 100 + 500 + 400) * 11 / 10**7
    )


def test_hidden_thinking_counts_in_the_next_bound(api):
    model, conversation = ClaudeModel(), Conversation("", [], HELLO)
    assert model.max_input_tokens("", conversation, []) > 1000
    conversation.add_reply(Response([text("Hi")], usage=Usage(1000, 8000)))
    conversation.add_text("é" * 500)
    assert model.max_input_tokens("", conversation, []) > 9000 + 1000 + 1000


def test_the_records_name_the_model_that_answered(api, rig):
    api.queue.append(reply(text("Hi."), model="claude-haiku-4-5-20251001"))
    result = rig.run(model=ClaudeModel("claude-haiku-4-5"))
    (line,), (call,) = records(rig.ledger), records(rig.log, "model_call")
    assert line["model"] == call["model"] == "claude-haiku-4-5-20251001" and result.cost_usd > 0


@pytest.mark.parametrize("status", [429, 500, 529])
def test_a_busy_service_is_retried_a_few_times(api, rig, waits, status):
    api.queue += [Raw(status, headers=[("retry-after", "3")]), Raw(status), reply(text("Hi."))]
    assert rig.run(model=ClaudeModel())[:4] == ("done", "Hi.", "", 3) and waits == [3, 1]
    calls = records(rig.log, "model_call")
    assert [Decimal(call["cost_usd"]) > 0 for call in calls] == [False, False, True]
    assert all(Decimal(call["reserved_usd"]) > 0 for call in calls)
    api.queue += [Raw(status)] * 9
    result = rig.run(model=ClaudeModel())
    assert (result.status, result.cost_usd, len(api.requests)) == ("error", 0, 3 + 7)
    assert sum(waits[2:]) > 30


def error_body(message, code=None):
    return json.dumps({"error": {"message": message, "details": code and {"error_code": code}}})


@pytest.mark.parametrize(
    "answer",
    [
        Raw(400),
        Raw(401),
        Raw(429, headers=[("retry-after", "9999")]),
        Raw(429, error_body("No.", "enforced_spend_limit_reached")),
        Raw(429, error_body("No.", "contract_spend_limit_reached")),
        Raw(503, headers=[("x-should-retry", "false")]),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(api, rig, answer):
    api.queue.append(answer)
    result = rig.run(model=ClaudeModel())
    assert (result.status, len(api.requests)) == ("error", 1) and str(
        answer.status
    ) in result.reason


@pytest.mark.parametrize(
    "answer", [Raw(400, error_body("prompt is too long: 1000001 tokens > 1000000")), Raw(413)]
)
def test_a_full_context_has_an_ending_of_its_own(api, rig, answer):
    api.queue.append(answer)
    result = rig.run(model=ClaudeModel())
    assert (result.status, result.cost_usd, len(api.requests)) == ("context_full", 0, 1)


def test_a_key_that_needs_a_workspace_can_be_given_one(api, rig, monkeypatch):
    api.queue += [Raw(400, error_body("anthropic-workspace-id is required")), reply(text("Hi."))]
    assert "Set ANTHROPIC_WORKSPACE_ID" in rig.run(model=ClaudeModel()).reason
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    assert rig.run(model=ClaudeModel()).status == "done"
    assert [sent["anthropic-workspace-id"] for sent in api.headers] == [None, "wrkspc_1"]


def test_a_long_time_for_the_reply_is_not_a_long_time_to_connect(api):
    limits = ClaudeModel(timeout=900)._client.timeout
    assert (limits.read, limits.connect) == (900, 5)


def test_a_timed_out_call_keeps_its_reservation(api, rig):
    api.queue += [Raw(None)] * 9
    result = rig.run(model=ClaudeModel(timeout=0.3))
    calls = records(rig.log, "model_call")
    assert [call["cost_usd"] for call in calls] == [call["reserved_usd"] for call in calls]
    assert result.status == "budget" and "timed out" in result.reason
    assert Decimal("0.24") < result.cost_usd <= Decimal("0.25")
    first, second, *_ = (request["max_tokens"] for request in api.requests)
    assert first > 10_000 > second


def test_a_call_that_never_left_costs_nothing(api, rig, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:0")
    assert rig.run(model=ClaudeModel())[:5] == ("error", "", "Cannot connect to the API.", 7, 0)


def whole(**changes):
    return json.dumps({**reply(USE), "usage": {"input_tokens": 1, "output_tokens": 1}, **changes})


@pytest.mark.parametrize(
    "body",
    ["<html>Sign in</html>", '{"content": [', "", "[]", whole(usage=None), whole(content=None)]
    + [whole(content=[{"type": "tool_use"}]), whole(content=[{"type": "text", "text": None}])]
    + [whole(usage={"input_tokens": -9, "output_tokens": 1})],
)
def test_a_malformed_reply_runs_nothing_and_keeps_its_reservation(api, rig, body):
    api.queue.append(Raw(200, body))
    result = rig.run(model=ClaudeModel())
    assert (result.status, rig.paid) == ("error", []) and "malformed" in result.reason
    assert result.cost_usd > Decimal("0.12")


def test_half_an_emoji_in_a_task_is_a_clear_error(api, rig, caplog):
    result = rig.agent(model=ClaudeModel()).run("Hi \ud83d")
    assert (result.status, result.cost_usd, api.requests, caplog.text) == ("error", 0, [], "")


@pytest.mark.parametrize("key", [None, "", " ", "sk-\u2026", "sk-a\nb"])
def test_without_a_usable_key_nothing_is_sent(api, monkeypatch, key):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    if key is not None:
        monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        ClaudeModel()
    assert api.requests == []


@pytest.mark.parametrize("status", [200, 400, 401])
def test_the_key_is_in_no_error_even_when_the_server_quotes_it(api, status):
    api.queue.append(Raw(status, json.dumps(f"You sent {KEY}")))
    with pytest.raises(ModelError) as caught:
        ClaudeModel().complete("", HELLO, [])
    assert KEY not in "".join(traceback.format_exception(caught.type, caught.value, caught.tb))


def test_the_first_lesson_goes_live(api, tmp_path):
    api.script = load(lesson("01").folder, "stand_in").script
    words = ("T-001", "T-009", "--live", "--model", "claude-opus-5-5", "--workdir", tmp_path)
    done = python(SUPPORT_AGENT, *words, ANTHROPIC_LOG="debug", ANTHROPIC_AUTH_TOKEN="other")
    assert done.returncode == 0 and done.stdout.count("[done] 2 model calls") == 2
    calls = records(tmp_path / "audit.jsonl", "model_call")
    assert all(Decimal("0.1") < Decimal(c["reserved_usd"]) <= Decimal("0.125") for c in calls)
    assert KEY not in done.stdout + done.stderr + "".join(p.read_text() for p in tmp_path.iterdir())


def test_without_the_sdk_one_line_says_what_to_install(tmp_path):
    done = python("-S", SUPPORT_AGENT, "T-001", "--live", "--workdir", tmp_path)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert (
        "-m venv .venv" in done.stderr
        and 'python -m pip install "anthropic>=2.25,<3"' in done.stderr
    )


@pytest.mark.parametrize("address", ["", "127.0.0.1:9", "http://127.0.0.1:9x"])
def test_a_mistyped_address_is_one_line(api, monkeypatch, address):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", address)
    with pytest.raises(InputError, match="ANTHROPIC_BASE_URL"):
        ClaudeModel()


def test_a_placeholder_key_is_not_cut_out_of_a_reply(api, rig, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test")
    monkeypatch.setattr("fake_api.KEY", "test")
    api.queue.append(reply(text("The latest.")))
    assert rig.run(model=ClaudeModel()).answer == "The latest."
