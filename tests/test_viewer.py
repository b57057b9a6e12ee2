import json
import os
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import Agent, AuditLog, Policy, ScriptedModel, ToolCall, ToolRegistry
from kettle.__main__ import run_command
from kettle.chain import Verdict
from kettle.cli.viewer import timeline
from kettle.cli.viewer.steps import DESCRIBERS
from kettle.cli.viewer.terminal import Printer
from kettle.cli.viewer.webpage import webpage
from kettle.errors import InputError
from kettle.gate import Approval
from kettle.parts.logs import Line

from browser import PHONE, scrolls_sideways
from support import ALLOW, PAY, ROOT, kettle, python, records, turns

OPUS = "claude-opus-5-5"
ASK = {"pay": {"action": "ask", "reason": "Money needs a person."}}
MARKUP = "</script><img src=x onerror=alert(1)><!-- \x1b[2J\u202e\n     9  allow     Zoë"


@pytest.fixture
def show(capsys):
    def run(*words):
        code = run_command(["show", *map(str, words)])
        return code, capsys.readouterr().out

    return run


def labels(out):
    return re.findall(r"^[ |]*\d+  (\S+(?: run| reply)?)", out, re.M)


def delegate(rig):
    """A run whose tool starts a child run, in which a call is denied."""
    tools = ToolRegistry()

    @tools.tool
    def hand_over() -> str:
        """Ask the clerk."""
        return rig.agent(PAY, "No luck.", rules={}, price_as=OPUS, name="clerk").run("Pay").answer

    model = ScriptedModel(turns(ToolCall("hand_over", {}), "Handed over."), OPUS)
    policy = Policy({"tools": {"hand_over": ALLOW}})
    return Agent(model, tools, policy, audit=AuditLog(rig.log), name="boss").run("Delegate.")


def write_runs(log, runs, calls=1):
    for number in range(runs):
        with AuditLog(log).open(f"r{number}") as writer:
            writer.write("run_start", {"agent": "a", "task": f"task {number}."})
            for call in range(calls):
                writer.write("tool_call", {"tool": "t", "args": [call], "decision": "allow"})
            writer.write("run_end", {"status": "done", "cost_usd": f"0.{number % 70:03}"})


def edit_line(log, number, old, new):
    lines = log.read_bytes().split(b"\n")
    assert old in lines[number - 1]
    lines[number - 1] = lines[number - 1].replace(old, new)
    log.write_bytes(b"\n".join(lines))


def test_a_learner_sees_the_newest_log_without_naming_it(tmp_path):
    write_runs(tmp_path / "runs/audit.jsonl", 1)
    os.utime(tmp_path / "runs/audit.jsonl", (0, 0))
    script = next(ROOT.glob("modules/01-*/solution/support_agent.py"))
    python(script, "T-001", "--workdir", tmp_path / "runs/mine", "--price-as", OPUS)
    done = kettle("show", cwd=tmp_path, PYTHONPATH=str(ROOT))
    end = records(tmp_path / "runs/mine/audit.jsonl", "run_end")[0]
    assert labels(done.stdout) == ["task", "model", "allow", "result", "model", "done"]
    assert 'lookup_order {"order_id": "A-1001"}' in done.stdout
    assert done.stdout.splitlines()[-2:] == [
        "runs/mine/audit.jsonl: 1 run, 2 model calls, 1 tool call, 0 denied, "
        f"${Decimal(end['cost_usd']):.6f}",
        "intact: 6 records",
    ]
    assert done.returncode == 0


def test_a_child_run_is_nested_and_its_cost_counts_once(rig, show):
    result = delegate(rig)
    out = show(rig.log)[1]
    assert re.search(r"allow +hand_over.*\| run \w+  clerk.*\| +\d+  deny.*\n +10  res", out, re.S)
    assert f"2 runs, 4 model calls, 2 tool calls, 1 denied, ${result.cost_usd:.6f}" in out


def test_a_killed_run_shows_what_it_and_its_child_had_spent(rig, show):
    delegate(rig)
    rig.log.write_bytes(b"".join(rig.log.read_bytes().splitlines(True)[:5]))
    os.remove(f"{rig.log}.head")
    spent = sum(Decimal(record["cost_usd"]) for record in records(rig.log, "model_call"))
    code, out = show(rig.log)
    assert out.splitlines()[0].endswith(f"${spent:.6f}")
    assert (code, out.count("no end"), "no head file" in out) == (0, 2, True)


