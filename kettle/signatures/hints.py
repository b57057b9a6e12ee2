"""Turns type hints into shapes. limits.py and classes.py are loaded only if a hint needs them."""

from __future__ import annotations

import types
from collections import abc
from enum import Enum
from functools import partial
from inspect import cleandoc
from typing import Annotated, Any, Callable, ForwardRef, Literal, Union, get_args, get_origin

from ..dialect import NOTES, check_schema
from ..jsontext import copy_json
from ..model import Schema
from ..schema import IS_FOR, identity, is_json, types_of, violation
from ..shapes import Shape
from .fields import REQUIRED, Field, described
from .spelling import Either, evaluate_text

SIMPLE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
UNIONS = (Union, getattr(types, "UnionType", Union), Either)
# Each kind of collection, and what a tool that asks for it is given.
LISTS: dict[Any, Callable[[Any], Any]] = {list: list, set: set, frozenset: frozenset, abc.Set: set}
LISTS.update(dict.fromkeys((abc.Sequence, abc.Collection, abc.Iterable), list))
DICTS = (dict, abc.Mapping, abc.MutableMapping)


def shape_of(hint: Any) -> Shape:
    """The shape of one type. A type that has no JSON form raises ValueError."""
    reader = HintReader({})
    return reader.with_definitions(reader.read(hint))


def declares_a_limit(field: Field, names: dict[str, Any]) -> bool:
    """Whether a parameter has a limit anywhere in its hint, its default or its classes."""
    if field.hint is REQUIRED and not _is_a_declaration(field.default):  # it has no hint
        return False
    reader = HintReader(names)  # a new one, because a reader that fails is left halfway
    try:
        reader.object_of([field])
    except (ValueError, RecursionError):  # a hint need not be readable, if it limits nothing
        return reader.has_seen_a_limit or "Annotated[" in str(field.hint)
    return reader.has_seen_a_limit


class HintReader:
    """Reads the hints of one function or type. `names` are the names that those hints may use."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.definitions: dict[str, Schema] = {}  # what the schemas refer to by $ref
        self.classes: dict[type, Any] = {}  # those that are being read, for classes.py
        self.has_seen_a_limit = False

    def with_definitions(self, shape: Shape) -> Shape:
        """The outermost shape, which also carries the definitions."""
        schema = {**shape.schema, "$defs": self.definitions} if self.definitions else shape.schema
        check_schema(schema)
        return Shape(schema, shape.build)

    def object_of(self, fields: list[Field]) -> Shape:
        """A JSON object with exactly these fields. It is built into a dict."""
        properties: dict[str, Schema] = {}
        builders: dict[str, Callable[[Any], Any]] = {}
        defaults: dict[str, Callable[[], Any]] = {}
        required = []
        outer_names = self.names
        for name, hint, default, note, names in fields:
            self.names = names or outer_names
            hint = self.evaluate(hint)
            if _is_a_declaration(default):  # as in `n: int = Field(le=50)`
                hint, default = Annotated[hint, default], REQUIRED
            shape = self.read(hint)
            properties[name], builders[name] = described(shape.schema, note), shape.build
            if default is REQUIRED and (make_default := _declared_default(hint)):
                defaults[name] = make_default
            elif default is REQUIRED:
                required.append(name)
        self.names = outer_names

        def build(given: dict[str, Any]) -> dict[str, Any]:
            values = {}
            for name, value in given.items():
                values[name] = builders.get(name, copy_json)(value)
            for name, make_default in defaults.items():
                if name not in given:
                    values[name] = make_default()
            return values

        schema = {"type": "object", "properties": properties, "required": required}
        return Shape({**schema, "additionalProperties": False}, build)

    def read(self, hint: Any) -> Shape:
        """The shape of one hint."""
        hint = self.evaluate(hint)
        kind, inner = get_origin(hint) or hint, get_args(hint)
        if kind is Any or kind is object:
            return Shape({}, copy_json)
        if kind is Annotated:
            from .limits import is_description, with_limits

            self.has_seen_a_limit |= not all(map(is_description, inner[1:]))
            return with_limits(self.read(inner[0]), inner[1:])
        if kind is Literal:
            return _one_of(inner)
        if kind in UNIONS:
            return self._union([self.read(member) for member in inner])
        if not isinstance(kind, type):
            raise ValueError(f"the type hint {hint} has no JSON form")
        if kind in SIMPLE:
            # JSON counts 2.0 as an integer, and a tool that asks for an int must get 2.
            return Shape({"type": SIMPLE[kind]}, int if kind is int else copy_json)
        if kind in LISTS:
            return self._list(inner[0] if inner else Any, LISTS[kind])
        if kind is tuple:
            return self._tuple(inner)
        if kind in DICTS:
            return self._dict(*(inner or (str, Any)))
        if issubclass(kind, Enum):
            return _enum(kind)
        from .classes import shape_of_class

        return shape_of_class(hint, self)

    def _list(self, item_hint: Any, make: Callable[[Any], Any]) -> Shape:
        item = self.read(item_hint)
        schema: Schema = (
            {"type": "array", "items": item.schema} if item.schema else {"type": "array"}
        )
        if make in (set, frozenset):
            schema["uniqueItems"] = True
        return Shape(schema, lambda items: make(map(item.build, items)))

    def _tuple(self, hints: tuple[Any, ...]) -> Shape:
        if not hints or hints[-1] is ...:
            return self._list(hints[0] if hints else Any, tuple)
        items = [self.read(hint) for hint in hints]
        schema = {"type": "array", "prefixItems": [item.schema for item in items]}
        return Shape(
            {**schema, "minItems": len(items), "maxItems": len(items)},
            lambda values: tuple(item.build(value) for item, value in zip(items, values)),
        )

    def _dict(self, key_hint: Any, value_hint: Any) -> Shape:
        key, value = self.read(key_hint), self.read(value_hint)
        choices = key.schema.get("enum", ())
        is_text = "type" not in key.schema or "string" in types_of(key.schema)
        if not is_text or not all(isinstance(choice, str) for choice in choices):
            raise ValueError(f"the keys of a JSON object are text, so they cannot be {key_hint}")
        schema: Schema = {"type": "object"}
        if choices:
            schema.update(
                properties=dict.fromkeys(choices, value.schema), additionalProperties=False
            )
        elif value.schema:
            schema["additionalProperties"] = value.schema
        return Shape(
            schema, lambda given: {key.read(k, "a key"): value.build(v) for k, v in given.items()}
        )

    def _union(self, members: list[Shape]) -> Shape:
        """A value becomes the first member that it fits."""

        def build(value: Any) -> Any:
            for member in members[:-1]:
                if not violation(value, {**member.schema, "$defs": self.definitions}, "value"):
                    return member.build(value)
            return members[-1].build(value)

        return Shape(_any_of([member.schema for member in members]), build)

    def evaluate(self, hint: Any, names: dict[str, Any] | None = None) -> Any:
        """The type that a hint stands for, whether it is a name for one or is still text."""
        if isinstance(hint, ForwardRef):
            return self.evaluate(hint.__forward_arg__, names)
        if isinstance(hint, str):  # as every hint is under `from __future__ import annotations`
            return self.evaluate(evaluate_text(hint, names or self.names), names)
        if type(hint).__name__ == "TypeAliasType":
            return self.evaluate(hint.__value__)
        if hasattr(hint, "__supertype__"):  # a NewType
            return self.evaluate(hint.__supertype__)
        return type(None) if hint is None else hint


def _one_of(choices: tuple[Any, ...]) -> Shape:
    """A Literal or an Enum. The tool is given the choice itself, such as the Enum's member."""
    values = [choice.value if isinstance(choice, Enum) else choice for choice in choices]
    if not is_json(values):
        raise ValueError(f"the choices {values} have no JSON form")
    by_value = dict(zip(map(identity, values), choices))
    return Shape({"enum": values}, lambda value: by_value[identity(value)])


