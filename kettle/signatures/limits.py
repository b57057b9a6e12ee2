"""Reads what stands beside a type in `Annotated[...]`: descriptions, and limits in any spelling.

pydantic and annotated-types are never imported. Their objects are recognised by their names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from ..dialect import NOTES
from ..model import Schema
from ..schema import BOUNDS, IS_FOR, kind_of
from ..shapes import Shape
from .fields import described

# The attributes of other libraries' limits, and the keywords that say the same.
KEYWORDS = {
    "gt": "exclusiveMinimum",
    "ge": "minimum",
    "lt": "exclusiveMaximum",
    "le": "maximum",
    "multiple_of": "multipleOf",
    "min_length": "minLength",
    "max_length": "maxLength",
    "pattern": "pattern",
}
LIMITS = ("Gt", "Ge", "Lt", "Le", "MultipleOf", "MinLen", "MaxLen", "_PydanticGeneralMetadata")
FOR_LISTS = {"minLength": "minItems", "maxLength": "maxItems"}
ALWAYS_TRUE = ("Strict", "AllowInfNan")  # kettle never converts a type, and never takes NaN


def with_limits(shape: Shape, notes: Iterable[Any]) -> Shape:
    """The shape with every one of the notes added. Where two bounds overlap, the tighter wins."""
    schema = shape.schema
    for note in notes:
        for keyword, rule in _keywords_in(note, _kinds_of(schema)):
            schema = _with_keyword(schema, keyword, rule)
    return Shape(schema, shape.build)


def _keywords_in(note: Any, kinds: set[str | None]) -> Iterator[tuple[str, Any]]:
    """What one note says, as JSON Schema. `kinds` are the JSON types that the value may have."""
    names = [kind.__name__ for kind in type(note).__mro__]
    if isinstance(note, str):
        yield "description", note
    elif isinstance(note, dict):
        yield from sorted(note.items(), key=lambda item: item[0] != "type")  # limits need the type
    elif "FieldInfo" in names and hasattr(note, "metadata"):
        if note.alias or note.validation_alias:
            raise ValueError("a Field's alias is not supported here: rename the argument instead")
        for part in (note.description, note.json_schema_extra, *note.metadata):
            yield from _keywords_in(part, kinds)
    elif "GroupedMetadata" in names:  # such as Interval(ge=1, le=5)
        for part in note:
            yield from _keywords_in(part, kinds)
    elif names[0] in LIMITS:
        yield from _keywords_of_limit(note, kinds)
    elif names[0] == "Doc":
        yield "description", note.documentation
    elif note is not None and names[0] not in ALWAYS_TRUE:
        raise _cannot_enforce(repr(note))


def _keywords_of_limit(limit: Any, kinds: set[str | None]) -> Iterator[tuple[str, Any]]:
    for attribute in getattr(limit, "__dict__", None) or limit.__slots__:
        rule = getattr(limit, attribute)
        if rule is None or attribute == "allow_inf_nan":
            continue
        if attribute not in KEYWORDS:
            raise _cannot_enforce(f"{attribute}={rule!r}")
        keyword = KEYWORDS[attribute]
        if keyword in FOR_LISTS and "array" in kinds:  # Python has one len() for text and lists
            yield FOR_LISTS[keyword], rule
            if "string" not in kinds:
                continue
        yield keyword, float(rule) if isinstance(rule, Decimal) else rule


def _cannot_enforce(what: str) -> ValueError:
    return ValueError(
        f"kettle cannot enforce {what}. Write a limit such as {{'maximum': 50}}, use a check, or "
        "put it on a field of a pydantic model"
    )


def _with_keyword(schema: Schema, keyword: str, rule: Any) -> Schema:
    if keyword == "description":
        return described(schema, rule)
    if keyword in IS_FOR and IS_FOR[keyword] not in _kinds_of(schema):
        kind = IS_FOR[keyword]
        raise ValueError(f"{keyword} limits a value of type {kind}, and this hint is not for one")
    if IS_FOR.get(keyword) == "number":
        schema = _without_decimal_text(schema)
    if keyword not in schema or keyword in NOTES:
        return {**schema, keyword: rule}
    if keyword in BOUNDS and kind_of(rule) == "number":
        is_tighter = BOUNDS[keyword][0](rule, schema[keyword])
        return {**schema, keyword: rule} if is_tighter else schema
    return {**schema, "allOf": [*schema.get("allOf", ()), {keyword: rule}]}


def _kinds_of(schema: Schema) -> set[str | None]:
    """The JSON types that a schema names for its value."""
    types = schema.get("type", ())
    kinds: set[str | None] = {types} if isinstance(types, str) else set(types)
    kinds.update(map(kind_of, schema.get("enum", ())))
    kinds.update(*map(_kinds_of, schema.get("anyOf", ())))
    return kinds | {"number"} if "integer" in kinds else kinds


def _without_decimal_text(schema: Schema) -> Schema:
    """A Decimal may come as text, but not if it has a bound: "5000" would pass a maximum of 50."""
    if schema.get("format") == "decimal":
        return {**schema, "type": [kind for kind in schema["type"] if kind != "string"]}
    if "anyOf" in schema:
        return {**schema, "anyOf": [*map(_without_decimal_text, schema["anyOf"])]}
    return schema
