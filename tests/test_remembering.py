"""An example for each statement of docs/policy.md about `optional` and the rules that remember.

What they do over turns, pauses and child runs is in test_remembering_across_runs.py.
"""

import pytest

from kettle import InputError

from shop import DELIVERED, Shop, call, fails, rule

A1 = {"order_id": "A-1"}
LOOKED_UP = {"tool": "get_order", "same": ["order_id"]}
LISTED = {"from": {"order_id": ["list_orders"]}}


def refund(amount=5, **args):
    return call("refund", amount=amount, **args)


def last_action(conditions, *calls):
    return Shop(refund=rule(**conditions)).actions(*calls)[-1]


@pytest.mark.parametrize(
    "args, action",
    [({}, "allow"), ({"cc": ["a"]}, "allow"), ({"cc": [*"abc"]}, "deny"), ({"cc": None}, "deny")],
)
def test_an_optional_argument_may_be_left_out_but_must_pass_if_given(args, action):
    bounded = {"args": {"cc": {"maxItems": 2}}, "optional": ["cc"]}
    assert last_action(bounded, refund(**args)) == action


def test_optional_serves_from_too_and_only_the_arguments_that_it_names():
    shop = Shop(refund=rule(**LISTED, optional=["order_id"], args={"cc": {"maxItems": 2}}))
    calls = refund(cc=[]), refund(cc=[], **A1), refund(cc=[], order_id=None), refund()
    assert shop.actions(*calls) == ["allow", "deny", "deny", "deny"]


def test_the_policy_never_sees_the_default_of_an_argument_that_is_left_out():
    shop = Shop(refund=rule(args={"amount": {"maximum": 50}}, optional=["amount"]))
    assert shop.run(call("refund")).outcomes[0].content == "Refunded 99."


def test_after_needs_a_call_that_worked_for_each_entry():
    shop = Shop(refund=rule(after=[{"tool": "get_order"}, {"tool": "list_orders"}]))
    calls = call("get_order"), refund(), fails("list_orders"), refund(), call("list_orders")
    assert shop.actions(*calls, refund())[1::2] == ["deny", "deny", "allow"]


@pytest.mark.parametrize(
    "then, now, action",
    [
        (A1, A1, "allow"),
        (A1, {"order_id": "A-2"}, "deny"),
        (A1, {}, "deny"),
        ({}, {}, "deny"),
        ({}, {"order_id": None}, "deny"),
        ({"order_id": None}, {}, "deny"),
    ],
)
def test_same_needs_the_same_value_in_both_calls(then, now, action):
    assert last_action({"after": [LOOKED_UP]}, call("get_order", **then), refund(**now)) == action


@pytest.mark.parametrize(
    "results, action",
    [
        ([{"status": "delivered"}], "allow"),
        ([{"status": "lost"}, {"status": "delivered"}], "allow"),
        ([{"status": "delivered"}, {"status": "lost"}], "deny"),
        ([{"status": "delivered"}, "Try again later."], "deny"),
        ([{}], "deny"),
        ([["delivered"]], "deny"),
        ([None], "deny"),
    ],
)
def test_result_is_about_the_latest_call_and_fails_closed(results, action):
    lookups = [call("get_order", gives=result, **A1) for result in results]
    assert last_action({"after": [DELIVERED]}, *lookups, refund(**A1)) == action


def test_a_failed_call_or_one_about_another_order_is_not_the_latest():
    seen = call("get_order", gives={"status": "delivered"}, **A1)
    other = call("get_order", gives={"status": "lost"}, order_id="A-2")
    calls = seen, other, fails("get_order", **A1), refund(**A1)
    assert last_action({"after": [DELIVERED]}, *calls) == "allow"


@pytest.mark.parametrize(
    "result, order_id, action",
    [
        ({"orders": [{"id": "A-1"}]}, "A-1", "allow"),
        ({"A-1": "delivered"}, "A-1", "allow"),
        ({"id": "A-2", "note": "A-1"}, "A-1", "allow"),  # whichever field it is in
        (["A-1", "A-2"], ["A-2", "A-1"], "allow"),
        (["A-1", "A-2"], ["A-1", "A-3"], "deny"),
        ([{"shop": 1, "id": 7}], {"id": 7, "shop": 1}, "allow"),
        ("A-1", "A-1", "allow"),
        ('"A-1"', "A-1", "allow"),
        ('"A-1"', '"A-1"', "deny"),
        ("Your order is A-1", "A-1", "deny"),
        (["Your order is A-1"], "A-1", "deny"),
        (["A-11"], "A-1", "deny"),
    ],
)
def test_from_needs_a_whole_key_or_value(result, order_id, action):
    calls = call("list_orders", gives=result), refund(order_id=order_id)
    assert last_action(LISTED, *calls) == action


