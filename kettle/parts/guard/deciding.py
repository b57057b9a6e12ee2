"""Takes MCP's requests through kettle's gate. relay.py does the sending."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count
from typing import Any

from ...gate import Gate
from ...jsontext import to_json
from ...model import ToolCall
from ...outcomes import Outcome, Permit
from ...questions import Question
from ...schema import identity
from ..foreign_tools import text_of_result
from .asking import Questions
from .catalog import Catalog
from .wire import Message, flaw_of_request, params_of

# These only set a session up. The answer to tools/list is filtered on its way back.
HARMLESS = {"initialize", "server/discover", "ping", "logging/setLevel", "tools/list"}
# These parts of a request say how it travels, and nothing of what it asks for.
NOT_ARGUMENTS = ("_meta", "inputResponses", "requestState")
UNKNOWN = "It is unknown whether the call took effect."


def needs_a_decision(request: Message) -> bool:
    """Only what we know to be harmless needs none, so a new revision cannot open a way around."""
    if request["method"] == "subscriptions/listen":
        wanted = params_of(request).get("notifications")
        return not isinstance(wanted, dict) or bool(wanted.get("resourceSubscriptions"))
    return request["method"] not in HARMLESS


class Decider:
    """Gives each request a permit or a refusal, and records what came of it."""

    def __init__(self, gate: Gate, catalog: Catalog, questions: Questions, advice: str) -> None:
        self.gate, self.catalog, self.questions, self.advice = gate, catalog, questions, advice
        self._numbers = count(1)
        self._awaiting_input: dict[Hashable, list[Permit]] = {}

    def admit(self, request: Message) -> Permit | str:
        """A permit to forward the request, or else what its sender is told."""
        name, args = name_and_arguments(request)
        if self._awaiting_input and (permit := self._continued_by(request)):
            return permit
        call = ToolCall(name, args, f"call_{next(self._numbers)}")
        verdict: Permit | Outcome | Question
        if obstacle := self._obstacle_to(request, name):
            verdict = self.gate.refuse(call, obstacle, by="schema")
        else:
            verdict = self.gate.admit(call)
        if isinstance(verdict, Question):
            verdict = self.gate.leave_unanswered(verdict, self._ask(verdict))
        self.gate.forget_finished_calls()
        return verdict if isinstance(verdict, Permit) else verdict.content

    def _obstacle_to(self, request: Message, name: str) -> str | None:
        if request["method"] != "tools/call":
            return f"{name} is a tool, and not a method." if self.catalog.has_tool(name) else None
        for key in params_of(request):
            # A server that ignores letter case would read these in place of what we decided on.
            if key.casefold() in ("name", "arguments") and key not in ("name", "arguments"):
                return f"A call has a name and arguments, and no {key}."
        return self.catalog.obstacle_to(name)

    def _ask(self, question: Question) -> str:
        """Leave a request, and say so. The viewer knows a held call by the first of these words."""
        request_id = self.questions.ask(question.call, question.reason)
        if request_id is None:
            return "too many requests are waiting already"
        return (
            f"request {request_id} now waits for that. Tell the user. {self.advice} Once they "
            "have approved it, make exactly the same call again"
        )

    def finish(self, permit: Permit, request: Message, response: Message) -> str | None:
        """Record a response. If it may not be passed on, say why."""
        result = response.get("result")
        if result is None:
            self.gate.finish(permit, str(response["error"].get("message")), is_error=True)
        elif result.get("resultType") == "input_required" or "inputRequests" in result:
            return self._await_input(permit, request, result)
        elif request["method"] != "tools/call":
            self.gate.finish(permit, to_json(result, ascii_only=False), is_error=False)
        elif not _is_a_tools_result(result):  # such as a task, whose result comes another way
            self.gate.finish(permit, f"There is no result yet: {to_json(result)}", is_error=True)
        else:
            self.gate.finish(permit, text_of_result(result), bool(result.get("isError")))
        return None

    def _await_input(self, permit: Permit, request: Message, result: Message) -> str | None:
        """In the newest revision, a server puts its requests to the host inside a result.

        The host then repeats its own request with the answers. That is still the same call, so it
        must neither count twice nor need a second approval.
        """
        inputs = result.get("inputRequests") or {}
        for wanted in inputs.values() if isinstance(inputs, dict) else [{}]:
            verdict = flaw_of_request(wanted) or self._admit_input(wanted)
            if isinstance(verdict, str):
                refusal = f"The server needs something of the host that it cannot have. {verdict}"
                self.gate.finish(permit, refusal, is_error=True)
                return refusal
            self.gate.finish(verdict, "It was passed on to the host.", is_error=False)
        key = _key_of(request, result.get("requestState"))
        self._awaiting_input.setdefault(key, []).append(permit)
        return None

    def _admit_input(self, wanted: Message) -> Permit | str:
        """A tool call here would use up an approval, and count as a call that has worked."""
        if wanted["method"].startswith("tools/"):
            return "Only the host may use the tools."
        return self.admit(wanted)

    def _continued_by(self, request: Message) -> Permit | None:
        params = params_of(request)
        key = _key_of(request, params.get("requestState"))
        if key not in self._awaiting_input or not {"inputResponses", "requestState"} & set(params):
            return None
        permit = self._awaiting_input[key].pop()
        if not self._awaiting_input[key]:
            del self._awaiting_input[key]
        return permit

    def turn_away(self, request: Message, why: str) -> None:
        """Record a call that was still waiting for its decision, and will now never get one."""
        call = ToolCall(*name_and_arguments(request), f"call_{next(self._numbers)}")
        self.gate.refuse(call, f"Not run. {why}", by="limit")

    def give_up(self, permit: Permit, why: str) -> None:
        """Record a call that was forwarded and will get no response."""
        self.gate.finish(permit, f"{why} {UNKNOWN}", is_error=True, unknown=True)

    def give_up_on_input(self, why: str) -> None:
        """At the end: record the calls that the host never came back to."""
        for permits in self._awaiting_input.values():
            for permit in permits:
                self.give_up(permit, why)
        self._awaiting_input.clear()


def name_and_arguments(request: Message) -> tuple[str, Any]:
    """What the policy decides on. Any request but a tool call goes by the name of its method."""
    params = params_of(request)
    if request["method"] != "tools/call":
        return request["method"], {k: v for k, v in params.items() if k not in NOT_ARGUMENTS}
    name, args = params.get("name"), params.get("arguments")
    return name if isinstance(name, str) else "", {} if args is None else args


def _is_a_tools_result(result: Message) -> bool:
    is_complete = result.get("resultType", "complete") == "complete" and "task" not in result
    return is_complete and isinstance(result.get("content") or [], list)


def _key_of(request: Message, state: Any) -> Hashable:
    return request["method"], identity([*name_and_arguments(request)]), to_json(state)
