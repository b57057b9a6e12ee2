"""Which two calls are about the same thing, so that a person's no to one holds for the other."""

from __future__ import annotations

import json
import re
from hashlib import sha256
from typing import Any

from ..model import ToolCall
from .ids import spelling

# We go by the last word of an argument's name: order_id and orderId both end in "id".
THINGS = {"id", "ids", "no", "nr", "number", "ref", "reference", "sku", "invoice", "order"}
THINGS |= {"ticket", "supplier", "customer", "user", "payee", "recipient", "to", "path", "url"}
AMOUNTS = {"amount", "total", "sum", "price", "value", "quantity", "qty", "count"}
AMOUNTS |= {"cents", "eur", "euros", "usd", "dollars", "gbp"}
PROSE = {"reason", "why", "note", "comment", "memo", "message", "text", "body", "description"}


def matter_of(call: ToolCall) -> str:
    """The same for two calls of one tool that name the same thing, whatever else they say.

    After a no to refunding 149 euros for order A-2002, 50 euros for a-2002 is no new question.
    """
    args = call.args
    if isinstance(args, dict):
        given = {name: value for name, value in args.items() if value is not None}
        things = {name: value for name, value in given.items() if _last_word(name) in THINGS}
        others = {name: value for name, value in given.items() if not _is_detail(name, value)}
        args = things or others or given
    return matter_with_details(ToolCall(call.name, args))


def matter_with_details(call: ToolCall) -> str:
    """The same only for two calls that differ in nothing but spelling."""
    plain = json.dumps([call.name, _plain(call.args)], sort_keys=True)
    return sha256(plain.encode()).hexdigest()[:32]


def _is_detail(name: str, value: object) -> bool:
    return isinstance(value, (bool, float)) or _last_word(name) in AMOUNTS | PROSE


def _last_word(name: str) -> str:
    words: list[str] = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)
    return words[-1].lower() if words else ""


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return spelling(str(value))
