"""Gives an agent the tools of someone else's MCP server. The official SDK speaks the protocol.

The SDK is asynchronous and kettle is not. So the connection lives on an event loop in a thread of
its own, and each tool is a plain function that hands its call over and waits.
"""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union
from urllib.parse import urlsplit

from ..calling import Unfinished
from ..errors import InputError, KettleError, ToolError
from ..policy import Policy
from ..tools import TOOL_NAME, ToolRegistry, is_time_limit
from .foreign_tools import definitions_in, foreign_tool, next_cursor, text_of_result
from .mcp_server import first_cause, require_sdk
from .server_secrets import keep_secrets_in, settings_in

if TYPE_CHECKING:
    from anyio.abc import TaskStatus
    from anyio.from_thread import BlockingPortal
    from mcp import Client

Server = Union[str, Sequence[Union[str, Path]]]  # an address, or a command and its arguments
SECONDS_TO_START = 60  # npx and uvx download a server when it first starts


@contextmanager
def mcp_tools(
    server: Server,
    *,
    policy: Policy | None = None,
    read_only: Collection[str] = (),
    timeout: float = 60,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    into: ToolRegistry | None = None,
) -> Iterator[ToolRegistry]:
    """The server's tools, for as long as the `with` block lasts. docs/mcp-client.md has more.

    With `policy`, only the tools that it could allow are registered. `read_only` names those that
    you know to change nothing. A command gets `env`, and an address gets `headers`.
    """
    require_sdk()
    from anyio.from_thread import start_blocking_portal

    if not is_time_limit(timeout):
        raise InputError("timeout is a number of seconds, above 0 and at most a day.")
    connection = Connection(server, dict(env or {}), dict(headers or {}), timeout)
    tools = into or ToolRegistry()
    with start_blocking_portal() as portal, connection.opened(portal) as definitions:
        _register(definitions, tools, connection, policy, read_only)
        yield tools


def _register(
    definitions: list[dict[str, Any]],
    tools: ToolRegistry,
    connection: Connection,
    policy: Policy | None,
    read_only: Collection[str],
) -> None:
    ours = _names_for_the_api([definition["name"] for definition in definitions])
    read_only = {read_only} if isinstance(read_only, str) else set(read_only)
    if unknown := read_only.difference(ours):
        raise InputError(f"read_only names {min(unknown)}, but the tools are: {', '.join(ours)}.")
    for name, definition in zip(ours, definitions):
        if policy and not _is_wanted(name, definition["name"], policy):
            tools.left_out[name] = definition["inputSchema"]
            continue
        only_reads = name in read_only
        tool = foreign_tool(definition, partial(connection.call, definition["name"], only_reads))
        try:
            tools.add(tool._replace(name=name, read_only=only_reads))
        except ValueError as error:
            raise InputError(
                f"Cannot register the server's tool {name}: {error}. To leave it out, pass a "
                "policy= that does not allow it."
            ) from None


def _names_for_the_api(theirs: list[str]) -> list[str]:
    """MCP allows dots and longer names, which a model's API does not."""
    plain_names = [re.sub(r"[^a-zA-Z0-9_-]", "_", name) for name in theirs]
    uses, ours = Counter(plain_names), []
    for name, plain in zip(theirs, plain_names):
        if TOOL_NAME.fullmatch(plain) and (plain == name or uses[plain] == 1):
            ours.append(plain)
        else:
            ours.append(f"{plain[:55]}_{sha256(name.encode()).hexdigest()[:8]}")
    return ours


def _is_wanted(name: str, their_name: str, policy: Policy) -> bool:
    if their_name != name and their_name in policy.rules and name not in policy.rules:
        raise InputError(f"A model cannot call {their_name}, so name its rule {name} instead.")
    any_scope = [rule.scope for rule in policy.rules.values() if rule.scope]
    return policy.could_allow(name, any_scope)


