"""A model on your own computer, served by Ollama or llama.cpp. It is free and needs no key.

These servers speak Claude's API, but they fail more quietly. local_faults.py has the signs by which
we notice that, and this file asks the server for what the signs cannot tell.
"""

from __future__ import annotations

import os
import re
from typing import Any

from .conversation import Conversation, checked
from .errors import InputError, ModelError, NoUsableReply
from .local_errors import RAISE_THE_CONTEXT, context_full, explain, lacks_the_model, no_tools
from .local_faults import fewest_tokens, is_call_as_text, longest_droppable, with_longer_start
from .masking import notice_api_key
from .messages_api import CONNECT_SECONDS, load_sdk, make_client, send, was_never_sent
from .model import MAX_TOKENS, Message, Response, Schema
from .prices import FREE

DEFAULT_URL = "http://127.0.0.1:11434"  # Ollama's
ADDRESS = r"(https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?(/[\w./-]*?)??)(/v1)?/?"
NO_KEY = "local"  # the SDK insists on a key, and these servers take any
HEADERS_TO_SEND = ("host", "accept", "content-", "anthropic-version", "x-stainless-")
SMALLEST_CONTEXT = 2048  # tokens. We assume it when Ollama does not say
HELLO = [{"role": "user", "content": "Hello"}]
CALL_AS_TEXT = (
    "The model wrote a tool call as plain text, so that tool did not run, and the text is no "
    "answer. Small models do this at times. Try again, or use a stronger model."
)


