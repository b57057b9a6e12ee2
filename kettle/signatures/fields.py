"""What hints.py and classes.py both speak of: a field, and the note that describes it."""

from __future__ import annotations

from inspect import Parameter
from typing import Any, NamedTuple

from ..model import Schema

REQUIRED: Any = Parameter.empty  # as a field's default: it has none


class Field(NamedTuple):
    """One parameter of a function, or one field of a class."""

    name: str
    hint: Any
    default: Any = REQUIRED
    note: str = ""
    names: dict[str, Any] | None = None  # those of the file that wrote the hint, if it is another


def described(schema: Schema, note: str) -> Schema:
    """The schema with `note` added to whatever description it has."""
    texts = dict.fromkeys(text for text in (schema.get("description"), note) if text)
    return {**schema, "description": " ".join(texts)} if texts else schema
