"""Which two calls are about the same thing, so that a person's no to one holds for the other."""

from __future__ import annotations

import json
import re
from hashlib import sha256
from typing import Any

from ..model import ToolCall
from .ids import spelling

NAMES_A_THING = re.compile(r"(?i:(^|_)(id|no|nr|number))$|Id$")


def matter_of(call: ToolCall) -> str:
    """The same for two calls of one tool that differ only in their amounts, or in spelling.

    After a no to refunding 149 euros for order A-2002, 50 euros for a-2002 is no new question.
    """
    args = call.args
    if isinstance(args, dict):
        args = {name: value for name, value in args.items() if not _is_amount(name, value)} or args
    return matter_with_amounts(ToolCall(call.name, args))


def matter_with_amounts(call: ToolCall) -> str:
    """The same only for two calls that differ in nothing but spelling."""
    plain = json.dumps([call.name, _plain(call.args)], sort_keys=True)
    return sha256(plain.encode()).hexdigest()[:32]


def _is_amount(name: str, value: object) -> bool:
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return is_number and not NAMES_A_THING.search(name)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return spelling(str(value))
