"""Reads what stands beside a type in `Annotated[...]`: descriptions, and limits in any spelling.

pydantic and annotated-types are never imported. Their objects are recognised by their names.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from ..dialect import NOTES
from ..model import Schema
from ..schema import BOUNDS, IS_FOR, kind_of, types_of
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
# These hold anyway, because kettle never takes "5" for a number, and never takes NaN.
NEED_NO_CHECK = ("Strict", "AllowInfNan")


def with_limits(shape: Shape, items: Iterable[Any]) -> Shape:
    """The shape with every one of the items added. Where two bounds overlap, the tighter wins."""
    schema = shape.schema
    for item in items:
        for keyword, rule in _keywords_in(item, _kinds_of(schema)):
            schema = _with_keyword(schema, keyword, rule)
    if not any(IS_FOR.get(keyword) == "number" for keyword in schema):
        return Shape(schema, shape.build)

    def build(value: Any) -> Any:
        built = shape.build(value)
        if isinstance(value, str) and isinstance(built, Decimal):  # as `Decimal | str` would allow
            raise ValueError(f"send {value} as a number, not as text")
        return built

    return Shape(schema, build)


def is_description(item: Any) -> bool:
    """Whether an item only describes a value, and demands nothing of it."""
    if isinstance(item, dict):
        return item.keys() <= NOTES
    return isinstance(item, str) or type(item).__name__ == "Doc"


def _keywords_in(item: Any, kinds: set[str | None]) -> Iterator[tuple[str, Any]]:
    """What one item says, as JSON Schema. `kinds` are the JSON types that the value may have."""
    names = [cls.__name__ for cls in type(item).__mro__]
    if isinstance(item, str):
        yield "description", item
    elif isinstance(item, dict):
        if "type" in item:  # it goes first, because a limit must suit the type
            yield "type", item["type"]
        yield from ((keyword, rule) for keyword, rule in item.items() if keyword != "type")
    elif "FieldInfo" in names and hasattr(item, "metadata"):
        if item.alias or item.validation_alias:
            raise ValueError("a Field's alias is not supported here: rename the argument instead")
        for part in (item.description, item.json_schema_extra, *item.metadata):
            yield from _keywords_in(part, kinds)
    elif "GroupedMetadata" in names:  # such as Interval(ge=1, le=5)
        for part in item:
            yield from _keywords_in(part, kinds)
    elif names[0] in LIMITS:
        yield from _keywords_of_limit(item, kinds)
    elif names[0] == "Doc":
        yield "description", item.documentation
    elif item is not None and names[0] not in NEED_NO_CHECK:
        raise _cannot_enforce(repr(item))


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
        lies_within, _ = BOUNDS[keyword]
        is_tighter = lies_within(rule, schema[keyword])
        return {**schema, keyword: rule} if is_tighter else schema
    return {**schema, "allOf": [*schema.get("allOf", ()), {keyword: rule}]}


def _kinds_of(schema: Schema) -> set[str | None]:
    """The JSON types that a schema names for its value."""
    kinds: set[str | None] = set(types_of(schema))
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