@pytest.mark.parametrize("approved", [True, False])
def test_a_resumed_run_is_one_run(rig, show, approved):
    waiting = rig.run(PAY, "Over.", rules=ASK, approver=lambda *_: None, price_as=OPUS)
    rig.run("In between.")
    with AuditLog(rig.log).open(waiting.run_id) as writer:
        writer.write("decision", {"tool": "pay", "approved": approved, "person": "Ada"})
    answer = Approval(approved, "Ada", "noon", "I rang them.")
    agent = rig.agent(PAY, "Over.", rules=ASK, approver=lambda *_: answer, price_as=OPUS)
    result = agent.resume(waiting.paused)
    out = show(rig.log, "--last", 1)[1]
    middle = ["approved", "result"] if approved else ["rejected", "not run"]
    before = ["task", "model", "ask", "waiting", "decision"]
    assert labels(out) == [*before, "resumed", "ask", *middle, "model", "done"]
    assert "by Ada at noon" in out and f"Ada said {'yes' if approved else 'no'}" in out
    assert f"1 tool call, {int(not approved)} denied, ${result.cost_usd:.6f}" in out


def test_an_ask_that_nobody_can_answer_is_a_denial(rig, show):
    rig.run(PAY, "Over.", rules=ASK)
    assert "1 denied" in show(rig.log)[1]


def test_a_chat_reply_follows_its_run(rig, show):
    with AuditLog(rig.log).open(rig.run("Draft.").run_id) as writer:
        writer.write("reply", {"user": "U1", "channel": "C2", "text": "Posted."})
    assert re.search(r"done +Draft.\n +4  reply +Posted.\n +to U1 in C2", show(rig.log)[1])


def test_writers_that_took_turns_are_told_apart(rig, show):
    with AuditLog(rig.log).open("one") as one, AuditLog(rig.log).open("two") as two:
        for writer in (one, two, one, two):
            writer.write("own_event", {"colour": "teal"})
    first, second, _ = show(rig.log)[1].split("\n\n")
    assert [re.findall(r"(\d)  event .*teal", run) for run in (first, second)] == [
        ["1", "3"],
        ["2", "4"],
    ]


@pytest.mark.parametrize(("new", "label"), [(b'"deny"', "deny"), (b'"', "damaged")])
def test_the_first_altered_line_is_marked_and_the_rest_is_shown(rig, show, new, label):
    rig.run(PAY, "Paid.")
    edit_line(rig.log, 3, b'"allow"', new)
    code, out = show(rig.log)
    assert re.search(rf"line 3: not verified from here on\n +3  {label}", out)
    assert (code, labels(out)[-1]) == (1, "done")
    assert out.endswith("altered: line 3 is not as it was written\n")


def test_torn_mended_cut_and_gone(rig, show):
    rig.run("Hello.")
    rig.log.write_bytes(rig.log.read_bytes() + b'{"v": 1, "se')
    assert "torn by a crash" in show(rig.log)[1]
    rig.run("Hello.")
    assert labels(show(rig.log)[1])[3:5] == ["mended", "task"]
    rig.log.write_bytes(b"".join(rig.log.read_bytes().splitlines(True)[:2]))
    rig.run("Hello.")
    assert labels(show(rig.log)[1]) == ["task", "model", "cut", "task", "model", "done"]
    rig.log.unlink()
    code, out = show(rig.log)
    assert (code, "cut short" in out) == (1, True)


def test_text_cannot_forge_a_row_and_is_cut_unless_one_run_is_asked_for(rig, show):
    result = rig.agent("x" * 1000).run(MARKUP)
    out = show(rig.log)[1]
    assert labels(out) == ["task", "model", "done"]
    assert "\x1b" not in out and "\u202e" not in out and "[700 more" in out
    assert "x" * 1000 in show(rig.log, "--run", result.run_id[:6])[1]


def test_bad_input_is_named_and_nothing_is_lost(rig, show, tmp_path, monkeypatch):
    rig.run(PAY, "Paid.")
    before = rig.log.read_bytes()
    for words, cause in {
        (tmp_path / "gone",): "gone: ",
        (rig.ledger,): "line 1 is not an audit record",
        (rig.log, "--last", 0): "from 1 up",
        (rig.log, "--run", "zz"): "0 runs have an id",
        (rig.log, "--html", tmp_path): "not a file",
        (rig.log, "--html", rig.log): "not a page",
        (rig.log, "--html", f"{rig.log}.head"): "not a page",
    }.items():
        with pytest.raises(InputError, match=cause):
            show(*words)
    assert rig.log.read_bytes() == before
    for limit in ("MAX_LINES", "MAX_BYTES"):
        with monkeypatch.context() as patch, pytest.raises(InputError, match="than the limit"):
            patch.setattr(timeline, limit, 5)
            show(rig.log)


