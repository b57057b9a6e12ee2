"""LocalModel and --local, through the real SDK, against servers that fail as the real ones do."""

import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kettle import InputError, LocalModel, ModelError
from kettle.errors import NoUsableReply
from kettle.lab import load
from kettle.local_faults import fewest_tokens, is_call_as_text

from fake_api import KEY, Raw, reply, text, tool_use
from fake_local import FakeLocal
from support import kettle, lesson, python, records

SUPPORT_AGENT = lesson("01").solution / "support_agent.py"
TOOLS = [{"name": "lookup_order", "input_schema": {}}, {"name": "escalate", "input_schema": {}}]


def conversation(*lengths):
    """Messages of these numbers of words, from the user and the model in turn."""
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": "teapot " * words} for n, words in enumerate(lengths)]


def support(tmp_path, *words, **variables):
    return python(SUPPORT_AGENT, *words, "--local", "smol", "--workdir", tmp_path, **variables)


@pytest.mark.parametrize("kind", ["ollama", "llama.cpp", "other"])
def test_a_run_is_free_and_names_the_model(local, rig, kind):
    local.kind, local.queue = kind, [reply(tool_use("pay", {"amount": 5})), reply(text("Paid."))]
    result = rig.run(model=LocalModel("smol"), budget_usd=0)
    assert (result.status, result.answer, result.cost_usd, rig.paid) == ("done", "Paid.", 0, [5])
    assert [(line["model"], "money" in line) for line in records(rig.ledger)] == [
        ("smol", False)
    ] * 2
    assert [request["max_tokens"] for request in local.requests] == [4096, 4096]


@pytest.mark.parametrize("kind", ["ollama", "llama.cpp", "other"])
def test_a_conversation_that_does_not_fit_is_never_done(local, rig, kind):
    local.kind = kind
    before = rig.agent("Noted.").run("teapot " * 10_000)
    result = rig.agent(model=LocalModel("smol")).run("And now?", after=before)
    assert (result.status, result.answer) == ("context_full", "")
    assert "OLLAMA_CONTEXT_LENGTH" in result.reason and "-c 32768" in result.reason


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.lists(st.sampled_from([1, 5, 40, 200, 240, 500]), min_size=1, max_size=7))
def test_a_reply_is_refused_exactly_when_ollama_dropped_something(local, lengths):
    local.context, messages = 1000, conversation(*lengths, *[1] * (1 - len(lengths) % 2))
    room = local.context - local.count({}, messages)
    local.shown.clear()
    try:
        LocalModel("smol").complete("", messages, [])
    except NoUsableReply as error:
        assert error.status == "context_full" and room < 20  # the reply needs room too
    else:
        assert local.shown[0] == messages and room >= 0


@pytest.mark.parametrize("stays_loaded", [True, False])
def test_even_one_short_dropped_message_is_noticed(local, stays_loaded):
    messages, local.stays_loaded = conversation(60, 1, 2270), stays_loaded
    assert LocalModel("smol").complete("", messages[2:], []).text == "Hello."
    local.shown.clear()
    with pytest.raises(NoUsableReply, match="dropped a part"):
        LocalModel("smol").complete("", messages, [])
    assert local.shown[0] == messages[1:]


def test_tools_that_llama_cpp_would_drop_are_noticed_before_the_first_call(local, rig):
    local.kind, local.template_has_tools = "llama.cpp", False
    result = rig.run(model=LocalModel("smol"), system="A long prompt. " * 200)
    assert (result.status, local.requests) == ("error", []) and "chat template" in result.reason


def test_tools_that_another_server_dropped_are_noticed_from_the_count(local, rig):
    local.kind, local.template_has_tools = "other", False
    rig.tools.tool(name="other", description="It does many things. " * 20)(lambda: "")
    result = rig.run(model=LocalModel("smol"))
    assert result.status == "error" and "left out the tools" in result.reason


@pytest.mark.parametrize(
    "words, fewest",
    [("don't re-use A-1001.", 5), ("हिन्दी भाषा", 2), ("请问订单在哪里", 1), ("...", 0)],
)
def test_the_fewest_tokens_are_a_bound_in_any_script(words, fewest):
    assert fewest_tokens(words, [], []) == fewest


