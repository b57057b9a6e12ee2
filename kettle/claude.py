"""Claude, through the official SDK. One `complete` is one request."""

from __future__ import annotations

import os
import re
from typing import Any

from .conversation import checked
from .errors import InputError, ModelError, NoUsableReply
from .masking import MASK, keep_secret
from .messages_api import (
    load_sdk,
    make_client,
    seconds_to_wait,
    send,
    server_said,
    was_never_sent,
)
from .model import MAX_TOKENS, Message, Response, Schema
from .prices import Price, price_of

DEFAULT_MODEL = "claude-sonnet-5-6"
ADDRESS = r"https?://(\S*@)?([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/\S*)?"
CACHE_MARK = {"type": "ephemeral"}
LONG_SYSTEM_PROMPT = 4000  # characters. The API caches nothing under about 1,000 tokens
TOO_LONG = r"prompt is too long|exceed\w* (the )?context (limit|window)"
CONTEXT_FULL = (
    "The conversation no longer fits in the model's context window. Start a new conversation, "
    "or make the tools return less."
)


class ClaudeModel:
    """Reads ANTHROPIC_API_KEY, and sends to ANTHROPIC_BASE_URL if that is set.

    `price` is for a model that prices.json lacks. `cache=False` turns prompt caching off.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        price: Price | None = None,
        *,
        timeout: float = 600,
        effort: str | None = None,
        cache: bool = True,
    ) -> None:
        self.name = model
        self.price_id, self.price = model, price or price_of(model)
        self._effort = {"effort": effort} if effort else None
        self._cache = cache
        self._last_system = ""
        self._sdk = load_sdk()
        _check_address()
        self._workspace = _read_setting("ANTHROPIC_WORKSPACE_ID")
        # An explicit key keeps the SDK from falling back on a profile that it finds on disk.
        if not (key := _read_setting("ANTHROPIC_API_KEY")):
            raise InputError("No API key: set ANTHROPIC_API_KEY to go live.")
        self._client = make_client(timeout, api_key=key)
        keep_secret(key)

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        """A number that this request's input tokens will not exceed."""
        return checked(system, messages, tools).most_tokens()

    def complete(
        self,
        system: str,
        messages: list[Message],
        tools: list[Schema],
        max_tokens: int = MAX_TOKENS,
    ) -> Response:
        """Send one request. A failure raises a `ModelError` that says whether it may be billed."""
        checked(system, messages, tools, max_tokens)
        request = {
            "model": self.name,
            "max_tokens": max_tokens,
            "system": system.strip() and system,
            "tools": tools,
            "messages": messages,
            "output_config": self._effort,
            "workspace_id": self._workspace,
        }
        if self._cache:
            request.update(self._cache_marks(system, messages, tools))
        return send(self._client, request, self._explain)

    def _cache_marks(
        self, system: str, messages: list[Message], tools: list[Schema]
    ) -> dict[str, Any]:
        """Ask the API to keep the parts of this prompt that a later call will probably repeat.

        To keep text costs a quarter more than to send it, and to use it again costs about a tenth.
        So it pays from the first repeat, and a lone question without tools is better off without.
        """
        marks: dict[str, Any] = {}
        if tools or len(messages) > 1:  # the next step or turn starts with this whole request
            marks["cache_control"] = CACHE_MARK
        # The next conversation shares only the tools and the system prompt, so they need a mark
        # of their own.
        if len(system.strip()) >= LONG_SYSTEM_PROMPT and (marks or system == self._last_system):
            marks["system"] = [{"type": "text", "text": system, "cache_control": CACHE_MARK}]
        self._last_system = system
        return marks

    def _explain(self, error: Any) -> ModelError:
        if isinstance(error, self._sdk.APIStatusError):
            return self._explain_answer(error)
        if was_never_sent(error):
            return ModelError("Cannot connect to the API.", retry=True)
        what = "timed out" if isinstance(error, self._sdk.APITimeoutError) else "broke off"
        return ModelError(f"The call {what} and may be billed.", retry=True, billed=True)

    def _explain_answer(self, error: Any) -> ModelError:
        status, said = error.status_code, server_said(error).replace(self._client.api_key, MASK)
        if status == 401:
            return ModelError("The API refused the key in ANTHROPIC_API_KEY (401).")
        if status == 413 or (status == 400 and re.search(TOO_LONG, said)):
            return NoUsableReply(CONTEXT_FULL, "context_full")
        if status == 429 and "spend_limit_reached" in said:
            return ModelError(
                "The Anthropic account has reached its spending limit (429), so trying again "
                "cannot help. Raise the limit in the Anthropic Console."
            )
        message = f"The API answered {status}: {said[:300]}"
        if status == 400 and re.search(r"workspace[-_ ]id|(a|which|one) workspace", said, re.I):
            message += " Set ANTHROPIC_WORKSPACE_ID to the id of the workspace that should pay."
        is_passing = status in (408, 409, 429) or status >= 500
        return ModelError(
            message,
            retry=is_passing and error.response.headers.get("x-should-retry") != "false",
            billed=status in (408, 504),  # a gateway gave up, and the model may have gone on
            wait=seconds_to_wait(error),
        )


def _check_address() -> None:
    address = os.environ.get("ANTHROPIC_BASE_URL")
    if address is not None and not re.fullmatch(ADDRESS, address):
        raise InputError("ANTHROPIC_BASE_URL must look like https://host:port, or not be set.")


def _read_setting(name: str) -> str:
    """A variable that goes into a header of every request."""
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds characters that do not belong in it. Copy it again.")
    return value
