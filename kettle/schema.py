"""The argument validator: a subset of JSON Schema that refuses whatever it cannot enforce."""

from __future__ import annotations

import math
import operator
import re
from functools import lru_cache
from typing import Any, Callable

from .jsontext import MAX_DEPTH, brief

TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$schema", "$comment"}
ANNOTATIONS |= {"readOnly", "writeOnly"}

# keyword: (the comparison that must hold, how a message says it)
BOUNDS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "minimum": (operator.ge, "be at least {}"),
    "maximum": (operator.le, "be at most {}"),
    "exclusiveMinimum": (operator.gt, "be more than {}"),
    "exclusiveMaximum": (operator.lt, "be less than {}"),
    "minLength": (operator.ge, "have at least {} characters"),
    "maxLength": (operator.le, "have at most {} characters"),
    "minItems": (operator.ge, "have at least {} items"),
    "maxItems": (operator.le, "have at most {} items"),
}
IS_FOR = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), "number"),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), "string"),
    **dict.fromkeys(("minItems", "maxItems", "items"), "array"),
    **dict.fromkeys(("properties", "required", "additionalProperties"), "object"),
}
KINDS = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string"}
KINDS.update({list: "array", dict: "object"})


def kind_of(value: object) -> str | None:
    """A value's JSON type. `True` is not a number, and neither is NaN."""
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return KINDS.get(type(value))


def violation(value: Any, schema: Any, name: str, strict: bool = False) -> str | None:
    """The first way in which `value` breaks `schema`, or None.

    JSON Schema lets "500" pass a maximum of 50, because the bound is only for numbers.
    A policy must not, so with `strict` another type or a missing property does not pass.
    """
    if isinstance(schema, bool):
        return None if schema else f"{name} is not accepted"
    kind = kind_of(value)
    for keyword, rule in schema.items():
        wanted = IS_FOR.get(keyword, kind)
        if wanted == kind:
            need = _unmet(value, kind, keyword, rule)
        else:
            need = f"be of type {wanted}" if strict or kind is None else None
        if need:
            return f"{name} must {need}, not {brief(value)}"
    if kind == "object":
        return _object_violation(value, schema, name, strict)
    if kind == "array" and "items" in schema:
        for index, item in enumerate(value):
            if found := violation(item, schema["items"], f"{name}[{index}]", strict):
                return found
    return None


def _unmet(value: Any, kind: str | None, keyword: str, rule: Any) -> str | None:
    if keyword == "type":
        types = [rule] if isinstance(rule, str) else rule
        if kind in types or (kind == "number" and "integer" in types and value == int(value)):
            return None
        return f"be of type {' or '.join(types)}"
    if keyword in BOUNDS:
        holds, words = BOUNDS[keyword]
        return (
            None if holds(value if kind == "number" else len(value), rule) else words.format(rule)
        )
    if keyword == "pattern" and not _regex(rule).search(value):
        return f"match {rule}"
    if keyword == "const" and not _same(value, rule):
        return f"be {brief(rule)}"
    if keyword == "enum" and not any(_same(value, choice) for choice in rule):
        return f"be one of {', '.join(map(brief, rule))}"
    return None


def _object_violation(value: dict[str, Any], schema: Any, name: str, strict: bool) -> str | None:
    properties = schema.get("properties", {})
    required = schema.get("required", ())
    for key in (*required, *properties) if strict else required:
        if key not in value:
            return f"{name} must include {key}"
    others = schema.get("additionalProperties", True)
    for key, item in value.items():
        if others is False and key not in properties:
            return f"{name} must not include {brief(key)}"
        if found := violation(item, properties.get(key, others), f"{name}.{key}", strict):
            return found
    return None


def _same(left: Any, right: Any) -> bool:
    """Equality as JSON sees it. In Python, True == 1."""
    if kind_of(left) != kind_of(right):
        return False
    if isinstance(left, list):
        return len(left) == len(right) and all(map(_same, left, right))
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    return bool(left == right)


@lru_cache(maxsize=512)
def _regex(pattern: str) -> re.Pattern[str]:
    # Python's $ also matches before a final newline, which would let "A-1\n" pass as an id.
    escape_class_or_end = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\$"
    return re.compile(
        re.sub(escape_class_or_end, lambda m: r"\Z" if m[0] == "$" else m[0], pattern)
    )


def check_schema(schema: Any, depth: int = 0) -> None:
    """Raise ValueError for anything that `violation` would not enforce."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        raise ValueError(f"a schema must be an object, true or false, not {brief(schema)}")
    if depth > MAX_DEPTH:
        raise ValueError(f"a schema may be nested at most {MAX_DEPTH} deep")
    for keyword, rule in schema.items():
        if keyword in ("items", "additionalProperties"):
            check_schema(rule, depth + 1)
        elif keyword == "properties" and isinstance(rule, dict):
            for inner in rule.values():
                check_schema(inner, depth + 1)
        elif keyword not in ANNOTATIONS and not _is_usable(keyword, rule):
            raise ValueError(f"{brief(rule)} is not a valid value for {keyword}")


def _is_usable(keyword: str, rule: Any) -> bool:
    if keyword == "type":
        return all(name in TYPES for name in (rule if isinstance(rule, list) else [rule]))
    if keyword in BOUNDS:
        return kind_of(rule) == "number"
    if keyword == "required":
        return isinstance(rule, list) and all(isinstance(name, str) for name in rule)
    if keyword == "pattern":
        try:
            return isinstance(rule, str) and bool(_regex(rule))
        except (re.error, OverflowError):
            return False
    if keyword in ("const", "enum", "properties"):
        return keyword == "const" or (keyword == "enum" and isinstance(rule, list))
    supported = ", ".join(["type", "enum", "const", *IS_FOR])
    raise ValueError(f"the schema keyword {brief(keyword)} is not supported; use {supported}")