class Connection:
    """One server, from its start to its end."""

    def __init__(
        self, server: Server, env: dict[str, str], headers: dict[str, str], timeout: float
    ) -> None:
        self.name = _name_of(server)
        is_address = isinstance(server, str)
        if (env and is_address) or (headers and not is_address):
            raise InputError("env= is for a command, and headers= is for an address.")
        for name, value in {**env, **headers}.items():
            if not isinstance(value, str):
                raise InputError(f"The value of {name} must be text, not {type(value).__name__}.")
        words = ["", server] if isinstance(server, str) else [*map(str, server)]
        keep_secrets_in([*env.items(), *headers.items(), *settings_in(words)])
        self.server, self.env, self.headers, self.timeout = server, env, headers, timeout
        self.why_closed = ""

    @contextmanager
    def opened(self, portal: BlockingPortal) -> Iterator[list[dict[str, Any]]]:
        """Connect, and give the definitions of the server's tools."""
        self.portal = portal
        try:
            holding, definitions = portal.start_task(self._hold)
        except Exception as error:
            raise KettleError(f"Cannot use the MCP server {self.name}: {_cause(error)}") from None
        try:
            yield definitions
        finally:
            self.why_closed = "Its `with mcp_tools(...)` block has ended."
            portal.call(self.may_close.set)
            with suppress(Exception):  # a server that has died was reported by the call that met it
                holding.result()

    async def _hold(self, task_status: TaskStatus[list[dict[str, Any]]]) -> None:
        """The SDK wants one and the same task to open a connection and to close it."""
        import anyio

        self.may_close = anyio.Event()
        with anyio.fail_after(max(self.timeout, SECONDS_TO_START)) as time_limit:
            async with self._connected() as self.client:
                definitions = await _list_tools(self.client)
                time_limit.deadline = float("inf")
                task_status.started(definitions)
                await self.may_close.wait()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        if isinstance(self.server, str):
            # Each call has a time limit of ours, so the HTTP client needs none.
            async with httpx2.AsyncClient(headers=self.headers, timeout=None) as http:
                transport = streamable_http_client(
                    self.server, http_client=http, keep_open_on_network_error=True
                )
                async with Client(transport) as client:
                    yield client
        else:
            # The SDK passes on only harmless variables, such as PATH and HOME, besides `env`.
            command, *args = map(str, self.server)
            settings = StdioServerParameters(command=command, args=args, env=self.env)
            async with Client(stdio_client(settings, sys.__stderr__ or sys.stderr)) as client:
                yield client

    def call(self, name: str, only_reads: bool, /, **args: Any) -> str:
        """Have the server run a tool. Whatever goes wrong with the server is an error result."""
        if self.why_closed:
            raise ToolError(f"The MCP server {self.name} takes no more calls. {self.why_closed}")
        try:
            result = self.portal.call(self._call, name, args)
        except TimeoutError:
            raise Unfinished(f"did not finish within {self.timeout:g} seconds") from None
        except Exception as error:
            raise ToolError(self._after_failure(name, only_reads, error)) from None
        if result.get("isError"):
            raise ToolError(text_of_result(result))
        return text_of_result(result)

    async def _call(self, name: str, args: dict[str, Any]) -> dict[str, Any]:
        import anyio

        with anyio.fail_after(self.timeout):
            return _as_json(await self.client.call_tool(name, args))

    def _after_failure(self, name: str, only_reads: bool, error: Exception) -> str:
        """What the model is told. If a call may have taken effect, it must not be made again."""
        from mcp import MCPError
        from mcp.types import CONNECTION_CLOSED

        told = f"The MCP server {self.name} gave no result for {name}: {_cause(error)}"
        was_refused = isinstance(error, MCPError) and error.code != CONNECTION_CLOSED
        if only_reads or was_refused:
            return told
        self.why_closed = f"It is unknown whether a call of {name} took effect."
        return f"{told} {self.why_closed}"


async def _list_tools(client: Client) -> list[dict[str, Any]]:
    pages = [_as_json(await client.list_tools())]
    while cursor := next_cursor(pages[-1], len(pages)):
        pages.append(_as_json(await client.list_tools(cursor=cursor)))
    return [tool for page in pages for tool in definitions_in(page)]


def _as_json(message: Any) -> dict[str, Any]:
    return dict(message.model_dump(mode="json", by_alias=True, exclude_unset=True))


def _name_of(server: Server) -> str:
    """A name for messages. The rest of a command or an address may hold a secret."""
    if isinstance(server, str) and server.startswith(("http://", "https://")):
        return urlsplit(server).netloc.rpartition("@")[2]
    if isinstance(server, (list, tuple)) and server:
        return Path(server[0]).name
    raise InputError(
        'Give mcp_tools a command as a list, such as ["mcp-server-git", "--repository", "."], or '
        "an address that starts with http:// or https://."
    )


def _cause(error: BaseException) -> str:
    cause = first_cause(error)
    if isinstance(cause, TimeoutError):
        return "it did not answer in time."
    text = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
    return f"{text.splitlines()[0].rstrip('.')}."