@pytest.mark.parametrize(
    "said",
    [
        '<tool_call>[{"name": "lookup_order", "arguments": {"order_id": "A-1"}}]</tool_call>',
        'Sure!\n```json\n{"name": "lookup_order", "parameters": {"order_id": "A-1"}}\n```',
        '{"arguments": {"order_id": "A-1"}, "name": "lookup_order"}',
        "[{'name': 'made_up', 'arguments': {}}]",
        '{"tool": "escalate", "reason": "Lost."}',
        '{"lookup_order": {"order_id": "A-1"}}',
        'I will call lookup_order(order_id="A-1") for you.',
        "[lookup_order(A-1)]",
        'lookup_order {"order_id": "A-1"}',
        "[TOOL_CALLS]lookup_order[ARGS]{}",
        "<function=lookup_order>",
        'Action: lookup_order\nAction Input: {"order_id": "A-1"}',
        "Thought: I should look.\nAction: lookup_order\nAction Input: A-1",
        '{"action": "lookup_order", "action_input": {"order_id": "A-1"}}',
        '{"function_name": "lookup_order", "args": {}}',
        "<lookup_order><order_id>A-1</order_id></lookup_order>",
        'I will use `lookup_order` with:\n```json\n{"order_id": "A-1"}\n```',
        "Let me check. lookup_order(A-1001)",
        'to=functions.lookup_order <|constrain|>json<|message|>{"order_id": "A-1"}',
    ],
)
def test_a_call_written_as_text_is_recognised(said):
    assert is_call_as_text(said, TOOLS)


@pytest.mark.parametrize(
    "said",
    [
        "I will escalate (to a person) if it does not arrive.",
        "I used lookup_order and found nothing.",
        '{"name": "Ana", "action": "escalate"}',
        "The function lookup_order(order_id) is in order_tools.py.",
    ],
)
def test_an_answer_may_speak_of_a_tool(said):
    assert not is_call_as_text(said, TOOLS)


@pytest.mark.parametrize("flags", [[], ["--minimal"]])
def test_a_call_written_as_text_reaches_no_customer_and_the_next_ticket_runs(
    local, tmp_path, flags
):
    local.script = load(lesson("01").folder, "stand_in").script
    local.queue.append(reply(text('<tool_call>{"name": "lookup_order"}')))
    done = support(tmp_path, "T-001", "T-002", *flags)
    assert done.returncode == 1 and "<tool_call>" not in done.stdout + done.stderr
    assert "plain text" in done.stdout and done.stdout.count("[done]") == 1
    if not flags:
        assert records(tmp_path / "audit.jsonl", "model_call")[0]["said"].startswith("<tool_call>")


def test_a_reply_that_ollama_cut_off_inside_a_call_is_truncated(local, rig, tmp_path):
    local.queue += [{"content": None, "stop_reason": "max_tokens"}] * 2
    assert rig.run(model=LocalModel("smol")).status == "truncated"
    local.queue.append(reply(text("Your order is"), stop="max_tokens"))
    done = support(tmp_path / "other", "T-001", "T-002", "--minimal")
    assert done.stdout.count("[truncated]") == 2


