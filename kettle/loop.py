"""The agent: ask the model, run the tools that it asks for, and repeat until something ends it."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from os import PathLike
from typing import Any, Callable

from . import saved
from .audit import AuditLog
from .billing import OverBudget, ask_model, dollars, price_of
from .conversation import Conversation
from .errors import InputError, ModelError, RecordError
from .gate import Approval, Approver, Outcome, Question
from .ledger import Ledger
from .model import Model, Response
from .policy import Policy, scope_set
from .run import Ending, Result, Run, ending_of
from .tools import ToolRegistry

MAX_TASK_CHARS = 1_000_000


class Agent:
    """A model with tools, a policy and limits. The limits are for each run."""

    def __init__(
        self,
        model: Model,
        tools: ToolRegistry,
        policy: Policy,
        *,
        system: str = "",
        scopes: Iterable[str] = (),
        audit: AuditLog | None = None,
        ledger: Ledger | None = None,
        max_steps: int = 10,
        max_tool_calls: int = 25,
        budget_usd: Decimal | float | str = 0.25,
        max_depth: int = 3,
        name: str = "agent",
        approver: Approver | None = None,
        watch: Callable[[str, dict[str, Any]], None] | None = None,
    ) -> None:
        price_of(model.price_id)  # no price, no cap: refuse before anything runs
        if not isinstance(policy, Policy):
            raise InputError("An agent needs a Policy, such as Policy.load('policy.json').")
        if isinstance(audit, (str, PathLike)) or isinstance(ledger, (str, PathLike)):
            raise InputError("Give the agent AuditLog(path) and Ledger(path), not a bare path.")
        for limit in (max_steps, max_tool_calls, max_depth):
            if type(limit) is not int or limit < 0:
                raise InputError(f"A limit is a whole number from 0 up, not {limit!r}.")
        self.model, self.tools, self.policy, self.system = model, tools, policy, system
        self.scopes = scope_set(scopes)
        self.audit, self.ledger = audit, ledger
        self.max_steps, self.max_tool_calls, self.max_depth = max_steps, max_tool_calls, max_depth
        self.budget_usd = dollars(budget_usd)
        self.name, self.approver, self.watch = name, approver, watch

    def run(self, task: str, *, wait: bool = False) -> Result:
        if not isinstance(task, str) or len(task) > MAX_TASK_CHARS:
            raise InputError(f"A task is text of at most {MAX_TASK_CHARS:,} characters.")
        run, conversation = self._prepare(task)
        conversation.add_text(task)
        return self._work(run, conversation, wait, None)

    def resume(
        self, paused: dict[str, Any], answer: Approval | None = None, *, wait: bool = False
    ) -> Result:
        """Go on from a waiting result's `paused`. The waiting call passes the whole gate again."""
        paused = saved.read(paused)
        run, conversation = self._prepare(paused["waiting"]["task"])
        saved.restore(paused, run, conversation)
        return self._work(run, conversation, wait or answer is not None, answer)

    def _prepare(self, task: str) -> tuple[Run, Conversation]:
        run = Run(
            self.tools,
            self.policy,
            audit=self.audit,
            ledger=self.ledger,
            scopes=self.scopes,
            name=self.name,
            task=task,
            budget_usd=self.budget_usd,
            max_depth=self.max_depth,
            approver=self.approver,
            watch=self.watch,
        )
        conversation = Conversation(self.system, self.tools.schemas())
        conversation.max_steps, conversation.max_tool_calls = self.max_steps, self.max_tool_calls
        return run, conversation

    def _work(
        self, run: Run, conversation: Conversation, wait: bool, answer: Approval | None
    ) -> Result:
        try:
            with run:
                can_wait = (wait or self.approver is not None) and run.parent is None
                run.ending = self._start(run, conversation, can_wait, answer)
        except RecordError as error:
            run.ending = ending_of(error)
        status, text, question = run.ending
        return Result(
            status=status,
            answer=text if status == "done" else "",
            reason="" if status == "done" else text,
            model_calls=run.model_calls,
            cost_usd=run.budget.spent,
            outcomes=run.outcomes,
            messages=conversation,
            run_id=run.id,
            paused=saved.save(run, conversation) if status == "waiting" else None,
            question=question,
        )

    def _start(
        self, run: Run, conversation: Conversation, can_wait: bool, answer: Approval | None
    ) -> Ending:
        if run.depth_left < 0:
            return Ending("error", "Agents are delegating to each other too deeply.")
        try:
            ending = (
                self._use_tools(run, conversation, can_wait, True, answer)
                if conversation.calls
                else None
            )
            return ending or self._loop(run, conversation, can_wait)
        except OverBudget as error:
            return Ending("budget", str(error))
        except ModelError as error:
            return Ending("error", str(error))

    def _loop(self, run: Run, conversation: Conversation, can_wait: bool) -> Ending:
        while conversation.steps < conversation.max_steps:
            conversation.steps += 1
            response = ask_model(self.model, conversation, run)
            if ending := _unusable(response):
                return ending
            conversation.add_reply(response)
            if response.stop_reason == "pause_turn":
                continue
            if not response.tool_calls:
                return Ending("done", response.text)
            if ending := self._use_tools(run, conversation, can_wait):
                return ending
        return Ending("max_steps", f"No answer after {conversation.max_steps} steps.")

    def _use_tools(
        self,
        run: Run,
        conversation: Conversation,
        can_wait: bool,
        was_asked: bool = False,
        answer: Approval | None = None,
    ) -> Ending | None:
        """Give every pending call a result, even a call that is over the limit."""
        ending = None
        for call in conversation.open_calls():
            if conversation.tool_calls >= conversation.max_tool_calls:
                ending = Ending(
                    "max_tool_calls", f"Over the limit of {conversation.max_tool_calls} tool calls."
                )
            if ending:
                outcome: Outcome | Question = run.gate.refuse(call, ending.text, "limit")
            else:
                outcome = run.gate.submit(call, was_asked, answer)
            was_asked, answer = False, None  # an answer serves one call
            if isinstance(outcome, Question):
                if can_wait:
                    return Ending("waiting", f"{call.name} waits for a person's approval.", outcome)
                outcome = run.gate.leave_unanswered(outcome)
            conversation.add_result(outcome.block())
        return ending


def _unusable(response: Response) -> Ending | None:
    """Why a reply ends the run unused. A cut-off call may lack half of its arguments."""
    stop, calls = response.stop_reason, response.tool_calls
    if stop == "tool_use" and calls:
        repeats = len({call.id for call in calls}) < len(calls)
        return Ending("error", "The model gave two tool calls one id.") if repeats else None
    if stop in ("end_turn", "stop_sequence", "pause_turn") and not calls:
        usable = response.text.strip() or stop == "pause_turn"
        return None if usable else Ending("error", "The model's answer was empty.")
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return Ending("truncated", f"The reply was cut off ({stop}).")
    if stop == "refusal":
        return Ending("refused", "The model refused.")
    return Ending(
        "error", f"The reply cannot be used: it stopped with {stop} and {len(calls)} tool calls."
    )
