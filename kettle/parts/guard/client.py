"""A small MCP client on the standard library, for drafting a policy and for the lessons.

It makes one request at a time, and serves none. For an agent of your own, use `mcp_tools`.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ... import __version__
from ...errors import KettleError
from ...rules import VERSION
from ..foreign_tools import definitions_in, next_cursor
from .pipes import Arrival, ServerProcess
from .wire import REVISION, Message, as_line, error_response, flaw_of, read_line

SECONDS_TO_ANSWER = 60  # npx and uvx download a server when it first starts
NO_SUCH_METHOD = -32601
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "kettle", "version": __version__},
}
STATELESS = {REVISION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class ServerRefused(KettleError):
    """The server answered a request with an error."""


class StdioClient:
    """Use it as `with StdioClient(command) as server:`, which starts the server and stops it."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._command = command
        self._inbox: SimpleQueue[Arrival] = SimpleQueue()
        self._last_id = 0
        self._in_every_request: dict[str, Any] = {}

    def __enter__(self) -> StdioClient:
        self._server = ServerProcess(self._command, self._inbox)
        try:
            self.request("initialize", HELLO)
            self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        except ServerRefused:  # the newest revision has no handshake
            self._in_every_request = {"_meta": STATELESS}
        except BaseException:
            self._server.stop()
            raise
        return self

    def __exit__(self, *details: object) -> None:
        self._server.stop()

    def list_tools(self) -> list[dict[str, Any]]:
        """The definition of each tool, with its `name`, `description` and `inputSchema`."""
        pages = [self.request("tools/list", {})]
        while cursor := next_cursor(pages[-1], len(pages)):
            pages.append(self.request("tools/list", {"cursor": cursor}))
        return [tool for page in pages for tool in definitions_in(page)]

    def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """Send one request, and wait for its result."""
        self._last_id += 1
        params = {**params, **self._in_every_request}
        self._send({"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params})
        response = self._wait_for_response(method)
        if "error" in response:
            raise ServerRefused(f"The server refused {method}: {response['error'].get('message')}")
        return dict(response["result"])

    def _wait_for_response(self, method: str) -> Message:
        deadline = time.monotonic() + SECONDS_TO_ANSWER
        with suppress(Empty):
            while (seconds_left := deadline - time.monotonic()) > 0:
                line = self._inbox.get(timeout=seconds_left).line
                if line == b"":
                    raise KettleError(f"The server stopped before it answered {method}.")
                for message in _messages_in(line or b""):
                    if "method" not in message and message["id"] == self._last_id:
                        return message
                    if "method" in message and "id" in message:
                        self._send(error_response(message["id"], NO_SUCH_METHOD, "Not served."))
        raise KettleError(f"The server did not answer {method} in {SECONDS_TO_ANSWER} seconds.")

    def _send(self, message: Message) -> None:
        self._server.send(as_line(message))


def _messages_in(line: bytes) -> list[Message]:
    """Many servers print a greeting before their first message, which we pass over."""
    try:
        return [message for message in read_line(line) if not flaw_of(message)]
    except ValueError:
        return []


def draft_policy(names: Iterable[str]) -> dict[str, Any]:
    """A policy that names each of these tools and allows none."""
    rules = {name: {"action": "deny", "reason": "The job does not need it."} for name in names}
    return {"version": VERSION, "default": "deny", "tools": rules}
