"""Passes messages between the host and the server, and holds back those that are not allowed.

One thread does all of it, a message at a time. It never waits for a response, so calls can run
side by side, and the server can ask the host something in the middle of one.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any, Callable, NamedTuple

from ...outcomes import Permit
from ..foreign_tools import next_cursor
from .deciding import UNKNOWN, Decider, name_and_arguments, needs_a_decision
from .pipes import HOST, MAX_LINE_BYTES, SERVER
from .wire import (
    INVALID_REQUEST,
    PARSE_ERROR,
    Message,
    envelope_of,
    error_response,
    flaw_of,
    is_id,
    is_meant_as_request,
    is_meant_as_response,
    meta_of,
    params_of,
    read_line,
    refusal_of,
)

OTHER = {HOST: SERVER, SERVER: HOST}
MAX_OPEN_REQUESTS = 10_000
logger = logging.getLogger("kettle")


class Forwarded(NamedTuple):
    """A request that has been passed on, and has no response yet."""

    request: Message
    permit: Permit | None  # None if it needed no decision


class Relay:
    """`send` has a function that delivers a message to the host, and one for the server."""

    def __init__(self, decider: Decider, send: Mapping[str, Callable[[Message], None]]) -> None:
        self.decider, self.catalog, self.send = decider, decider.catalog, send
        self.policy = decider.gate.policy
        self.open: dict[str, dict[Any, Forwarded]] = {HOST: {}, SERVER: {}}  # by sender and id
        self.held: dict[Any, Message] = {}  # the host's calls that cannot be decided yet, by id
        self.running: dict[str, int] = {}  # how many calls of each tool are with the server
        self.own_listing: Message | None = None  # our own request for the tools, while it is open
        self.pages_read = 0

    def take_line(self, sender: str, line: bytes | None, ends: bytes = b"") -> None:
        """Deal with one `Arrival`. What cannot be read is never passed on."""
        if line is None:
            self._drop_long_line(sender, ends)
            return
        try:
            messages = read_line(line)
        except ValueError as problem:
            self._drop(sender, None, PARSE_ERROR, str(problem))
            return
        for message in messages:
            if flaw := flaw_of(message):
                self._drop(sender, message, INVALID_REQUEST, flaw)
            elif "method" not in message:
                self._take_response(sender, message)
            elif "id" in message:
                self._take_request(sender, message)
            else:
                self._take_notification(sender, message)

    def _drop_long_line(self, sender: str, ends: bytes) -> None:
        why = f"it is over the limit of {MAX_LINE_BYTES[sender]:,} bytes"
        if sender == SERVER:  # it may have been a batch, with the response to any request
            told = f"A message from the server was dropped: {why}."
            self._give_up_on(HOST, self.open[HOST], told)
            if self.own_listing:
                self._give_up_on_listing(told)
        self._drop(sender, envelope_of(ends), PARSE_ERROR, why)
        self._release_held_calls()

    def _drop(self, sender: str, message: Any, code: int, why: str) -> None:
        """Tell whoever would otherwise wait for ever. A server's stray print gets no answer."""
        logger.warning("The guard dropped a message from the %s: %s.", sender, why)
        text = f"The guard dropped this message: {why}."
        if is_meant_as_request(message):
            self.send[sender](error_response(message["id"], code, text))
        elif sender == HOST:
            self.send[HOST](error_response(None, code, text))
        if is_meant_as_response(message):
            self._lose_response(sender, message, f"The {sender}'s response was dropped: {why}.")

    def _lose_response(self, sender: str, response: Message, why: str) -> None:
        asker = OTHER[sender]
        if self._answers_own_listing(sender, response):
            self._give_up_on_listing(why)
        elif response["id"] in self.open[asker]:
            self._give_up_on(asker, [response["id"]], why)
            self._release_held_calls()

    def _take_request(self, sender: str, request: Message) -> None:
        is_from_host = sender == HOST
        if request["id"] in self.open[sender] or (is_from_host and request["id"] in self.held):
            # Otherwise one request's result could be taken for the other's.
            self._drop(sender, request, INVALID_REQUEST, "its id is that of an open request")
        elif len(self.open[sender]) + len(self.held) >= MAX_OPEN_REQUESTS:
            self._drop(sender, request, INVALID_REQUEST, "too many requests are open")
        elif not is_from_host and request["method"].startswith("tools/"):
            self._drop(sender, request, INVALID_REQUEST, "only the host may use the tools")
        elif request["method"] == "tools/call":
            self.held[request["id"]] = request
            self._release_held_calls()
        else:
            self._decide_and_forward(sender, request)

    def _decide_and_forward(self, sender: str, request: Message) -> None:
        verdict = self.decider.admit(request) if needs_a_decision(request) else None
        if isinstance(verdict, str):
            self.send[sender](refusal_of(request, verdict))
            return
        self.open[sender][request["id"]] = Forwarded(request, verdict)
        self._count_as_running(verdict, 1)
        self.send[OTHER[sender]](request)

    def _count_as_running(self, permit: Permit | None, calls: int) -> None:
        if permit and self.catalog.has_tool(permit.call.name):
            self.running[permit.call.name] = self.running.get(permit.call.name, 0) + calls

    def _take_response(self, sender: str, response: Message) -> None:
        asker = OTHER[sender]
        if self.own_listing and self._answers_own_listing(sender, response):
            self._take_own_listing(self.own_listing, response)
        elif forwarded := self.open[asker].get(response["id"]):
            response = self._checked(forwarded, response)
            self._close(asker, response["id"])
            self.send[asker](response)
        self._release_held_calls()

    def _checked(self, forwarded: Forwarded, response: Message) -> Message:
        """The response as the one who asked may have it."""
        request, permit = forwarded
        if permit:
            refusal = self.decider.finish(permit, request, response)
            return refusal_of(request, refusal) if refusal else response
        if "inputRequests" in response.get("result", ()):
            return refusal_of(request, "The server may not ask for anything in this response.")
        if request["method"] == "tools/list" and "result" in response:
            tools = self.catalog.read_page(response["result"])
            return {**response, "result": {**response["result"], "tools": tools}}
        return response

    def _close(self, sender: str, request_id: Any) -> Forwarded:
        forwarded = self.open[sender].pop(request_id)
        self._count_as_running(forwarded.permit, -1)
        return forwarded

    def _take_notification(self, sender: str, message: Message) -> None:
        method = message["method"]
        if not method.startswith("notifications/"):  # a server might carry it out all the same
            self._drop(sender, message, INVALID_REQUEST, "it is a request without an id")
            return
        if method == "notifications/tools/list_changed" and sender == SERVER:
            self.catalog.offered.is_complete = False
        self.send[OTHER[sender]](message)
        request_id = params_of(message).get("requestId")
        if method == "notifications/cancelled" and is_id(request_id):
            self._cancel(sender, request_id)

    def _cancel(self, sender: str, request_id: Any) -> None:
        """A request that was taken back gets no response, so we must not wait for one."""
        if sender == HOST and request_id in self.held:
            self.decider.turn_away(self.held.pop(request_id), "The host cancelled it.")
        if request_id in self.open[sender] and (permit := self._close(sender, request_id).permit):
            self.decider.give_up(permit, f"The {sender} cancelled it.")
        self._release_held_calls()

    def _release_held_calls(self) -> None:
        """Calls are decided in the order in which they came. Mostly, none has to wait."""
        while self.held:
            call = next(iter(self.held.values()))
            if not self.catalog.offered.is_complete:
                self._list_tools(call)
                return
            if self._lacks_a_result(call):
                return
            self._decide_and_forward(HOST, call)
            del self.held[call["id"]]

    def _lacks_a_result(self, call: Message) -> bool:
        """Whether the call's rule asks about a tool that is running just now."""
        rule = self.policy.rules.get(name_and_arguments(call)[0])
        sources = [*(entry.tools for entry in rule.after), *rule.sources.values()] if rule else []
        return any(self.running.get(tool) for tools in sources for tool in tools)

    def _list_tools(self, call: Message) -> None:
        """A host may call a tool that it remembers from before. We must see it as it is now."""
        if self.own_listing is None:
            meta = {key: value for key, value in meta_of(call).items() if key != "progressToken"}
            self.pages_read = 0
            self._ask_for_tools({"_meta": meta} if meta else {})

    def _ask_for_tools(self, params: dict[str, Any]) -> None:
        request_id = f"kettle-{os.urandom(8).hex()}"  # no host would choose the same
        self.own_listing = {"jsonrpc": "2.0", "id": request_id, "method": "tools/list"}
        self.own_listing["params"] = params
        self.send[SERVER](self.own_listing)

    def _answers_own_listing(self, sender: str, response: Message) -> bool:
        listing = self.own_listing
        return sender == SERVER and listing is not None and response["id"] == listing["id"]

    def _take_own_listing(self, request: Message, response: Message) -> None:
        if "error" in response:
            cause = response["error"].get("message")
            self._give_up_on_listing(f"The server did not list its tools: {cause}")
            return
        self.own_listing = None
        self.catalog.read_page(response["result"])
        self.pages_read += 1
        if cursor := next_cursor(response["result"], self.pages_read):
            self._ask_for_tools({**request["params"], "cursor": cursor})

    def _give_up_on_listing(self, why: str) -> None:
        """No call can be decided without the list. The host's next call asks for it again."""
        self.own_listing = None
        self._turn_held_calls_away(why)

    def owes_the_host_an_answer(self) -> bool:
        """A subscription does not count, because it stays open for as long as the session."""
        methods = {forwarded.request["method"] for forwarded in self.open[HOST].values()}
        return bool(self.held or methods - {"subscriptions/listen"})

    def end(self, why: str) -> None:
        """Answer all that the host still waits for, and record the calls that have no result."""
        try:
            self._give_up_on(HOST, self.open[HOST], why)
        finally:
            self._turn_held_calls_away(why)
        for _, permit in self.open[SERVER].values():
            if permit:
                self.decider.give_up(permit, why)
        self.decider.give_up_on_input(why)

    def _give_up_on(self, asker: str, request_ids: Iterable[Any], why: str) -> None:
        """The asker is answered first, so that it hears even if the log cannot be written."""
        unanswered = [self._close(asker, request_id) for request_id in list(request_ids)]
        for request, permit in unanswered:
            self.send[asker](refusal_of(request, f"{why} {UNKNOWN}" if permit else why))
        for _, permit in unanswered:
            if permit:
                self.decider.give_up(permit, why)

    def _turn_held_calls_away(self, why: str) -> None:
        held, self.held = self.held.values(), {}
        for request in held:
            self.send[HOST](refusal_of(request, f"Not run. {why}"))
        for request in held:
            self.decider.turn_away(request, why)
