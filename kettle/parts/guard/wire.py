"""MCP's messages as they travel on stdio: JSON-RPC 2.0, one message on each line."""

from __future__ import annotations

import json
from typing import Any

from ...jsontext import MAX_DEPTH, to_json
from ...masking import SECRETS, masked_json
from ...schema import kind_of

Message = dict[str, Any]
KEYS = {"jsonrpc", "id", "method", "params", "result", "error"}
PARSE_ERROR, INVALID_REQUEST, REFUSED = -32700, -32600, -32001
# From the revision 2026-07-28 on there is no handshake, and each request has this in its `_meta`.
REVISION = "io.modelcontextprotocol/protocolVersion"


def read_line(line: bytes) -> list[Any]:
    """What a line holds, or ValueError. One revision allowed several messages in a list."""
    try:
        value = json.loads(line.decode("utf-8")) if line.strip() else []
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value if isinstance(value, list) else [value]


def envelope_of(ends: bytes) -> Any:
    """The message of a line whose middle was left out, with `{}` as its params, result or error.

    That is a message's only inner object, so the id stands before its first brace or after its
    last one. None comes back if the line does not look like that.
    """
    try:
        first = ends.index(b"{", ends.index(b"{") + 1)
        last = ends.rindex(b"}", 0, ends.rindex(b"}"))
        return read_line(ends[:first] + b"{}" + ends[last + 1 :])[0]
    except (ValueError, IndexError):
        return None


def as_line(message: Message, mask: bool = False) -> bytes:
    """We never pass on the bytes that came in. Another program might read them differently."""
    text = to_json(message)
    return f"{masked_json(text) if mask and SECRETS else text}\n".encode("ascii")


def flaw_of(message: Any) -> str | None:
    """Why this is neither a request, a notification nor a response. None if it is one."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0" or message.keys() - KEYS:
        return "it is not a JSON-RPC 2.0 message"
    if len(message.keys() & {"method", "result", "error"}) != 1:
        return "it needs exactly one of method, result and error"
    if ("id" in message or "method" not in message) and not is_id(message.get("id")):
        return "its id is neither text nor a whole number"
    if "method" not in message:
        answer = message.get("result", message.get("error"))
        return None if isinstance(answer, dict) else "its result or error is not an object"
    return flaw_of_request(message)


def flaw_of_request(request: Any) -> str | None:
    """What is wrong with the `method` or `params`. A request inside a result has only these."""
    if not isinstance(request, dict) or not isinstance(request.get("method"), str):
        return "its method is not text"
    if not isinstance(request.get("params") or {}, dict):
        return "its params are not an object"
    if not _is_plain(request.get("params"), MAX_DEPTH):
        return f"it holds NaN or infinity, or is nested more than {MAX_DEPTH} deep"
    return None


def is_id(value: Any) -> bool:
    """Whether a value may be the id of a request."""
    return type(value) in (str, int)


def is_meant_as_request(message: Any) -> bool:
    """Whether its sender waits for a response, whatever flaws the message has."""
    return isinstance(message, dict) and "method" in message and is_id(message.get("id"))


def is_meant_as_response(message: Any) -> bool:
    """Whether it answers a request, whatever its flaws. A server's stray print has no `jsonrpc`."""
    is_json_rpc = isinstance(message, dict) and "jsonrpc" in message
    return is_json_rpc and "method" not in message and is_id(message.get("id"))


def _is_plain(value: Any, depth_left: int) -> bool:
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return depth_left > 0 and all(_is_plain(item, depth_left - 1) for item in items)
    return kind_of(value) is not None


def params_of(message: Message) -> dict[str, Any]:
    """A request's params. They may be left out."""
    return message.get("params") or {}


def meta_of(request: Message) -> dict[str, Any]:
    """What a request says about itself, such as its revision of the protocol."""
    meta = params_of(request).get("_meta")
    return meta if isinstance(meta, dict) else {}


def error_response(request_id: Any, code: int, text: str) -> Message:
    """The answer to a request that could not be served."""
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": text}}


def refusal_of(request: Message, text: str) -> Message:
    """The answer to a request that does not run. For a tool it is a result, which a model reads."""
    if request["method"] != "tools/call":
        return error_response(request["id"], REFUSED, text)
    result = {"content": [{"type": "text", "text": text}], "isError": True}
    if REVISION in meta_of(request):
        result["resultType"] = "complete"
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}
