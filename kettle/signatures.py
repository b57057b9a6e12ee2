"""A tool's schema, read from its type hints and docstring."""

from __future__ import annotations

import inspect
import re
import types
from typing import Annotated, Any, Callable, Literal, Union, get_args, get_origin, get_type_hints

from .model import Schema

SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
SIMPLE.update({list: "array", dict: "object"})
UNIONS = (Union, getattr(types, "UnionType", Union))


def read_docstring(function: Callable[..., object]) -> tuple[str, dict[str, str]]:
    """The description, and what an `Args:` section says about each argument."""
    description, _, rest = (inspect.getdoc(function) or "").partition("\nArgs:\n")
    section, _, after = rest.partition("\n\n")
    notes = re.findall(r"^( +)(\w+)(?: \(.*?\))?: (.*(?:\n\1 .*)*)", section, re.MULTILINE)
    by_name = {name: " ".join(note.split()) for _, name, note in notes}
    return f"{description}\n{after}".strip(), by_name


def schema_of(function: Callable[..., object], notes: dict[str, str]) -> Schema:
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if parameter.annotation is parameter.empty or not by_name:
            raise ValueError(f"give {name} a name and a type hint, or pass schema=")
        properties[name] = _read_hint(parameter.annotation, function)
        if name in notes:
            properties[name]["description"] = notes[name]
        if parameter.default is parameter.empty:
            required.append(name)
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _read_hint(hint: Any, function: Callable[..., object]) -> Schema:
    """Under `from __future__ import annotations` a hint is text that is yet to be evaluated."""
    if not isinstance(hint, str):
        return _describe(hint)
    if hint.endswith(" | None"):  # Python 3.9 cannot evaluate this spelling
        return _or_null(_read_hint(hint.removesuffix(" | None"), function))
    holder = types.SimpleNamespace(__annotations__={"hint": hint})
    names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        return _describe(get_type_hints(holder, names, include_extras=True)["hint"])
    except (NameError, TypeError) as error:
        raise ValueError(f"cannot read the type hint {hint} ({error}); pass schema=") from None


def _describe(hint: Any) -> Schema:
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Annotated:  # Annotated[int, {"minimum": 1}], or Annotated[str, "what it is"]
        extra = inner[1] if isinstance(inner[1], dict) else {"description": str(inner[1])}
        return {**_describe(inner[0]), **extra}
    if origin is Literal:
        return {"enum": list(inner)}
    if origin is list and inner:
        return {"type": "array", "items": _describe(inner[0])}
    if origin is dict and inner:
        return {"type": "object", "additionalProperties": _describe(inner[1])}
    if origin in UNIONS and all(isinstance(choice, type) and choice in SIMPLE for choice in inner):
        return {"type": [SIMPLE[choice] for choice in inner]}
    if origin in UNIONS and inner[1:] == (type(None),):
        return _or_null(_describe(inner[0]))
    if hint in SIMPLE:
        return {"type": SIMPLE[hint]}
    if hint is Any or hint is object:
        return {}
    raise ValueError(f"the type hint {hint} has no JSON form; pass schema=")


def _or_null(schema: Schema) -> Schema:
    if "enum" in schema:
        schema["enum"] = [*schema["enum"], None]
    if isinstance(schema.get("type"), str):
        schema["type"] = [schema["type"], "null"]
    return schema