def test_from_counts_every_call_of_its_own_tools_that_worked_and_no_other():
    shop = Shop(refund=rule(**LISTED))
    sources = [call("list_orders", gives=["A-1"]), call("list_orders", gives=["A-2"])]
    sources += [fails("list_orders", gives="A-3"), call("read_email", gives=["A-4"])]
    refunds = [refund(order_id=f"A-{number}") for number in (1, 2, 3, 4)]
    assert shop.actions(*sources, *refunds)[4:] == ["allow", "allow", "deny", "deny"]


@pytest.mark.parametrize("conditions", [LISTED, {"after": [LOOKED_UP]}], ids=["from", "same"])
@pytest.mark.parametrize(
    "seen, used, action",
    [
        ("A-1", "a-1", "deny"),
        (7, "7", "deny"),
        ("7", 7, "deny"),
        (1, True, "deny"),
        (False, 0, "deny"),
        (2**53, 2**53 + 1, "deny"),
        (7, 7.0, "allow"),
    ],
)
def test_values_are_compared_exactly(conditions, seen, used, action):
    calls = call("list_orders", gives=[seen]), call("get_order", order_id=seen)
    assert last_action(conditions, *calls, refund(order_id=used)) == action


def test_a_total_is_exact_and_counts_only_the_calls_that_ran():
    actions = Shop(refund=rule(total={"amount": 0.3})).actions(*map(refund, [0.1, 9, 0.2, 1e-9, 0]))
    assert actions == ["allow", "deny", "allow", "deny", "allow"]


@pytest.mark.parametrize("args", [{"amount": a} for a in (-1, "1", True, None, [1])] + [{}])
def test_a_total_needs_a_number_from_0_up(args):
    assert last_action({"total": {"amount": 50}}, call("refund", **args)) == "deny"


@pytest.mark.parametrize(
    "approved, actions",
    [(-40, ["allow", "ask"]), (60, ["ask", "ask"]), ("five", ["ask", "ask"])],
    ids=["a negative amount makes no room", "a large one counts", "no number leaves it unknown"],
)
def test_what_a_person_approves_counts_towards_the_total(approved, actions):
    shop = Shop(refund=rule(total={"amount": 50}, otherwise="ask"), says_yes=True)
    assert shop.actions(refund(approved), refund(50), refund(1)) == ["ask", *actions]


@pytest.mark.parametrize("read", [call("read_email"), fails("read_email")])
def test_not_after_holds_until_one_of_its_tools_has_run_even_if_that_failed(read):
    shop = Shop(refund=rule(not_after=["get_order", "read_email"]))
    assert shop.actions(refund(), read, refund()) == ["allow", "allow", "deny"]


def test_a_call_that_the_gate_refused_has_not_run():
    shop = Shop(refund=rule(not_after=["read_email"]), read_email=rule(action="ask"))
    assert shop.actions(call("read_email"), refund()) == ["ask", "allow"]


def test_a_failed_call_counts_towards_a_total():
    assert last_action({"total": {"amount": 50}}, fails("refund", amount=50), refund(1)) == "deny"


def test_one_name_may_stand_without_the_brackets():
    bare = {"after": [{"tool": "get_order", "same": "order_id"}], "not_after": "read_email"}
    shop = Shop(refund=rule(**bare, **{"from": {"cc": "get_order"}}, optional="cc"))
    calls = call("get_order", gives="Ada", **A1), refund(**A1), refund(cc="Ada", **A1)
    assert shop.actions(*calls, call("read_email"), refund(**A1)) == ["allow"] * 4 + ["deny"]


@pytest.mark.parametrize(
    "tools, second", [(["get_order"], "allow"), (["get_order", "refund"], "deny")]
)
def test_a_result_goes_stale_unless_the_tool_that_changes_it_is_listed_too(tools, second):
    calls = call("get_order", gives={"status": "delivered"}, **A1), refund(**A1), refund(**A1)
    actions = Shop(refund=rule(after=[{**DELIVERED, "tool": tools}])).actions(*calls)
    assert actions == ["allow", "allow", second]


@pytest.mark.parametrize("conditions", [LISTED, {"after": [DELIVERED]}], ids=["from", "result"])
@pytest.mark.parametrize("length, action", [(49_000, "allow"), (50_000, "deny")])
def test_a_result_that_was_cut_is_no_evidence(conditions, length, action):
    shop = Shop(refund=rule(**conditions))
    order = {"id": "A-1", "status": "delivered", "note": "x" * length}
    for name in ("get_order", "list_orders"):
        shop.tools.by_name.pop(name)
        shop.tools.tool(name=name, description="Look.", schema=shop.SCHEMA)(lambda **_: order)
    assert shop.actions(call("get_order", **A1), call("list_orders"), refund(**A1))[-1] == action


