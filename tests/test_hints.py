"""What a type hint declares is enforced, or refused when the tool is registered."""

from __future__ import annotations

import inspect
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Callable, List, Literal, Optional, TypedDict, Union  # noqa: F401, UP035

import pytest
from annotated_types import Interval, Le, MaxLen, Predicate
from pydantic import AfterValidator, Field, conint

from kettle import InputError, ToolError

from support import registered


def taking(hint, default=inspect.Parameter.empty):
    """A registry whose one tool has an argument `x` of this hint, and returns it in a list."""

    def it(x):
        return [x]

    it.__annotations__["x"] = hint
    it.__defaults__ = None if default is inspect.Parameter.empty else (default,)
    return registered(it)


def accepted(tools, *values):
    found = []
    for value in values:
        with suppress(ToolError):
            found += tools.call("it", {"x": value})
    return found


Euros = Annotated[float, "In euros.", {"maximum": 50}]


class Bill(TypedDict):
    amount: Euros


@pytest.mark.parametrize(
    "hint",
    [
        Euros,
        Annotated[Euros, {"maximum": 9000}],
        Annotated[Annotated[float, {"maximum": 9000}], "Less.", {"maximum": 50}],
        Annotated[float, {"multipleOf": 25}, {"multipleOf": 2}, {"not": {"const": 5000}}],
        Annotated[int, Field(le=50)],
        Annotated[int, Le(50)],
        Annotated[int, Interval(gt=0, lt=51)],
        Annotated[Optional[int], Le(Decimal("50.00"))],
        Annotated[Decimal, Le(50)],
        Annotated[Union[Decimal, list[int]], Le(50)],
        Annotated[Union[Decimal, str], Le(50)],
        conint(le=50),
        "Optional[Euros]",
        "Euros|None",
        "Annotated[int | None, Field(le=50)]",
    ],
    ids=str,
)
def test_a_limit_holds_however_it_is_spelled(hint):
    assert accepted(taking(hint), 50, 51, 5000, "5000") == [50]


def test_every_description_of_an_argument_is_kept():
    (schema,) = taking(Annotated[Euros, "No more.", Field(description="Or less.")]).schemas()
    note = schema["input_schema"]["properties"]["x"]["description"]
    assert note == "In euros. No more. Or less."


def test_a_pydantic_field_as_the_default_is_a_limit_and_gives_the_real_default():
    required, optional = taking(int, Field(le=50)), taking(int, Field(7, le=50))
    assert accepted(required, 50, 5000) == accepted(optional, 50, 5000) == [50]
    assert optional.call("it", {}) == [7]
    assert taking(list[int], Field(default_factory=list)).call("it", {}) == [[]]
    with pytest.raises(ToolError, match="must include x"):
        required.call("it", {})


def test_a_length_or_a_pattern_holds_for_text_and_for_lists():
    assert accepted(taking(Annotated[list[int], MaxLen(1)]), [1], [1, 2]) == [[1]]
    short = Annotated[str, Field(max_length=2, pattern="^a")]
    assert accepted(taking(short), "ab", "abc", "b") == ["ab"]
    assert accepted(taking(list[Euros]), [50], [50, 51]) == [[50]]


@pytest.mark.parametrize(
    "hint",
    [
        Annotated[int, Predicate(lambda n: n < 50)],
        Annotated[int, AfterValidator(lambda n: n)],
        Annotated[Decimal, Field(max_digits=4)],
        Annotated[int, Field(alias="y")],
        Annotated[int, 50],
        Annotated[int, {"max": 50}],
        Annotated[str, {"maximum": 50}],
        Annotated[Any, Le(50)],
        Annotated[date, Le(date(2027, 1, 1))],
        Annotated[dict, MaxLen(3)],
        dict[int, str],
        bytes,
        Callable[[], int],
        [int],
        "Missing",
    ],
    ids=lambda hint: str(hint)[:40],
)
def test_what_a_hint_declares_and_kettle_cannot_enforce_is_refused(hint):
    with pytest.raises(InputError, match="Cannot register the tool it"):
        taking(hint)


@pytest.mark.parametrize(
    "hint, default", [("list[Euros]", None), ("int", Field(le=50)), ("Bill", None)]
)
def test_a_schema_does_not_silently_replace_a_limit_in_the_hints(hint, default):
    def it(x=default):
        pass

    it.__annotations__["x"] = hint
    with pytest.raises(InputError, match="declares a limit"):
        registered(it, schema={"properties": {"x": {}}})


@pytest.mark.parametrize(
    "hint, values, right",
    [
        ("None | list[str]", [None, ["a"], [1], "a"], [None, ["a"]]),
        ("int|None", [1, None, "1"], [1, None]),
        ("list[int | str] | None", [[1, "a"], [None]], [[1, "a"]]),
        ("List", [[1, "a"], {}], [[1, "a"]]),
        ("Literal['a'] | Literal[1, 2]", ["a", 2, True, "b"], ["a", 2]),
        ("int | Literal['all']", [2, "all", "some"], [2, "all"]),
        ("dict[Literal['a'], int]", [{"a": 1}, {"b": 1}], [{"a": 1}]),
        ("dict[Annotated[str, MaxLen(1)], int]", [{"a": 1}, {"bc": 1}], [{"a": 1}]),
        ("set[int]", [[1, 2], [1, 1]], [{1, 2}]),
        ("tuple[int, str]", [[1, "a"], [1], ["a", 1], [1, "a", 2]], [(1, "a")]),
        ("tuple[int, ...]", [[1, 2, 3], ["a"]], [(1, 2, 3)]),
    ],
)
def test_each_spelling_of_a_type_is_read(hint, values, right):
    assert accepted(taking(hint), *values) == right


def test_a_whole_float_becomes_an_integer_wherever_a_schema_asks_for_one():
    count = {"anyOf": [{"$ref": "#/$defs/count"}, {"type": "null"}]}
    schema = {
        "properties": {"x": {"prefixItems": [count]}},
        "$defs": {"count": {"type": "integer"}},
    }
    tools = registered(lambda x: x, schema=schema)
    assert repr(tools.call("it", {"x": [2.0, 2.0]})) == "[2, 2.0]"


@pytest.mark.parametrize("hint", ["Annotated[int, {'title': 'X'}]", "bytes", "Missing", "date"])
def test_a_schema_may_replace_a_hint_that_limits_nothing(hint):
    def it(x):
        return x

    it.__annotations__["x"] = hint
    assert registered(it, schema={}).call("it", {"x": "as it came"}) == "as it came"