def _enum(kind: type[Enum]) -> Shape:
    members = _one_of(tuple(kind))
    docstring = cleandoc(vars(kind).get("__doc__") or "")
    if docstring == "An enumeration.":  # what Python 3.9 makes up when there is none
        return members
    return Shape(described(members.schema, docstring), members.build)


def _any_of(schemas: list[Schema]) -> Schema:
    """One schema for several. Models read a list of types or of choices more easily than anyOf."""
    others = [schema for schema in schemas if schema != {"type": "null"}]
    nulls = len(schemas) - len(others)
    if all(schema.keys() == {"enum"} for schema in others):  # such as Literal["a"] | Size | None
        choices = [choice for schema in others for choice in schema["enum"]]
        return {"enum": choices + [None] * nulls}
    types = list(dict.fromkeys(name for schema in schemas for name in types_of(schema)))
    if all(schema.keys() == {"type"} for schema in schemas):  # such as int | str
        return {"type": types}
    # Such as list[int] | None. A keyword that is only for another type says nothing about null.
    keywords_for_any_type = others[0].keys() - NOTES - IS_FOR.keys()
    if len(others) == 1 and keywords_for_any_type == {"type"}:
        return {**others[0], "type": types}
    return {"anyOf": schemas}


def _is_a_declaration(default: Any) -> bool:
    """Whether what stands as a default is really pydantic's Field, or a limit such as Le(50)."""
    return any(
        kind.__name__ == "FieldInfo" or kind.__module__ == "annotated_types"
        for kind in type(default).__mro__
    )


def _declared_default(hint: Any) -> Callable[[], Any] | None:
    """What makes the default value, if a pydantic Field in the hint gives one."""
    if get_origin(hint) is not Annotated:
        return None
    for item in reversed(get_args(hint)[1:]):
        if hasattr(item, "is_required") and not item.is_required():
            return partial(item.get_default, call_default_factory=True)
    return None
