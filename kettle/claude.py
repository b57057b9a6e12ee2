"""Claude, through the official SDK. One `complete` is one request."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from .conversation import checked
from .errors import InputError, ModelError, import_extra
from .masking import MASK, keep_secret, masked, masked_json
from .model import MAX_TOKENS, Message, Response, Schema, Usage
from .prices import price_of
from .schema import violation

DEFAULT_MODEL = "claude-sonnet-5-6"
OVERHEAD_TOKENS = 1000  # the API's own tool prompt; the largest published figure is 804
ADDRESS = r"https?://(\S*@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/\S*)?"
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
        "content": {"type": "array", "items": BLOCK},
        "usage": USAGE,
        "model": {"type": "string"},
    },
}


class ClaudeModel:
    """Reads ANTHROPIC_API_KEY, and sends to ANTHROPIC_BASE_URL if that is set."""

    def __init__(
        self, model: str = DEFAULT_MODEL, *, timeout: float = 600, effort: str | None = None
    ) -> None:
        price_of(model)
        self.name = model
        self.price_id: str | None = model
        self._options = {"output_config": {"effort": effort}} if effort else {}
        self._sdk = import_extra("anthropic", "anthropic>=2.25,<3", python=(3, 10))
        _check_address()
        # An explicit key keeps the SDK from falling back on a profile that it finds on disk.
        # Its own retries are off: they would spend money that nobody reserved.
        self._client = self._sdk.Anthropic(api_key=_read_key(), max_retries=0, timeout=timeout)
        keep_secret(self._client.api_key)

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        """The last bill, which covers hidden thinking, and a token for every byte added since."""
        conversation = checked(system, messages, tools)
        return conversation.billed_tokens + conversation.unbilled_size() + OVERHEAD_TOKENS

    def complete(
        self,
        system: str,
        messages: list[Message],
        tools: list[Schema],
        max_tokens: int = MAX_TOKENS,
    ) -> Response:
        """Send one request. A failure raises a `ModelError` that says whether it may be billed."""
        checked(system, messages, tools, max_tokens)
        request = {"system": system.strip() and system, "tools": tools, **self._options}
        try:
            raw = self._client.messages.with_raw_response.create(
                model=self.name,
                max_tokens=max_tokens,
                messages=messages,
                **{name: value for name, value in request.items() if value},
            )
        except self._sdk.APIError as error:
            failure = self._explain(error)
        except UnicodeEncodeError:
            failure = ModelError("The request holds text that is not valid Unicode.")
        else:
            return _read_reply(masked_json(raw.http_response.text))
        raise failure  # raised out here, so that the SDK's error and its request are not attached

    def _explain(self, error: Any) -> ModelError:
        if not isinstance(error, self._sdk.APIStatusError):
            if type(error.__cause__).__name__ in NEVER_SENT:
                return ModelError("Cannot connect to the API.", retry=True)
            what = "timed out" if isinstance(error, self._sdk.APITimeoutError) else "broke off"
            return ModelError(f"The call {what} and may be billed.", retry=True, billed=True)
        status = error.status_code
        if status == 401:
            return ModelError("The API refused the key in ANTHROPIC_API_KEY (401).")
        said = " ".join(self._hide_key(error.response.text).split())[:300]
        wait = error.response.headers.get("retry-after", "")
        return ModelError(
            f"The API answered {status}: {said}",
            retry=status in (408, 409, 429) or status >= 500,
            billed=status in (408, 504),  # a gateway gave up, and the model may have gone on
            wait=float(wait) if wait.replace(".", "", 1).isdecimal() else 0,
        )

    def _hide_key(self, text: str) -> str:
        """A proxy's error page may quote our request."""
        return masked(text).replace(self._client.api_key, MASK)


def _check_address() -> None:
    address = os.environ.get("ANTHROPIC_BASE_URL")
    if address is not None and not re.fullmatch(ADDRESS, address):
        raise InputError("ANTHROPIC_BASE_URL must look like https://host:port, or not be set.")


def _read_key() -> str:
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:
        raise InputError("No API key: set ANTHROPIC_API_KEY to go live.")
    if not (key.isascii() and key.isprintable()):
        raise InputError("ANTHROPIC_API_KEY holds characters that no key has. Copy it again.")
    return key


def _read_reply(body: str) -> Response:
    """Plain JSON rather than the SDK's classes, so that every block is echoed exactly."""
    try:
        reply = json.loads(body)
        if problem := violation(reply, REPLY, "reply"):
            raise ValueError(problem)
        # The API can send a blank text block, yet rejects one that is sent back.
        content = [b for b in reply["content"] if b["type"] != "text" or b["text"].strip()]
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