def test_runs_nested_without_end_are_all_shown(rig, show):
    for depth in range(1200):
        with AuditLog(rig.log).open(f"r{depth}") as writer:
            writer.write("run_start", {"parent": f"r{depth - 1}"})
    assert len(labels(show(rig.log)[1])) == 1200


FIELDS = "agent task scopes parent usage cost_usd error tool args decision status ran time approved"
WORDS = st.sampled_from(["", "a", "b", "deny", "NaN", "1e999999", "\ud800", "\n", "input_tokens"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=2,
)
FORGED = st.tuples(
    st.sampled_from(sorted(DESCRIBERS)),
    WORDS,
    st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=4),
)


@given(st.lists(FORGED, max_size=5))
def test_any_value_in_any_field_gives_one_row_a_line(forged):
    whole = timeline.Timeline(Verdict("intact", None))
    for number, (event, run, fields) in enumerate(forged, 1):
        whole.add(Line(number, {**fields, "event": event, "run": run}))
    out = "\n".join(line for run in whole.runs for line in Printer(None, False).run_lines(run))
    assert len(re.findall(r"^(?: {8}\| )* {5}\d  ", out, re.M)) == len(forged)
    data = re.search(r'id="data">(.*)</script>', webpage(whole, whole.runs, "log", "intact"))
    assert len(json.loads(data[1])["runs"]) == len(whole.runs)


@pytest.fixture
def open_page(rig, show, tab, tmp_path):
    def run():
        show(rig.log, "--html", tmp_path / "runs.html")
        tab.goto((tmp_path / "runs.html").as_uri())
        return tab.locator("#runs > .run > summary .title")

    return run


def test_the_page_keeps_text_as_text_and_is_private(rig, open_page, tab, tmp_path):
    rig.agent(ToolCall(MARKUP, {MARKUP: MARKUP}), MARKUP + "x" * 900, name=MARKUP).run(MARKUP)
    assert "</script><img src=x onerror=alert(1)><!-- \\x1b[2J\\u202e" in open_page().inner_text()
    assert tab.locator("img").count() == 0
    tab.click(".done .rest")
    assert tab.inner_text(".done .words").endswith("Zoë" + "x" * 900)
    tab.set_viewport_size(PHONE)
    assert not scrolls_sideways(tab)
    assert str(tmp_path) not in (tmp_path / "runs.html").read_text("ascii")
    assert os.name == "nt" or (tmp_path / "runs.html").stat().st_mode & 0o077 == 0


def test_the_page_by_keyboard_alone(rig, open_page, tab):
    write_runs(rig.log, 80)
    result = delegate(rig)
    titles, press = open_page(), tab.keyboard.press
    assert titles.count() == 50
    press("/")
    tab.keyboard.type("TASK 79.")
    assert titles.all_inner_texts() == ["task 79."]
    for key in ("Escape", "Tab", "Tab", "End"):  # clear the search, then the costliest first
        press(key)
    assert titles.all_inner_texts()[:2] == ["task 69.", "task 68."]
    for key in ("Tab", "Tab", "Enter"):
        press(key)
    tab.get_by_text("[0]").wait_for()
    for key in ("Shift+Tab", "ArrowRight"):  # from All to Denied
        press(key)
    assert titles.all_inner_texts() == ["Delegate."]
    assert tab.inner_text(".cost").strip() == f"${result.cost_usd:.6f}"
    assert "No rule for pay" in tab.inner_text(".run .run .step.denied")
    press("ArrowLeft")
    tab.select_option("[name=tool]", "pay")
    assert titles.all_inner_texts() == ["Delegate."]


def test_the_page_finds_an_altered_line_deep_in_a_long_log(rig, open_page, tab):
    write_runs(rig.log, 60)
    with AuditLog(rig.log).open("long") as writer:
        for call in range(500):
            writer.write("tool_call", {"tool": "t", "args": [call], "decision": "allow"})
    edit_line(rig.log, 630, b'"allow"', b'"deny"')
    titles = open_page()
    assert "Altered: line 630" in tab.inner_text("#verdict")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert re.match(r"Line 630: .*630\s+deny", tab.inner_text(":focus"), re.S)
    assert tab.locator(".unverified").count() == 1
    while tab.locator(".more").count():
        tab.locator(".more").first.press("Enter")
    assert titles.count() == 61
    lines = tab.locator(".run[open] .line").all_inner_texts()
    assert lines == [str(number) for number in range(181, 681)]
