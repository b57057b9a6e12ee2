import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle import Approval, Decision, InputError, Policy, ToolCall
from kettle.__main__ import run_command
from kettle.parts.evals.replay import replay

from support import ALLOW, PAY, Rig

RULES = st.fixed_dictionaries(
    {"action": st.sampled_from(["allow", "ask", "deny"]), "reason": st.just("Why.")},
    optional={
        "scope": st.sampled_from(["pay", "admin"]),
        "max_calls": st.integers(0, 3),
        "args": st.just({"amount": {"maximum": 50}}),
        "otherwise": st.just("ask"),
    },
)


def changes(rig, rule):
    return [(c.before, c.after) for c in replay(rig.log, Policy({"tools": {"pay": rule}}))]


@pytest.fixture
def command(rig, tmp_path, capsys):
    (tmp_path / "new.json").write_text('{"default": "deny"}')

    def command(*words):
        code = run_command(["replay", str(rig.log), "--policy", str(tmp_path / "new.json"), *words])
        return code, *capsys.readouterr()

    return command


@settings(max_examples=40)
@given(RULES, RULES, st.lists(st.sampled_from([5, 500, "five"]), min_size=1, max_size=6))
def test_a_replay_decides_as_a_real_run_under_that_policy_does(tmp_path_factory, old, new, amounts):
    calls = [ToolCall("pay", {"amount": amount}) for amount in amounts]
    then, now = Rig(tmp_path_factory.mktemp("then")), Rig(tmp_path_factory.mktemp("now"))
    for _ in range(2):  # the second run must start its count of calls afresh
        then.run(calls, "Done.", rules={"pay": old}, scopes={"pay"}, max_tool_calls=5)
    real = now.run(calls, "Done.", rules={"pay": new}, scopes={"pay"}, max_tool_calls=5)
    assert [after for _, after in changes(then, new)] == [
        o.decision.action for o in real.outcomes
    ] * 2


def test_a_checks_objection_stands(rig):
    objects = Decision("ask", "A new supplier.")
    rig.tools.by_name["pay"] = rig.tools.by_name["pay"]._replace(check=lambda args: objects)
    rig.run(PAY, "Done.")
    assert changes(rig, ALLOW) == [("ask", "ask")]
    assert changes(rig, {**ALLOW, "action": "deny"}) == [("ask", "deny")]


def test_a_call_that_waited_counts_once_and_as_run_if_it_was_approved(rig):
    ask = {**ALLOW, "action": "ask"}
    waiting = rig.run(PAY, PAY, "Done.", rules={"pay": ask}, approver=lambda *_: None)
    yes = Approval(True, "Ann", "2027-01-02T10:00:00Z")
    rig.agent(PAY, PAY, "Done.", rules={"pay": ask}, approver=lambda *_: yes).resume(waiting.paused)
    assert changes(rig, {**ask, "max_calls": 1}) == [("ask", "ask"), ("ask", "deny")]


def test_the_command_lists_changes_for_one_agent_and_runs_nothing(rig, command):
    rig.run(PAY, "Done.", name="clerk")
    rig.run(PAY, "Done.", name="boss")
    before = rig.log.read_bytes()
    code, shown, _ = command()
    assert code == 0 and shown.startswith('line 3: allow -> deny  pay {"amount": 5}\n  No rule')
    assert "2 of 2 calls" in shown and "share this log: boss, clerk" in shown
    assert json.loads(command("--agent", "boss", "--json")[1])["line"] == 9
    assert (rig.log.read_bytes(), rig.paid) == (before, [5, 5])
    with pytest.raises(InputError, match="boss, clerk"):
        command("--agent", "bos")


def test_a_log_that_was_altered_is_not_believed(rig, command):
    rig.run(PAY, "Done.")
    rig.log.write_bytes(rig.log.read_bytes().replace(b'"allow"', b'"deny"'))
    code, _, warning = command()
    assert code == 1 and "altered: line 3" in warning
    rig.log.write_bytes(rig.log.read_bytes().replace(b'"deny"', b"[]"))
    with pytest.raises(InputError, match="line 3"):
        command()
    rig.log.write_text("order_id,status\n")
    with pytest.raises(InputError, match="no audit records"):
        command()


def test_a_parents_limit_binds_its_children_in_a_replay_too(rig):
    child = rig.agent(PAY, "Done.", name="child")
    rig.tools.tool(name="delegate")(lambda: child.run("Pay.").status)
    twice = {"pay": {**ALLOW, "max_calls": 2}, "delegate": ALLOW}
    rig.run([ToolCall("delegate", {})] * 3, "Done.", rules=twice, name="boss")

    def payments(max_calls, agent):
        policy = Policy({"tools": {**twice, "pay": {**ALLOW, "max_calls": max_calls}}})
        return [call.after for call in replay(rig.log, policy, agent) if call.tool == "pay"]

    assert payments(1, None) == payments(1, "boss") == ["allow", "deny", "deny"]
    assert payments(3, None) == payments(3, "boss") == ["allow"] * 3
    assert payments(1, "child") == ["allow", "allow", "deny"]  # the boss keeps its old policy
