"""Tools as people write them: what a function declares is enforced, or refused at once."""

from __future__ import annotations

from typing import Annotated, Literal

import pytest

from kettle import ToolError, ToolRegistry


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
        {"schema": {"properties": {"x": {"minProperties": 1}}}},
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


def test_an_optional_argument_keeps_its_bounds():
    tools = ToolRegistry()

    @tools.tool
    def find(day: Annotated[str, {"maxLength": 3}] | None = None):
        return day

    assert [tools.call("find", {"day": day}) for day in ("Mon", None)] == ["Mon", None]
    with pytest.raises(ToolError, match="at most 3"):
        tools.call("find", {"day": "Monday"})
