"""Turns Python objects into plain JSON values, whole. It is loaded only if a tool returns one."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any
from uuid import UUID

from .calling import all_items
from .jsontext import to_json

AS_TEXT = (Decimal, UUID, PathLike, timedelta)


def json_form(value: Any) -> Any:
    """A copy of `value` in dicts, lists, text and numbers. TypeError if it has no such form."""
    if isinstance(value, Enum):
        return json_form(value.value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):  # how pandas marks an empty cell
        return None
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, AS_TEXT):
        return str(value)
    if isinstance(value, Mapping):
        return _object([(key, value[key]) for key in value])
    if isinstance(value, Set):
        return sorted(map(json_form, value), key=_in_order)  # the same set gives the same text
    if isinstance(value, (list, tuple)):
        return [*map(json_form, value)]
    if isinstance(value, (type, bytes, bytearray)):
        raise _no_form(value)
    return json_form(_unpacked(value))


def _unpacked(value: Any) -> Any:
    """The content of an object. Other libraries' objects are recognised by what they can do."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # a pydantic model
        return value.model_dump(mode="json", by_alias=True)
    if hasattr(value, "iloc"):
        return _from_pandas(value)
    if type(value).__module__.startswith("pandas") and not isinstance(value, Collection):
        return str(value)  # such as a Period or an Interval
    if hasattr(value, "to_dicts"):  # a polars DataFrame
        return value.to_dicts()
    if hasattr(value, "tolist"):
        return _from_numpy(value)
    if hasattr(value, "_asdict"):  # a row from SQLAlchemy
        return value._asdict()
    if isinstance(value, Collection) and hasattr(value, "items"):  # such as HTTP headers
        return _object(list(value.items()))
    if isinstance(value, Collection) and hasattr(value, "keys"):  # a sqlite3.Row
        return _object(list(zip(value.keys(), value)))
    if isinstance(value, (Collection, Iterator)):
        return all_items(value)
    raise _no_form(value)


def _from_pandas(table: Any) -> Any:
    """A DataFrame as a list of rows, or a Series as an object. An empty cell is null."""
    table = table.astype(object).where(table.notna(), None)
    if table.ndim == 1:
        return _object(list(table.items()))
    # The index is data too, unless it only numbers the rows or repeats a column.
    only_numbers = not any(table.index.names) and list(table.index) == list(range(len(table)))
    if not only_numbers and not set(table.index.names) <= set(table.columns):
        table = table.reset_index()
    return [_object(list(zip(table.columns, row))) for row in table.itertuples(index=False)]


def _from_numpy(array: Any) -> Any:
    """An array or a single value. `tolist` alone would lose field names, and make dates numbers."""
    kind = getattr(array, "dtype", None)
    if getattr(kind, "names", None):
        return {name: array[name] for name in array.dtype.names}
    is_time = getattr(kind, "kind", "") in ("M", "m")
    return array.astype(str).tolist() if is_time else array.tolist()


def _object(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, item in pairs:
        key = json_form(key)
        name = key if isinstance(key, str) else to_json(key, ascii_only=False)
        if name in found:
            raise TypeError(f"Two values are both named {name}, so one of them would be lost.")
        found[name] = json_form(item)
    return found


def _in_order(item: Any) -> tuple[float, str]:
    return (item, "") if isinstance(item, (int, float)) else (0, to_json(item))


def _no_form(value: object) -> TypeError:
    kind = type(value).__name__
    return TypeError(f"The type {kind} has no JSON form. Return text, a dict or a dataclass.")
