"""A shape says which JSON a type accepts, and how that JSON becomes the Python value."""

from __future__ import annotations

from inspect import Parameter
from typing import Any, Callable, NamedTuple

from ..dialect import check_schema
from ..errors import ToolError, report_bug
from ..schema import follow, violation

Schema = dict[str, Any]
REQUIRED: Any = Parameter.empty  # as a field's default: it has none


class Shape(NamedTuple):
    """`build` is given JSON that fits `schema`. It returns a new value, or raises ValueError."""

    schema: Schema
    build: Callable[[Any], Any]

    def read(self, value: Any, name: str) -> Any:
        """Validate `value` and build it. The message of a ValueError is meant for the model."""
        if problem := violation(value, self.schema, name):
            raise ValueError(problem)
        try:
            return self.build(value)
        except (ValueError, ToolError) as error:
            raise ValueError(f"{name} cannot be used: {str(error).rstrip('.')}") from None
        except RecursionError:
            raise ValueError(f"{name} must not be nested so deeply") from None
        except Exception:  # a class's own code ran, and its message may hold paths or secrets
            report_bug(f"a class that the {name} became")
            raise ValueError(f"{name} cannot be used, because of an internal error") from None


class Field(NamedTuple):
    """One parameter of a function, or one field of a class."""

    name: str
    hint: Any
    default: Any = REQUIRED
    note: str = ""


def described(schema: Schema, note: str) -> Schema:
    """The schema with `note` added to whatever description it has."""
    texts = dict.fromkeys(text for text in (schema.get("description"), note) if text)
    return {**schema, "description": " ".join(texts)} if texts else schema


def shape_of_schema(schema: Schema) -> Shape:
    """The shape for a schema that was written by hand. Its values stay plain JSON."""
    check_schema(schema)
    return Shape(schema, lambda value: _as_declared(value, [schema], schema))


def _as_declared(value: Any, schemas: list[Any], root: Schema) -> Any:
    """A copy in which 2.0 is 2 wherever one of the `schemas` wants an integer."""
    if not isinstance(value, (dict, list, float)):
        return value
    forms = _all_forms(schemas, root)
    if isinstance(value, float):
        wants_integer = any("integer" in form.get("type", ()) for form in forms)
        return int(value) if wants_integer and value.is_integer() else value
    copy = value.copy()
    for key in value if isinstance(value, dict) else range(len(value)):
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
