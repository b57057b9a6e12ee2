"""The one path of a tool call: validate, decide, record, run, record."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Callable, NamedTuple, Optional

from .errors import RecordError, ToolError, report_bug
from .jsontext import to_json
from .model import Block, ToolCall
from .policy import Decision, Policy, scope_set
from .tools import Tool, ToolRegistry

MAX_RESULT_CHARS = 50_000


class Approval(NamedTuple):
    """A person's answer to an `ask`."""

    approved: bool
    person: str
    time: str
    why: str = ""


class Outcome(NamedTuple):
    """What became of one call. `content` is what the model is told."""

    call: ToolCall
    decision: Decision
    ran: bool
    content: str
    is_error: bool

    def block(self) -> Block:
        return {
            "type": "tool_result",
            "tool_use_id": self.call.id,
            "content": self.content,
            "is_error": self.is_error,
        }


Record = Callable[[str, dict[str, Any], bool], None]  # the event, its fields, whether to sync
Approver = Callable[[ToolCall, str], Optional[Approval]]  # None means "no answer yet"


class Gate:
    """Stands between one run (or one MCP session) and its tools."""

    def __init__(
        self,
        tools: ToolRegistry,
        policy: Policy,
        record: Record,
        scopes: Iterable[str] = (),
        approver: Approver | None = None,
    ) -> None:
        self.tools = tools
        self.policy = policy
        self.record = record
        self.scopes = scope_set(scopes)
        self.approver = approver
        self.can_wait = False
        self.calls_run: dict[str, int] = {}
        self.approval: Approval | None = None  # set only while an approved call runs
        self.asked_id: str | None = None  # in a resumed run: the call that was put to a person

    def call(self, call: ToolCall) -> Outcome | None:
        """Take a call through the gate. None means that it waits for the approver's answer."""
        try:
            tool, args = self.tools.validate(call.name, call.args)
        except ToolError as error:
            return self.refuse(call, str(error), by="schema")
        decision, by = self._decide(tool, args)
        if decision.action == "allow" and call.id == self.asked_id:
            # A limit may have been raised during the wait. That must not overrule a person's no.
            decision = Decision("ask", "A person was asked about this call, so they decide.")
        # No record, no act: what changes the world is on the disk before it happens.
        self._record_call(call, decision, by, decision.action == "allow" and not tool.read_only)
        if decision.action == "allow":
            return self._run(call, decision, tool, args)
        if decision.action == "deny":
            return self._finish(call, decision, f"Denied: {decision.reason}")
        return self._ask(call, decision, tool, args)

    def refuse(self, call: ToolCall, reason: str, by: str) -> Outcome:
        decision = Decision("deny", reason)
        self._record_call(call, decision, by, sync=False)
        return self._finish(call, decision, reason)

    def _decide(self, tool: Tool, args: dict[str, Any]) -> tuple[Decision, str]:
        calls_so_far = self.calls_run.get(tool.name, 0)
        decision = self.policy.decide(tool.name, args, self.scopes, calls_so_far)
        if tool.check is None or decision.action == "deny":
            return decision, "policy"
        try:
            opinion = tool.check(args)
            if opinion is not None and opinion.is_tighter_than(decision):
                return opinion, "check"
        except ToolError as error:
            return Decision("deny", str(error)), "check"
        except Exception:  # a check that cannot answer has not said yes
            report_bug(f"the check of {tool.name}")
            return Decision("deny", f"The check of {tool.name} failed."), "check"
        return decision, "policy"

    def _ask(
        self, call: ToolCall, decision: Decision, tool: Tool, args: dict[str, Any]
    ) -> Outcome | None:
        approval = self.approver(call, decision.reason) if self.approver else None
        if approval is None and self.approver and self.can_wait:
            return None
        if approval is None:
            told = "Not run: it needs a person's approval, and nobody can be asked."
            return self._finish(call, decision, f"{told} {decision.reason}")
        fields = {
            "id": call.id,
            "tool": call.name,
            "args": call.args,
            "approved": approval.approved,
            "person": approval.person,
            "decided": approval.time,
            "why": approval.why,
        }
        self.record("approval", fields, True)
        if approval.approved is not True:  # the text "no" is true in Python
            return self._finish(call, decision, f"Denied by a person. {approval.why}")
        self.approval = approval
        try:
            return self._run(call, decision, tool, args)
        finally:
            self.approval = None

    def _run(self, call: ToolCall, decision: Decision, tool: Tool, args: dict[str, Any]) -> Outcome:
        self.calls_run[tool.name] = self.calls_run.get(tool.name, 0) + 1
        try:
            value = tool.function(**args)
            text = value if isinstance(value, str) else to_json(value, ascii_only=False)
        except ToolError as error:
            return self._finish(call, decision, str(error), ran=True)
        except RecordError:
            raise
        except Exception as error:
            # The message may hold paths or secrets, so the model gets none of it.
            report_bug(f"the tool {tool.name}")
            told = f"{tool.name} failed because of an internal error."
            return self._finish(call, decision, told, ran=True, bug=type(error).__name__)
        return self._finish(call, decision, text, ran=True, is_error=False)

    def _record_call(self, call: ToolCall, decision: Decision, by: str, sync: bool) -> None:
        fields = {
            "id": call.id,
            "tool": call.name,
            "args": call.args,
            "decision": decision.action,
            "by": by,
            "reason": decision.reason,
        }
        self.record("tool_call", fields, sync)

    def _finish(
        self,
        call: ToolCall,
        decision: Decision,
        text: str,
        ran: bool = False,
        is_error: bool = True,
        bug: str | None = None,
    ) -> Outcome:
        text = _sendable(text) or ("The tool failed." if is_error else "(no output)")
        fields = {
            "id": call.id,
            "tool": call.name,
            "ran": ran,
            "is_error": is_error,
            "content": text,
        }
        if bug:
            fields["bug"] = bug
        self.record("tool_result", fields, False)
        return Outcome(call, decision, ran, text, is_error)


def _sendable(text: str) -> str:
    """Text that the API accepts: of bounded length, valid as UTF-8, and not just blanks."""
    if len(text) > MAX_RESULT_CHARS:
        text = f"{text[:MAX_RESULT_CHARS]}\n[cut: {len(text) - MAX_RESULT_CHARS:,} more characters]"
    return "" if text.isspace() else text.encode("utf-8", "replace").decode()
