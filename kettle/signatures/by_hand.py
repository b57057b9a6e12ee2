"""The shape for a schema that was written by hand. It is loaded only for a tool with `schema=`."""

from __future__ import annotations

from typing import Any

from ..dialect import check_schema
from ..model import Schema
from ..schema import follow, types_of
from ..shapes import Shape


def shape_of_schema(schema: Schema) -> Shape:
    """A shape whose values stay plain JSON."""
    check_schema(schema)
    return Shape(schema, lambda value: _as_declared(value, [schema], schema))


def _as_declared(value: Any, schemas: list[Any], root: Schema) -> Any:
    """A copy in which 2.0 is 2 wherever one of the `schemas` wants an integer."""
    if not isinstance(value, (dict, list, float)):
        return value
    forms = _all_forms(schemas, root)
    if isinstance(value, float):
        wants_integer = any("integer" in types_of(form) for form in forms)
        return int(value) if wants_integer and value.is_integer() else value
    copy = value.copy()
    keys = value.keys() if isinstance(value, dict) else range(len(value))
    for key in keys:
        copy[key] = _as_declared(value[key], [_schema_at(key, form) for form in forms], root)
    return copy


def _all_forms(schemas: list[Any], root: Schema) -> list[Schema]:
    """These schemas and the ones that they combine or refer to, each once."""
    forms: dict[int, Schema] = {}
    waiting = list(schemas)
    while waiting:
        form = waiting.pop()
        if isinstance(form, dict) and id(form) not in forms:
            forms[id(form)] = form
            waiting += [*form.get("allOf", ()), *form.get("anyOf", ()), *form.get("oneOf", ())]
            if "$ref" in form:
                waiting.append(follow(form["$ref"], root))
    return list(forms.values())


def _schema_at(key: Any, schema: Schema) -> Any:
    """The schema for one property of an object, or for one item of an array."""
    if isinstance(key, str):
        return schema.get("properties", {}).get(key, schema.get("additionalProperties"))
    first = schema.get("prefixItems", ())
    return first[key] if key < len(first) else schema.get("items")