@pytest.mark.parametrize(
    "conditions, calls, words",
    [
        ({"after": [LOOKED_UP]}, [], "A call of get_order with the same order_id must work first."),
        (
            {"after": [DELIVERED]},
            [call("get_order", gives={"status": "lost"}, **A1)],
            'result.status must be "delivered", not "lost".',
        ),
        ({"after": [DELIVERED]}, [call("get_order", **A1)], "same order_id is not JSON"),
        (LISTED, [], 'order_id must come from a result of list_orders, and "A-1" does not.'),
        ({"total": {"amount": 6}}, [refund(2)], "up to 6. Earlier calls used 2, and this is 5."),
        (
            {"not_after": ["get_order", "read_email"]},
            [call("read_email")],
            "refund may not follow read_email, which has run",
        ),
    ],
)
def test_the_model_is_told_what_is_missing_and_why_the_rule_is_there(conditions, calls, words):
    outcome = Shop(refund=rule(**conditions)).run(*calls, refund(**A1)).outcomes[-1]
    assert outcome.is_error and not outcome.ran
    assert words in outcome.content and outcome.content.endswith("The rule: For the test.")


@pytest.mark.parametrize("result, is_told", [("A-1\nA-2", True), ("A-2", False), ("[\n2]", False)])
def test_the_model_is_told_when_lines_of_text_counted_as_one_value(result, is_told):
    outcomes = (
        Shop(refund=rule(**LISTED)).run(call("list_orders", gives=result), refund(**A1)).outcomes
    )
    assert ("counts as one value" in outcomes[-1].content) is is_told


def test_the_reason_names_everything_that_was_not_met():
    limits = {"total": {"amount": 1}, "not_after": "read_email", "max_calls": 0}
    shop = Shop(refund=rule(**LISTED, **limits, after=[LOOKED_UP], args={"cc": {"maxItems": 1}}))
    reason = shop.run(call("read_email"), refund(**A1)).outcomes[-1].decision.reason
    for words in ("limit of calls", "add up", "not follow", "include cc", "first", "come from"):
        assert words in reason


@pytest.mark.parametrize(
    "default, rules, words",
    [
        ("deny", {"refund": rule(not_after="read_emial")}, "Did you mean read_email?"),
        ("deny", {"refund": rule(args={"c": {}}, optional="c")}, "has no such argument"),
        ("allow", {"refund": None, "refnud": rule(action="deny")}, "Did you mean refund?"),
        ("allow", {"refund": None, "refnud": rule(max_calls=1)}, "Did you mean refund?"),
        ("ask", {"refund": None, "wire": rule(after=[LOOKED_UP])}, "a rule for wire"),
        ("allow", {"refund": None, "wire": rule(**LISTED)}, "a rule for wire"),
    ],
)
def test_a_mistyped_name_that_would_loosen_a_rule_is_an_error(default, rules, words):
    with pytest.raises(InputError) as caught:
        Shop(default, **rules).agent()
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "default, rules",
    [
        ("deny", {"refund": rule(not_after="browse"), "browse": rule()}),
        ("deny", {"get_order": None, "get_ordre": rule(action="deny")}),
        ("allow", {"refnud": rule(action="deny")}),  # every tool has a rule
        ("allow", {"refund": None, "refnud": rule()}),  # it restricts nothing
        ("allow", {"refund": None, "wire": rule(total={"amount": 5})}),  # perhaps a child's tool
    ],
)
def test_a_name_that_loosens_nothing_is_no_error(default, rules):
    assert Shop(default, **rules).actions(refund()) == ["allow"]


@pytest.mark.parametrize(
    "conditions",
    [
        {"after": [{"tool": "get_ordre"}]},
        {"after": [{"tool": "get_order", "same": ["orderid"]}]},
        {"from": {"order_id": ["get_ordre"]}},
        {"from": {"orderid": ["get_order"]}},
        {"total": {"amuont": 50}},
    ],
)
def test_any_other_mistyped_name_makes_the_rule_stricter(conditions):
    assert last_action(conditions, call("get_order", gives=["A-1"], **A1), refund(**A1)) == "deny"


@pytest.mark.parametrize("first, action", [("state", "allow"), ("status", "deny")])
def test_a_result_that_has_one_key_twice_proves_nothing(first, action):
    """Text that someone slips into a result could otherwise overrule the true status."""
    result = f'{{"{first}": "lost", "status": "delivered"}}'
    calls = call("get_order", **A1, gives=result), refund(**A1)
    assert last_action({"after": [DELIVERED]}, *calls) == action
