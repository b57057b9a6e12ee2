"""JSON in and out: writing never fails on a value, and reading is strict."""

from __future__ import annotations

import json
import math
from json import encoder
from pathlib import Path
from typing import Any, Callable

from .errors import InputError
from .files import read_limited

MAX_DEPTH = 50
MAX_FILE_BYTES = 10_000_000
Encoder = Callable[[Any, int], list[str]]  # from a value and its indent to the pieces of its text


def json_encoder(ascii_only: bool, for_others: Callable[[Any], Any]) -> Encoder:
    """The encoder inside `json.dumps`. It asks `for_others` about a type that JSON lacks.

    json.dumps sets up a new encoder for every value, which takes as long as the encoding itself,
    and a run encodes a dozen values. So we set ours up just once.
    """
    made: Encoder = encoder.c_make_encoder(  # type: ignore[attr-defined]
        markers=None,  # a value that contains itself ends in a RecursionError
        default=for_others,
        encoder=encoder.encode_basestring_ascii if ascii_only else encoder.encode_basestring,
        indent=None,
        key_separator=": ",
        item_separator=", ",
        sort_keys=False,
        skipkeys=False,
        allow_nan=False,
    )
    return made


_ASCII = json_encoder(ascii_only=True, for_others=str)
_UNICODE = json_encoder(ascii_only=False, for_others=str)


def to_json(value: object, ascii_only: bool = True) -> str:
    """One line of valid JSON. What JSON cannot hold, such as NaN, becomes a string."""
    encode = _ASCII if ascii_only else _UNICODE
    try:
        return "".join(encode(value, 0))
    except (ValueError, TypeError, RecursionError):
        return "".join(encode(_plain(value, ()), 0))


def _plain(value: object, parents: tuple[int, ...]) -> object:
    if id(value) in parents or len(parents) > MAX_DEPTH:
        return "[nested too deeply]"
    parents += (id(value),)
    if isinstance(value, dict):
        return {str(_plain(key, parents)): _plain(item, parents) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item, parents) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, int) and value.bit_length() > 10_000:
        return hex(value)  # Python refuses to write such a number in decimal
    return value


def copy_json(value: Any) -> Any:
    """A copy of nested dicts and lists, which its holder may change without changing a record."""
    if isinstance(value, dict):
        return {key: copy_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [copy_json(item) for item in value]
    return value


def brief(value: object) -> str:
    """A value as it should appear inside an error message."""
    text = to_json(value)
    return text if len(text) <= 80 else text[:77] + "..."


def read_json(path: Path) -> Any:
    """The content of a JSON file that a person wrote, or an error that says where it is wrong."""
    data = read_limited(path, MAX_FILE_BYTES)
    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: not valid JSON: {error.msg}") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key: plain json would keep the last one and hide the first."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"duplicate key {brief(key)}")
        found[key] = value
    return found
