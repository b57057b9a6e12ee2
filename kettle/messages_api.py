"""One request to a server that speaks the Messages API, through the official SDK.

Claude and the models on your own computer share this code. They differ in where they send a
request, and in what a failure means.
"""

from __future__ import annotations

import json
from types import ModuleType
from typing import Any, Callable

from .errors import ModelError, import_extra
from .masking import masked, masked_json
from .model import Response, Usage
from .schema import violation

SDK = "anthropic>=2.25,<3"
CONNECT_SECONDS = 5
NEVER_SENT = ("ConnectError", "ConnectTimeout", "ProxyError")

COUNT = {"type": "integer", "minimum": 0, "maximum": 100_000_000}
MAYBE_COUNT = {**COUNT, "type": ["integer", "null"]}
USAGE = {
    "type": "object",
    "required": ["input_tokens", "output_tokens"],
    "properties": {
        "input_tokens": COUNT,
        "output_tokens": COUNT,
        "cache_read_input_tokens": MAYBE_COUNT,
        "cache_creation_input_tokens": MAYBE_COUNT,
        "cache_creation": {"type": ["object", "null"], "additionalProperties": MAYBE_COUNT},
    },
}
BLOCK = {
    "type": "object",
    "required": ["type"],
    "properties": dict.fromkeys(("type", "text", "id", "name"), {"type": "string"}),
}
REPLY = {
    "type": "object",
    "required": ["content", "stop_reason", "usage"],
    "properties": {
        "content": {"type": ["array", "null"], "items": BLOCK},
        "usage": USAGE,
        "model": {"type": "string"},
    },
}


def load_sdk() -> ModuleType:
    """The anthropic package, or an error that says how to install it."""
    return import_extra("anthropic", SDK, python=(3, 10))


def make_client(timeout: float, **options: Any) -> Any:
    """A client whose own retries are off, because they would spend money that nobody reserved."""
    sdk = load_sdk()
    # A reply may take minutes, but a server that is there accepts the connection at once.
    limits = sdk.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS))
    return sdk.Anthropic(max_retries=0, timeout=limits, **options)


def send(client: Any, request: dict[str, Any], explain: Callable[[Any], ModelError]) -> Response:
    """The reply to one request. `explain` turns an error of the SDK into one of ours."""
    request = {name: value for name, value in request.items() if value}
    try:
        raw = client.messages.with_raw_response.create(**request)
    except load_sdk().APIError as error:
        failure = explain(error)
    except UnicodeEncodeError:
        failure = ModelError("The request holds text that is not valid Unicode.")
    else:
        return _read_reply(masked_json(raw.http_response.text))
    raise failure  # raised out here, so that the SDK's error and its request are not attached


def was_never_sent(error: Any) -> bool:
    """Whether an error of the SDK came before the request reached any server."""
    return type(error.__cause__).__name__ in NEVER_SENT


def server_said(error: Any) -> str:
    """The body of a server's error, on one line. A proxy's error page may quote our request."""
    return " ".join(masked(error.response.text).split())


def seconds_to_wait(error: Any) -> float:
    """How long a server's error asks us to hold off, or 0."""
    wait = error.response.headers.get("retry-after", "")
    return float(wait) if wait.replace(".", "", 1).isdecimal() else 0


def _read_reply(body: str) -> Response:
    """Plain JSON rather than the SDK's classes, so that every block is echoed exactly."""
    try:
        reply = json.loads(body)
        if problem := violation(reply, REPLY, "reply"):
            raise ValueError(problem)
        if reply["content"] is None and reply["stop_reason"] == "tool_use":
            raise ValueError("it says that it calls a tool, and it has no content")
        blocks = reply["content"] or []  # Ollama sends null if it cut a reply off inside a call
        # The API can send a blank text block, yet rejects one that is sent back.
        content = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        usage = _read_usage(reply["usage"])
        return Response(
            content, reply["stop_reason"], usage, reply.get("stop_details"), reply.get("model")
        )
    except (ValueError, KeyError, RecursionError) as error:
        raise ModelError(f"The API's reply is malformed: {error}", billed=True) from None


def _read_usage(usage: dict[str, Any]) -> Usage:
    split = usage.get("cache_creation") or {}
    for_an_hour = split.get("ephemeral_1h_input_tokens") or 0
    for_minutes = split.get("ephemeral_5m_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=int(usage["input_tokens"]),
        output_tokens=int(usage["output_tokens"]),
        cache_read_tokens=int(usage.get("cache_read_input_tokens") or 0),
        cache_write_5m_tokens=int(max(for_minutes, written - for_an_hour)),
        cache_write_1h_tokens=int(for_an_hour),
        us_only=usage.get("inference_geo") == "us",
    )
