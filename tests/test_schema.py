"""The validator means what JSON Schema means, and refuses a schema that it cannot enforce."""

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle import Policy
from kettle.dialect import TYPES, check_schema
from kettle.schema import BOUNDS, violation

from support import ALLOW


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
        multipleOf=st.sampled_from([0.5, 2, 3]),
        uniqueItems=st.booleans(),
    )
    several = st.lists(inner, min_size=1, max_size=3)
    rules.update(dict.fromkeys(("prefixItems", "allOf", "anyOf", "oneOf"), several))
    rules["not"] = inner
    pairs = st.one_of(*(st.tuples(st.just(name), rule) for name, rule in rules.items()))
    return st.lists(pairs, min_size=1, max_size=3).map(dict)


@settings(max_examples=200)
@given(schemas_around(schemas_around(st.booleans()) | st.booleans()), st.lists(VALUES, min_size=5))
def test_the_validator_agrees_with_jsonschema(schema, values):
    check_schema(schema)
    oracle = jsonschema.Draft202012Validator(schema)
    for value in values:
        assert (violation(value, schema, "x") is None) == oracle.is_valid(value)
        assert violation(value, schema, "x", strict=True) or oracle.is_valid(value)


TREE = {"type": "object", "properties": {"below": {"type": "array", "items": {"$ref": "#"}}}}


def test_a_ref_may_describe_a_tree_or_name_a_definition():
    check_schema(TREE)
    assert violation({"below": [{"below": []}]}, TREE, "x") is None
    assert "x.below[0].below[0] must be" in violation({"below": [{"below": [5]}]}, TREE, "x")
    named = {"$defs": {"a/b c": {"maximum": 5}}, "items": {"$ref": "#/$defs/a~1b%20c"}}
    check_schema(named)
    assert "x[1] must be at most 5" in violation([5, 6], named, "x")


def chain(length, link):
    """Definitions of which each is `link(a reference to the next)`. The last one comes first."""
    links = {str(n): link({"$ref": f"#/$defs/{n + 1}"}) for n in reversed(range(length))}
    return {"$defs": {str(length): {"type": "string"}, **links}, "$ref": "#/$defs/0"}


def nested(depth, wrap, inside):
    for _ in range(depth):
        inside = wrap(inside)
    return inside


@pytest.mark.parametrize(
    "schema, words",
    [
        ({"$ref": "#"}, "leads back to itself"),
        ({"properties": {"a": {"anyOf": [{"not": {"$ref": "#/properties/a"}}]}}}, "leads back"),
        ({"$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#/$defs/a"}}}, "leads back"),
        (chain(3000, lambda following: following), "at most 50 deep"),
        (chain(20, lambda following: {"anyOf": [following, following]}), "10,000 parts"),
        (nested(5000, lambda inner: {"anyOf": [inner]}, {}), "at most 50 deep"),
        (nested(45, lambda inner: {"anyOf": [inner, inner]}, {}), "10,000 parts"),
        ({"$ref": "#/$defs/missing"}, "leads nowhere"),
        ({"$ref": "#/const", "const": {"minProperties": 1}}, "does not lead to a schema"),
        ({"$ref": "http://127.0.0.1/schema.json"}, "not a valid value"),
        ({"multipleOf": 0}, "not a valid value"),
        ({"anyOf": [{"contains": {}}]}, "not supported"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_a_schema_that_cannot_be_enforced_or_would_not_finish_is_refused(schema, words):
    with pytest.raises(ValueError, match=words):
        check_schema(schema)


def test_a_deep_value_gets_an_answer_from_a_schema_that_branches_at_every_level():
    branch = {"type": "array", "items": {"$ref": "#"}}
    schema = {"anyOf": [branch, {**branch, "minItems": 1}]}
    assert len(violation(nested(60, lambda inner: [inner], 5), schema, "x")) <= 600
    too_deep = nested(5000, lambda inner: [inner], [])
    never = {
        "$defs": {"list": {"items": {"$ref": "#/$defs/list"}}},
        "not": {"$ref": "#/$defs/list"},
    }
    assert "nested so deeply" in violation(too_deep, never, "x")


def test_cents_are_multiples_of_a_cent():
    cents = {"multipleOf": 0.01}
    assert not any(violation(number / 100, cents, "x") for number in range(2000))
    assert violation(0.005, cents, "x") and not violation(10**400, cents, "x")


def test_format_is_only_a_note():
    check_schema({"format": "email"})
    assert violation("no address", {"format": "email"}, "x") is None


@pytest.mark.parametrize(
    "bound, allowed",
    [
        ({"anyOf": [{"maximum": 50}, {"const": "all"}]}, [5, "all"]),
        ({"not": {"minimum": 51}}, [5]),
        ({"oneOf": [{"maximum": 50}, {"minimum": 1000}]}, [5]),
        ({"$ref": "#/$defs/small", "$defs": {"small": {"maximum": 50}}}, [5]),
        ({"prefixItems": [{"maximum": 50}]}, [[5]]),
    ],
)
def test_a_policy_still_fails_closed_with_these_keywords(bound, allowed):
    policy = Policy({"tools": {"pay": {**ALLOW, "args": {"amount": bound}}}})
    amounts = [5, 500, "500", "all", None, float("nan"), [], [5], ["500"]]
    assert [a for a in amounts if policy.decide("pay", {"amount": a}).action == "allow"] == allowed
