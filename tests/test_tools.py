"""The registry, the validator, and the scripted model's history rules."""

from __future__ import annotations

from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle import ModelError, ScriptedModel, ToolError, ToolRegistry
from kettle.schema import BOUNDS, TYPES, check_schema, violation


def test_a_schema_comes_from_the_hints_and_the_docstring():
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def brew(
        cups: Annotated[int, {"minimum": 1}], teas: list[str], milk: Literal["oat"] | None = None
    ):
        """Make tea.

        Args:
            cups: How many,
                at least one.
        """
        return cups

    properties = {
        "cups": {"type": "integer", "minimum": 1, "description": "How many, at least one."},
        "teas": {"type": "array", "items": {"type": "string"}},
        "milk": {"enum": ["oat", None]},
    }
    schema = {"type": "object", "properties": properties, "required": ["cups", "teas"]}
    schema["additionalProperties"] = False
    assert tools.schemas() == [{"name": "brew", "description": "Make tea.", "input_schema": schema}]
    assert repr(tools.call("brew", {"cups": 2.0, "teas": []})) == "2"
    with pytest.raises(ToolError, match=r"teas\[1\] must be of type string"):
        tools.call("brew", {"cups": 2, "teas": ["green", 3]})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"schema": {"oneOf": []}},
        {"schema": {"properties": {"x": {"format": "email"}}}},
        {"schema": {"properties": {"x": {"pattern": "("}}}},
        {"schema": {"properties": {"x": {"type": "text"}}}},
        {"schema": {"type": "string"}},
        {"schema": True},
        {"schema": {}, "name": "has.dot"},
        {"schema": {}, "name": "taken"},
    ],
)
def test_what_cannot_be_enforced_is_refused_at_registration(options):
    tools = ToolRegistry()
    tools.tool(name="taken")(lambda: None)
    with pytest.raises(ValueError, match="Cannot register"):
        tools.tool(**{"name": "new", **options})(lambda x: x)


@pytest.mark.parametrize(
    "pattern, text, fits",
    [
        ("^A$", "A", True),
        ("^A$", "A\n", False),
        ("^(A$|B)", "A\n", False),
        (r"^\$[$]$", "$$", True),
    ],
)
def test_a_dollar_sign_means_the_very_end(pattern, text, fits):
    assert (violation(text, {"pattern": pattern}, "x") is None) == fits


@pytest.mark.parametrize("value", [float("nan"), float("inf"), float("-inf")])
def test_nan_and_the_infinities_are_not_numbers(value):
    for schema in ({"type": "number"}, {"type": "integer"}, {"minimum": 0}, {"maximum": 0}):
        assert violation(value, schema, "x")


KEYS = st.sampled_from("abc")
SCALARS = st.sampled_from([None, True, False, 0, 1, 1.0, 1.5, -2, 3, "", "a", "ab", "bcd"])
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v), max_leaves=4
)


def schemas_around(inner):
    rules = dict.fromkeys(BOUNDS, st.integers(0, 3))
    rules.update(
        type=st.sampled_from(TYPES) | st.lists(st.sampled_from(TYPES), min_size=1, unique=True),
        const=VALUES,
        enum=st.lists(VALUES, max_size=3),
        pattern=st.sampled_from(["^a", "b$", "^$"]),
        required=st.lists(KEYS, unique=True),
        properties=st.dictionaries(KEYS, inner),
        additionalProperties=inner,
        items=inner,
    )
    pairs = st.one_of(*(st.tuples(st.just(name), rule) for name, rule in rules.items()))
    return st.lists(pairs, min_size=1, max_size=3).map(dict)


@settings(max_examples=200)
@given(schemas_around(schemas_around(st.booleans()) | st.booleans()), st.lists(VALUES, min_size=5))
def test_the_validator_agrees_with_jsonschema(schema, values):
    check_schema(schema)
    oracle = jsonschema.Draft202012Validator(schema)
    for value in values:
        assert (violation(value, schema, "x") is None) == oracle.is_valid(value)


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def result(call_id, content="ok", **more):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, **more}


TASK = {"role": "user", "content": "Hi"}
USES = [{"type": "tool_use", "id": call_id, "name": "t", "input": {}} for call_id in "ab"]
TURN = {"role": "assistant", "content": USES}


@pytest.mark.parametrize(
    "messages, words",
    [
        ([], "last message must be the user's"),
        ([TASK, TURN], "last message must be the user's"),
        ([TASK, TURN, user(result("a"))], "no tool_result for b"),
        ([TASK, TURN, user(result("a")), user(result("b"))], "together in one user message"),
        ([TASK, TURN, user({"type": "text", "text": "Hm"}, result("a"), result("b"))], "ahead of"),
        ([TASK, user(result("a"))], "answers no open call"),
        ([TASK, TURN, user()], "not empty"),
        ([TASK, TURN, user(result("a", {"x": 1}))], "json.dumps"),
        ([TASK, TURN, user(result("a", "", is_error=True))], "needs content"),
        ([TASK, TURN, {"role": "assistant", "content": [result("a")]}], 'role "user"'),
        ([TASK, TURN, user(result("a"), result("b")), TURN], "appears twice"),
        ([{"role": "user", "content": " "}], "blank"),
        ([{"role": "tool", "content": "x"}], '"role"'),
        ([user("Hi")], 'dict with a "type"'),
    ],
)
def test_the_scripted_model_rejects_what_the_api_rejects(messages, words):
    with pytest.raises(ModelError) as caught:
        ScriptedModel(lambda *_: "Hi.").complete("", messages, [])
    assert words in str(caught.value)


def test_a_plain_list_is_checked_afresh_each_time():
    model, messages = ScriptedModel(lambda *_: "Hi."), [dict(TASK)]
    assert model.complete("", messages, []).text == "Hi."
    messages[0]["content"] = ""
    with pytest.raises(ModelError):
        model.complete("", messages, [])


def test_an_optional_argument_keeps_its_bounds():
    tools = ToolRegistry()

    @tools.tool
    def find(day: Annotated[str, {"maxLength": 3}] | None = None):
        return day

    assert [tools.call("find", {"day": day}) for day in ("Mon", None)] == ["Mon", None]
    with pytest.raises(ToolError, match="at most 3"):
        tools.call("find", {"day": "Monday"})
