"""What a model is told of a tool's result."""

from __future__ import annotations

from json import JSONEncoder

from .jsontext import json_encoder, to_json
from .masking import masked

MAX_RESULT_CHARS = 50_000
# This encoder raises TypeError for anything but plain JSON.
_PLAIN_ONLY = json_encoder(ascii_only=False, for_others=JSONEncoder().default)


def as_text(value: object) -> str:
    """Text as it is, and any other value as its whole JSON. It raises if there is no JSON form."""
    if isinstance(value, str):
        return value
    try:
        return "".join(_PLAIN_ONLY(value, 0))
    except (TypeError, ValueError):
        from .values import json_form  # slow to import, and most results are plain

    return to_json(json_form(value), ascii_only=False)


def sendable(text: str) -> str:
    """Text that the API accepts: of bounded length, valid as UTF-8, and not just blanks.

    A key that is in use is masked, because a model may repeat whatever it is shown.
    """
    text = masked(text)
    if len(text) > MAX_RESULT_CHARS:
        text = f"{text[:MAX_RESULT_CHARS]}\n[cut: {len(text) - MAX_RESULT_CHARS:,} more characters]"
    return "" if text.isspace() else text.encode("utf-8", "replace").decode()


def was_cut(text: str) -> bool:
    """Whether `sendable` has cut this text."""
    return len(text) > MAX_RESULT_CHARS
