import json

import pytest

from kettle import InputError, Policy

from support import ALLOW

REFUND = {**ALLOW, "scope": "refund", "otherwise": "ask", "max_calls": 1}
REFUND["args"] = {"amount": {"exclusiveMinimum": 0, "maximum": 50}}


@pytest.mark.parametrize(
    "args, scopes, calls, action",
    [({"amount": 50}, ["refund"], 0, "allow"), ({"amount": 50}, ["refund"], 1, "ask")]
    + [({"amount": amount}, ["other"], 0, "deny") for amount in (5, 500)]
    + [({"amount": a}, ["refund"], 0, "ask") for a in (50.01, 0, True, "5", None, [], float("nan"))]
    + [({}, ["refund"], 0, "ask")],
)
def test_a_rule_fails_closed(args, scopes, calls, action):
    assert (
        Policy({"tools": {"refund": REFUND}}).decide("refund", args, scopes, calls).action == action
    )


def test_names_are_exact_and_the_default_is_deny():
    policy = Policy({"tools": {"read": ALLOW, "*": ALLOW}})
    actions = [policy.decide(name, {}).action for name in ("read", "read_and_delete", "Read")]
    assert actions == ["allow", "deny", "deny"]


def test_nested_rules_fail_closed_too():
    rule = {"lines": {"items": {"properties": {"count": {"maximum": 3}}}}}
    policy = Policy({"tools": {"buy": {**ALLOW, "args": rule}}})
    tries = ([{"count": 3}], [{"count": "9"}], [{}], [3], "many")
    assert [policy.decide("buy", {"lines": t}).action for t in tries] == ["allow"] + ["deny"] * 4


def rule(**changes):
    return json.dumps({"tools": {"pay": {**ALLOW, **changes}}})


@pytest.mark.parametrize(
    "text, words",
    [
        ('{"defualt": "deny"}', 'unknown key "defualt"'),
        ('{"default": "deny", "default": "allow"}', 'duplicate key "default"'),
        ('{"default": "maybe"}', '"allow" or "ask" or "deny"'),
        ('{"version": 3}', "version must be 1 or 2"),
        ('{"tools": []}', "must be an object"),
        ('{"tools": {"pay": "allow"}}', "must be an object"),
        ('{"tools": {"pay": {"action": "allow"}}}', 'needs a "reason"'),
        ('{\n"tools": {},\n}', "not valid JSON"),
        ("", "line 1, column 1"),
        ("[" * 100_000, "nested too deeply"),
        (rule(reason=" "), 'needs a "reason"'),
        (rule(max_call=1), 'unknown key "max_call"'),
        (rule(max_calls=True), "whole number"),
        (rule(max_calls=-1), "whole number"),
        (rule(scope=["a"]), "one name"),
        (rule(otherwise="allow"), "otherwise"),
        (rule(total={"amount": 5})[:-1] + ', "version": 1}', 'change "version" from 1 to 2'),
        (rule(after={"tool": "look"}), "must be a list"),
        (rule(after=["look"]), "must be an object"),
        (rule(after=[{"same": ["id"]}]), 'needs a "tool"'),
        (rule(after=[{"tool": "look", "results": {}}]), 'unknown key "results"'),
        (rule(after=[{"tool": "look", "result": {"status": "open"}}]), '"status" is not supported'),
        (rule(after=[{"tool": "look", "result": None}]), "a schema must be an object"),
        (rule(after=[{"tool": "look", "same": [1]}]), "a name or a list of names"),
        (rule(**{"from": ["look"]}), "must name tools for each argument"),
        (rule(**{"from": {"to": []}}), "must name tools for each argument"),
        (rule(total=50), "a number from 0 up"),
        (rule(total={"amount": "50"}), "a number from 0 up"),
        (rule(total={"amount": -1}), "a number from 0 up"),
        (rule(not_after={"read": True}), "a name or a list of names"),
        (rule(optional=["note"]), "in neither args nor from"),
        (rule(optional=["amount"], total={"amount": 5}), "total must count it every time"),
        (rule(args=[]), "args in the rule for pay"),
        (rule(args={"amount": {"max": 5}}), '"max" is not supported'),
        (rule(args={"amount": {"maximum": "5"}}), "not a valid value"),
        (rule(args={"amount": {"maximum": float("nan")}}), "not a valid value"),
    ],
    ids=lambda value: value[:30].replace("\n", " "),  # mutmut cannot pick an id with a line break
)
def test_a_mistake_is_an_error_at_load(tmp_path, text, words):
    (tmp_path / "policy.json").write_text(text)
    with pytest.raises(InputError, match="policy.json") as caught:
        Policy.load(tmp_path / "policy.json")
    assert words in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "policy.json").write_text(rule(), encoding=encoding)
    assert Policy.load(tmp_path / "policy.json").decide("pay", {}).action == "allow"


def test_a_deny_rule_denies_whatever_its_limits_say():
    policy = Policy({"tools": {"refund": {**REFUND, "action": "deny"}}})
    tries = [({"amount": 10}, 0), ({"amount": 5000}, 0), ({"amount": 10}, 1)]
    assert {policy.decide("refund", args, ["refund"], n).action for args, n in tries} == {"deny"}


@pytest.mark.parametrize(
    "tool, scopes, could",
    [
        ("refund", ["refund"], True),
        ("refund", ["other"], False),
        ("read", [], True),
        ("delete", [], False),
        ("unknown", [], False),
    ],
)
def test_a_tool_could_be_allowed_only_with_its_scope_and_a_rule_that_does_not_deny(
    tool, scopes, could
):
    rules = {"refund": REFUND, "read": ALLOW, "delete": {**ALLOW, "action": "deny"}}
    assert Policy({"tools": rules}).could_allow(tool, scopes) is could
