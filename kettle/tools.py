"""The tools that an agent has: plain functions, each with a schema for its arguments."""

from __future__ import annotations

import re
from inspect import iscoroutinefunction, isgeneratorfunction
from typing import Any, Callable, NamedTuple, Optional, TypeVar, overload

from .dialect import check_schema
from .errors import InputError, ToolError
from .jsontext import brief
from .model import Schema
from .policy import Decision
from .schema import violation
from .signatures import read_docstring, schema_of

Function = TypeVar("Function", bound=Callable[..., object])
Check = Callable[[dict[str, Any]], Optional[Decision]]


class Tool(NamedTuple):
    name: str
    description: str
    schema: Schema
    function: Callable[..., Any]
    read_only: bool
    check: Check | None


class ToolRegistry:
    def __init__(self) -> None:
        self.by_name: dict[str, Tool] = {}

    @overload
    def tool(self, function: Function) -> Function: ...

    @overload
    def tool(
        self,
        *,
        read_only: bool = False,
        schema: Schema | None = None,
        check: Check | None = None,
        name: str | None = None,
        description: str | None = None,
    ) -> Callable[[Function], Function]: ...

    def tool(self, function: Any = None, **options: Any) -> Any:
        """A decorator that registers a function. It counts as changing the world unless
        `read_only`. `check(args)` may return a `Decision` that tightens the policy's."""
        if function is None:
            return lambda function: self._add(function, **options)
        return self._add(function, **options)

    def _add(
        self,
        function: Function,
        read_only: bool = False,
        schema: Schema | None = None,
        check: Check | None = None,
        name: str | None = None,
        description: str | None = None,
    ) -> Function:
        name = name or function.__name__
        summary, notes = read_docstring(function)
        try:
            if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
                raise ValueError("a name is 1 to 64 letters, digits, _ or -")
            if iscoroutinefunction(function) or isgeneratorfunction(function):
                raise ValueError("calling it would not run it; use a plain def, without yield")
            if name in self.by_name:
                raise ValueError("that name is taken")
            schema = schema_of(function, notes) if schema is None else schema
            check_schema(schema)
            if isinstance(schema, bool) or schema.get("type", "object") != "object":
                raise ValueError('its schema must be of type "object"')
        except ValueError as error:
            raise InputError(f"Cannot register the tool {name}: {error}") from None
        schema = {"type": "object", **schema}
        self.by_name[name] = Tool(name, description or summary, schema, function, read_only, check)
        return function

    def schemas(self) -> list[Schema]:
        """The tools as the Messages API wants them: all that a model knows about them."""
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in self.by_name.values()
        ]

    def validate(self, name: str, args: Any) -> tuple[Tool, dict[str, Any]]:
        """The tool and its arguments, or a `ToolError` that names the valid choices."""
        tool = self.by_name.get(name) if isinstance(name, str) else None
        if tool is None:
            choices = ", ".join(self.by_name) or "none"
            raise ToolError(f"There is no tool {brief(name)}. The tools are: {choices}.")
        problem = violation(args, tool.schema, "arguments")
        if problem:
            choices = ", ".join(tool.schema.get("properties", ())) or "no named arguments"
            raise ToolError(f"Bad call to {name}: {problem}. It takes: {choices}.")
        try:
            return tool, _as_declared(args, tool.schema)
        except RecursionError:
            raise ToolError(f"Bad call to {name}: its arguments are nested too deeply.") from None

    def call(self, name: str, args: Any) -> Any:
        """Validate, run, and return what the tool returns. No policy applies: `Gate` adds that."""
        tool, args = self.validate(name, args)
        return tool.function(**args)


def _as_declared(value: Any, schema: Any) -> Any:
    """A copy, so that no tool can change the history. In it, 2.0 is 2 if an integer is wanted."""
    if isinstance(value, str):
        return value
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        return {key: _as_declared(item, known.get(key, others)) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_declared(item, schema.get("items")) for item in value]
    if isinstance(value, float) and value.is_integer() and "integer" in schema.get("type", ()):
        return int(value)
    return value
