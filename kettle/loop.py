"""The agent: ask the model, run the tools that it asks for, and repeat until something ends it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from os import PathLike
from typing import Any, Callable

from .audit import AuditLog
from .billing import OverBudget, ask_model
from .errors import InputError, ModelError, RecordError
from .gate import Approver
from .ledger import Ledger, dollars, price_of
from .model import Model, Response
from .policy import Policy, scope_set
from .run import ACTIVE, PAUSED_VERSION, Result, Run
from .tools import ToolRegistry

MAX_TASK_CHARS = 1_000_000
Ending = tuple[str, str]  # a status, with the answer or the reason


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

    def run(self, task: str) -> Result:
        if not isinstance(task, str) or len(task) > MAX_TASK_CHARS:
            raise InputError(f"A task is text of at most {MAX_TASK_CHARS:,} characters.")
        run = Run(self)
        run.messages.append({"role": "user", "content": task})
        return self._recorded(run, "run_start", task)

    def resume(self, paused: dict[str, Any]) -> Result:
        """Go on from a waiting result's `paused`. The waiting call passes the whole gate again."""
        if paused.get("version") != PAUSED_VERSION:
            raise InputError("This paused run is in a format that this kettle does not know.")
        run = Run(self)
        run.restore(paused)
        return self._recorded(run, "run_resume", run.messages[0]["content"])

    def _loop(self, run: Run) -> Ending:
        while run.steps < run.max_steps:
            run.steps += 1
            response = ask_model(self.model, self.system, run)
            if ending := _unusable(response):
                return ending
            run.messages.append({"role": "assistant", "content": response.content})
            if response.stop_reason == "pause_turn":
                continue
            if not response.tool_calls:
                return "done", response.text
            run.pending = response.tool_calls
            if ending := self._use_tools(run):
                return ending
        return "max_steps", f"No answer after {run.max_steps} steps."

    def _use_tools(self, run: Run) -> Ending | None:
        """Give every pending call a result, even a call that is over the limit."""
        ending = None
        for call in run.pending[len(run.results) :]:
            if run.tool_calls >= run.max_tool_calls:
                ending = "max_tool_calls", f"Over the limit of {run.max_tool_calls} tool calls."
            outcome = run.gate.refuse(call, ending[1], "limit") if ending else run.gate.call(call)
            if outcome is None:
                return "waiting", f"{call.name} waits for a person's approval."
            run.tool_calls += 1
            run.outcomes.append(outcome)
            run.results.append(outcome.block())
        run.messages.append({"role": "user", "content": run.results})
        run.pending, run.results = [], []
        return ending

    def _work(self, run: Run) -> Ending:
        if run.depth_left < 0:
            return "error", "Agents are delegating to each other too deeply."
        try:
            return (self._use_tools(run) if run.pending else None) or self._loop(run)
        except OverBudget as error:
            return "budget", str(error)
        except ModelError as error:
            return "error", str(error)

    def _recorded(self, run: Run, event: str, task: str) -> Result:
        """Do the work between a first record and a `run_end`, however it ends."""
        token = ACTIVE.set(run)
        try:
            run.open()
            run.record(event, self._terms(run, task))
            return _end(run, *self._work(run))
        except RecordError as error:
            with suppress(RecordError):
                _end(run, "error", str(error))
            return run.result("error", str(error))
        except BaseException as error:  # Ctrl-C included
            with suppress(RecordError):
                _end(run, "error", f"Stopped by {type(error).__name__}.")
            raise
        finally:
            ACTIVE.reset(token)
            run.close()

    def _terms(self, run: Run, task: str) -> dict[str, Any]:
        terms = {
            "agent": self.name,
            "task": task,
            "scopes": sorted(run.gate.scopes),
            "budget_usd": f"{run.budget.limit:f}",
        }
        return {**terms, "parent": run.parent.id} if run.parent else terms


def _unusable(response: Response) -> Ending | None:
    """Why a reply ends the run unused. A cut-off call may lack half of its arguments."""
    stop, calls = response.stop_reason, response.tool_calls
    if stop == "tool_use" and calls:
        repeats = len({call.id for call in calls}) < len(calls)
        return ("error", "The model gave two tool calls one id.") if repeats else None
    if stop in ("end_turn", "stop_sequence", "pause_turn") and not calls:
        usable = response.text.strip() or stop == "pause_turn"
        return None if usable else ("error", "The model's answer was empty.")
    if stop in ("max_tokens", "model_context_window_exceeded"):
        return "truncated", f"The reply was cut off ({stop})."
    if stop == "refusal":
        return "refused", "The model refused."
    return "error", f"The reply cannot be used: it stopped with {stop} and {len(calls)} tool calls."


def _end(run: Run, status: str, text: str) -> Result:
    fields = {
        "status": status,
        "answer" if status == "done" else "reason": text,
        "model_calls": run.model_calls,
        "cost_usd": f"{run.budget.spent:f}",
    }
    run.record("run_end", fields)
    return run.result(status, text)