class LocalModel:
    """The model `name` at `url`, or else at KETTLE_LOCAL_URL, or else at Ollama's usual address.

    A small model can repeat itself without end, so no reply may be longer than `max_tokens`.
    """

    price, price_id, is_local = FREE, None, True

    def __init__(
        self, name: str, url: str | None = None, *, timeout: float = 600, max_tokens: int = 4096
    ) -> None:
        if not (isinstance(name, str) and re.fullmatch(r"[^\s-]\S*", name) and name.isprintable()):
            raise InputError(f"A local model has a name such as qwen3:8b, not {name!r}.")
        self.name, self.url, self.max_tokens = name, _read_address(url), max_tokens
        self._sdk = load_sdk()
        # The conversation must stay with this server, so we use no proxy and follow no redirect.
        http = self._sdk.DefaultHttpxClient(
            trust_env=False, follow_redirects=False, event_hooks={"request": [_remove_secrets]}
        )
        self._client = make_client(timeout, api_key=NO_KEY, base_url=self.url, http_client=http)
        self._passes_tools_on = False  # until we have checked
        notice_api_key()

    def check_server(self) -> None:
        """Raise `InputError` now, before any work starts, if the server or the model is missing."""
        try:
            self._client.models.with_raw_response.retrieve(self.name, timeout=CONNECT_SECONDS)
        except self._sdk.APIError as error:
            # Only Ollama answers this question. llama.cpp serves its one model under any name.
            if was_never_sent(error) or lacks_the_model(error):
                raise InputError(str(self._explain(error))) from None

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
        """The model's reply, if the server showed it the whole request and the reply is usable."""
        conversation = checked(system, messages, tools, max_tokens)
        if tools and not self._passes_tools_on:
            self._check_that_tools_arrive(tools)
        response = self._send(system, messages, tools, min(max_tokens, self.max_tokens))
        self._check_that_all_was_read(system, conversation, tools, response)
        if tools and not response.tool_calls and is_call_as_text(response.text, tools):
            raise NoUsableReply(CALL_AS_TEXT, said=response.text)
        return response

    def _send(
        self, system: str, messages: list[Message], tools: list[Schema], max_tokens: int
    ) -> Response:
        request = {"model": self.name, "max_tokens": max_tokens, "messages": messages}
        request.update(system=system.strip() and system, tools=tools)
        return send(self._client, request, self._explain)

    def _check_that_tools_arrive(self, tools: list[Schema]) -> None:
        """llama.cpp leaves the tools out if the model's chat template has no place for them."""
        if "chat_template" in self._ask("/props"):
            request = {"model": self.name, "messages": HELLO}
            without = self._ask("/v1/messages/count_tokens", request)
            with_tools = self._ask("/v1/messages/count_tokens", {**request, "tools": tools})
            if without and without == with_tools:
                raise no_tools(self.name)
            self._passes_tools_on = bool(without and with_tools)

    def _check_that_all_was_read(
        self, system: str, conversation: Conversation, tools: list[Schema], response: Response
    ) -> None:
        """When a prompt is too long, Ollama drops its first messages and answers the rest."""
        if self._overflowed(system, conversation, tools, response):
            raise context_full(
                "The conversation does not fit in the model's context, so the server dropped a "
                "part of it. The reply was not used."
            )
        read = response.usage.all_input_tokens
        fewest = fewest_tokens(system, conversation, tools)
        if read == 0 or read >= fewest:  # 0 comes from a server that does not count
            return
        found = f"The server read only {read:,} tokens of a request that has at least {fewest:,}"
        if read >= fewest_tokens(system, conversation, []):
            raise NoUsableReply(
                f"{found}, so it left out the tools or some messages. The reply was not used. "
                f"Use a model whose chat template supports tools. {RAISE_THE_CONTEXT}"
            )
        raise context_full(f"{found}, so it dropped some messages. The reply was not used.")

    def _overflowed(
        self, system: str, conversation: Conversation, tools: list[Schema], response: Response
    ) -> bool:
        loaded = self._ask("/api/ps").get("models")
        if not isinstance(loaded, list):  # this is not Ollama, and other servers refuse instead
            return False
        read, size = response.usage.all_input_tokens, self._context_size(loaded)
        if size and read + response.usage.output_tokens > size:  # it forgot the start as it wrote
            return True
        # Ollama drops no more messages than it must. So none is gone if the whole request is sure
        # to fit, or if there was room for any one of its messages a second time.
        most = min(conversation.most_tokens(), read + longest_droppable(conversation))
        if most <= (size or SMALLEST_CONTEXT):
            return False
        # Otherwise we test it. If the first message was read, a longer one raises the count.
        again = self._send(system, with_longer_start(conversation), tools, max_tokens=1)
        return again.usage.all_input_tokens <= read

    def _context_size(self, loaded: list[dict[str, Any]]) -> int:
        """The tokens that Ollama has room for, or 0 if it has already unloaded the model."""
        names = (self.name.lower(), f"{self.name.lower()}:latest")
        ours = (model for model in loaded if str(model.get("name")).lower() in names)
        return int(next(ours, {}).get("context_length") or 0)

    def _ask(self, path: str, body: object = None) -> dict[str, Any]:
        """The server's answer to a question about itself. It is empty if the server has none."""
        ask = self._client.get if body is None else self._client.post
        options = {} if body is None else {"body": body}
        try:
            answer = ask(path, cast_to=object, **options)
        except (self._sdk.APIError, ValueError):
            return {}
        return answer if isinstance(answer, dict) else {}

    def _explain(self, error: Any) -> ModelError:
        return explain(error, self.name, self.url)


def _read_address(url: str | None) -> str:
    """The address without the /v1 that other programs want at its end."""
    address = url or os.environ.get("KETTLE_LOCAL_URL", "").strip() or DEFAULT_URL
    if found := re.fullmatch(ADDRESS, address):
        return found[1]
    setting = "A local model's url" if url else "KETTLE_LOCAL_URL"
    raise InputError(f"{setting} must look like {DEFAULT_URL}, with no user name or password.")


def _remove_secrets(request: Any) -> None:
    """The SDK adds what is in ANTHROPIC_CUSTOM_HEADERS to every request, and that may be a key."""
    for name in list(request.headers):
        if not name.lower().startswith(HEADERS_TO_SEND):
            del request.headers[name]
    request.headers["authorization"] = f"Bearer {NO_KEY}"