def test_no_secret_and_no_proxy_is_used(local, rig, monkeypatch):
    with FakeLocal() as elsewhere:
        for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_WORKSPACE_ID"):
            monkeypatch.setenv(name, KEY)
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", f"X-Api-Key: {KEY}\nauthorization: {KEY}")
        for name in ("ANTHROPIC_BASE_URL", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        model = LocalModel("smol")
        model.check_server()
        assert rig.agent(model=model).run(f"My key is {KEY}.").status == "done"
        local.queue.append(Raw(307, headers=[("Location", f"{elsewhere.url}/v1/messages")]))
        assert rig.run(model=model).status == "error"
    assert KEY not in json.dumps([local.headers, local.requests]) and elsewhere.headers == []


def test_no_server_is_one_line_with_the_command(tmp_path):
    pytest.importorskip("anthropic")
    done = support(tmp_path / "new", "--all")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "ollama serve" in done.stderr and not (tmp_path / "new").exists()


def test_no_such_model_is_one_line_with_the_command(local, rig):
    done = python(SUPPORT_AGENT, "--all", "--local", "qwen3:8b")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "ollama pull qwen3:8b" in done.stderr
    result = rig.run(model=LocalModel("qwen3:8b"))
    assert (result.status, result.model_calls) == ("error", 1) and "ollama pull" in result.reason


@pytest.mark.parametrize(
    "answer, advice",
    [
        (Raw(404, "404 page not found"), "Update Ollama"),
        (Raw(400, '{"error": "smol does not support tools"}'), "supports tools"),
        (Raw(500, '{"error": "Context size has been exceeded."}'), "OLLAMA_CONTEXT_LENGTH"),
        (Raw(500, '{"error": "error parsing tool call: raw=..."}'), "could not read"),
        (Raw(500, '{"error": "model requires more system memory"}'), "more system memory"),
    ],
)
def test_other_errors_are_explained_and_not_retried(local, rig, answer, advice):
    local.queue.append(answer)
    assert advice in rig.run(model=LocalModel("smol")).reason and len(local.requests) == 1


def test_a_server_that_is_loading_is_retried_and_a_slow_one_is_not(local, rig):
    local.queue.append(Raw(503))
    assert rig.run(model=LocalModel("smol"))[:4] == ("done", "Hello.", "", 2)
    local.seconds_per_call = 0.5
    with pytest.raises(ModelError, match="in time") as caught:
        LocalModel("smol", timeout=0.1).complete("", conversation(1), [])
    assert not caught.value.retry


@pytest.mark.parametrize("end", ["/", "/v1", "/v1/", " "])
def test_an_address_may_be_written_as_other_programs_want_it(local, monkeypatch, end):
    monkeypatch.setenv("KETTLE_LOCAL_URL", local.url + end)
    assert LocalModel("smol").complete("", conversation(1), []).text == "Hello."


@pytest.mark.parametrize(
    "address", ["127.0.0.1:11434", "http://me:secret@127.0.0.1", "http://a:9x"]
)
def test_a_mistyped_address_is_refused(local, monkeypatch, address):
    monkeypatch.setenv("KETTLE_LOCAL_URL", address)
    with pytest.raises(InputError, match="KETTLE_LOCAL_URL must look like") as caught:
        LocalModel("smol")
    assert "secret" not in str(caught.value)


def test_a_slow_call_shows_that_it_is_working(local, tmp_path):
    local.seconds_per_call = 2.5
    assert support(tmp_path, "T-001", "--minimal").stderr == "Waiting for smol (2 s)\n"


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--local smol --live", "Give one of them"),
        ("--local smol --recording r", "Give one of them"),
        ("--local smol --price-as claude-opus-5-5", "--price-as is for the stand-in"),
        ("--local smol --model claude-opus-5-5", "--model needs --live"),
        ("--record r", "needs --local or --live"),
        ("--local=", "has a name such as"),
    ],
)
def test_flags_that_do_not_go_together(flags, cause):
    done = python(SUPPORT_AGENT, "T-001", *flags.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr


def test_a_waiting_run_resumes_on_the_local_model_and_in_its_recording(local, tmp_path):
    local.script = load(lesson("08").folder, "stand_in").script
    script, file = lesson("08").solution / "approval_agent.py", tmp_path / "replies.jsonl"
    for name, flags in (("a", ["--local", "smol", "--record", file]), ("b", ["--recording", file])):
        asked = python(script, "free-test", *flags, "--workdir", tmp_path / name)
        listed = kettle("approvals", "--workdir", tmp_path / name)
        request = re.search(r"\b[0-9a-f]{8,}\b", listed.stdout)[0]
        done = kettle("approve", request, "--workdir", tmp_path / name)
        assert (asked.returncode, done.returncode) == (0, 0) and "[done]" in done.stdout
        assert {line["model"] for line in records(tmp_path / name / "ledger.jsonl")} == {"smol"}
    assert len(local.requests) == len(records(tmp_path / "a" / "ledger.jsonl"))
    at_once = ("--attended", "--recording", file, "--workdir", tmp_path / "c")
    assert python(script, "free-test", *at_once, stdin="yes\n").stdout.count("[done]") == 3


def test_an_order_that_a_free_model_keeps_fumbling_is_closed(local, tmp_path):
    local.script = lambda *_: 'write_check {"verdicts": {}}'
    stock = lesson("06")
    words = (
        "send",
        stock.folder / "data/sample-order.csv",
        "--local",
        "smol",
        "--workdir",
        tmp_path,
    )
    outputs = [python(stock.solution / "stock_agent.py", *words).stdout for _ in range(3)]
    assert ["not checked" in output for output in outputs] == [False, False, True]


def test_a_mail_that_a_free_model_fails_on_is_closed(local, tmp_path):
    words = (lesson("04").solution / "desk.py", "run", "--local", "smol", "--workdir", tmp_path)
    first, second = (python(*words).stdout for _ in range(2))
    assert first.startswith("01") and "[failed]" in first and not second.startswith("01")


def test_the_handover_of_a_local_agent_asks_for_no_key(local):
    page = python(lesson("10").solution / "agent.py", "handover", "--local", "smol").stdout
    assert "--local smol" in page and "ANTHROPIC" not in page and "$" not in page
