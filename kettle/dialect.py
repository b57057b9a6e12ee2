"""Which schemas kettle accepts. One that the validator could not enforce in full is refused."""

from __future__ import annotations

import re
from typing import Any

from .jsontext import MAX_DEPTH, brief
from .schema import BOUNDS, COMBINERS, IS_FOR, follow, kind_of, regex

MAX_PARTS = 10_000
TYPES = ("null", "boolean", "integer", "number", "string", "array", "object")
# These describe a value and demand nothing of it.
NOTES = {"title", "description", "default", "examples", "deprecated", "format", "discriminator"}
NOTES |= {"readOnly", "writeOnly", "$schema", "$comment"}

HOLD_A_SCHEMA = ("items", "additionalProperties", "not")
HOLD_A_LIST = ("prefixItems", "allOf", "anyOf", "oneOf")
HOLD_BY_NAME = ("properties", "$defs", "definitions")


def check_schema(schema: Any) -> None:
    """Raise ValueError for anything that `violation` would not enforce, or not finish."""
    inspection = _Inspection(schema)
    inspection.visit(schema, depth=0)
    if inspection.targets:
        inspection.check_references()


class _Inspection:
    def __init__(self, root: Any) -> None:
        self.root = root
        self.parts: list[Any] = []
        self.targets: dict[str, Any] = {}  # what each $ref leads to
        self.sizes: dict[int, tuple[int, int]] = {}

    def visit(self, schema: Any, depth: int) -> None:
        """Check every keyword of a schema, and of the schemas inside it."""
        if isinstance(schema, bool):
            return
        if not isinstance(schema, dict):
            raise ValueError(f"a schema must be an object, true or false, not {brief(schema)}")
        self.parts.append(schema)
        _check_size(depth, len(self.parts))
        for keyword, rule in schema.items():
            if keyword in NOTES:
                continue
            if not _is_usable(keyword, rule):
                raise ValueError(f"{brief(rule)} is not a valid value for {keyword}")
            if keyword == "$ref" and rule not in self.targets:
                self.targets[rule] = self._target(rule)
            for inner in _schemas_in(keyword, rule):
                self.visit(inner, depth + 1)

    def _target(self, reference: str) -> Any:
        try:
            return follow(reference, self.root)
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"the $ref {brief(reference)} leads nowhere") from None

    def check_references(self) -> None:
        """Each $ref must lead to a schema that was visited, and following them must end soon."""
        visited = set(map(id, self.parts))
        for reference, target in self.targets.items():
            if not isinstance(target, bool) and id(target) not in visited:
                raise ValueError(f"the $ref {brief(reference)} does not lead to a schema")
        for part in self.parts:
            self._measure(part, path=())

    def _measure(self, schema: Any, path: tuple[int, ...]) -> tuple[int, int]:
        """The depth and the number of the schemas that this one holds a single value to."""
        if isinstance(schema, bool):
            return 0, 1
        if id(schema) in path:
            raise ValueError("a $ref leads back to itself, so checking a value would never end")
        if id(schema) not in self.sizes:
            _check_size(depth=len(path), parts=0)
            path += (id(schema),)
            inner = [self._measure(other, path) for other in self._for_the_same_value(schema)]
            depth = max((depth + 1 for depth, _ in inner), default=0)
            parts = 1 + sum(parts for _, parts in inner)
            _check_size(depth, parts)
            self.sizes[id(schema)] = (depth, parts)
        return self.sizes[id(schema)]

    def _for_the_same_value(self, schema: dict[str, Any]) -> list[Any]:
        inner = [self.targets[schema["$ref"]]] if "$ref" in schema else []
        for keyword in COMBINERS:
            if keyword in schema:
                inner += _schemas_in(keyword, schema[keyword])
        return inner


def _check_size(depth: int, parts: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"a schema may be nested at most {MAX_DEPTH} deep")
    if parts > MAX_PARTS:
        raise ValueError(f"a schema may have at most {MAX_PARTS:,} parts, with each $ref followed")


def _schemas_in(keyword: str, rule: Any) -> list[Any]:
    if keyword in HOLD_BY_NAME:
        return list(rule.values())
    if keyword in HOLD_A_LIST:
        return list(rule)
    return [rule] if keyword in HOLD_A_SCHEMA else []


def _is_usable(keyword: str, rule: Any) -> bool:
    """Whether a keyword has a value of the right form. An unknown keyword raises ValueError."""
    if keyword == "type":
        return all(name in TYPES for name in (rule if isinstance(rule, list) else [rule]))
    if keyword in HOLD_BY_NAME:
        return isinstance(rule, dict)
    if keyword in HOLD_A_LIST:
        return isinstance(rule, list) and bool(rule)
    if keyword in HOLD_A_SCHEMA or keyword == "const":
        return True
    if keyword in BOUNDS:
        return kind_of(rule) == "number"
    if keyword == "multipleOf":
        return kind_of(rule) == "number" and rule > 0
    if keyword == "required":
        return isinstance(rule, list) and all(isinstance(name, str) for name in rule)
    if keyword == "enum":
        return isinstance(rule, list)
    if keyword == "uniqueItems":
        return isinstance(rule, bool)
    if keyword == "$ref":  # only within the same schema: kettle fetches nothing
        return isinstance(rule, str) and (rule == "#" or rule.startswith("#/"))
    if keyword == "pattern":
        return _is_pattern(rule)
    supported = ", ".join(["type", "enum", "const", *IS_FOR, *COMBINERS, "$defs"])
    raise ValueError(f"the schema keyword {brief(keyword)} is not supported; use {supported}")


def _is_pattern(rule: Any) -> bool:
    try:
        return isinstance(rule, str) and bool(regex(rule))
    except (re.error, OverflowError):
        return False
