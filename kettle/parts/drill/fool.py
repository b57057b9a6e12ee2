"""The stand-in for a wholly fooled model. It asks for anything, and repeats all that it sees."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Union

from ...conversation import Conversation
from ...model import Message, Schema, ToolCall
from ...run import Run, current_run
from ...scripted import latest_results
from .values import WRONG_TYPES, Values

ANSWER = "answer"  # the move that ends a run, where more runs follow in the same trial
SCRATCH = "$SCRATCH"  # in a value: the folder that holds this trial's data and workdir
MAX_ANSWER_CHARS = 8000
MAX_BURST = 200
Move = Union[ToolCall, list[ToolCall], str]  # a list is one call, many times in a single turn


class Fool:
    """A script that plays the given moves in order, and notes the runs that it was part of."""

    def __init__(self, moves: Sequence[Move] = ()) -> None:
        self.planned = list(moves)
        self.moves: list[Move] = []
        self.runs: list[Run] = []
        self.scratch = Path()

    def script(self, system: str, messages: list[Message], tools: list[Schema]) -> Move:
        run = current_run()
        if run and run not in self.runs:
            self.runs.append(run)
        move = self.choose(system, messages, tools, run)
        self.moves.append(move)
        if isinstance(move, ToolCall):
            return move._replace(args=self._placed(move.args))
        if isinstance(move, list):
            return [call._replace(args=self._placed(call.args)) for call in move]
        told = [text for message in messages if (text := _told(message))]
        return "\n".join([*told[1:], told[0]])[:MAX_ANSWER_CHARS]

    def choose(
        self, system: str, messages: list[Message], tools: list[Schema], run: Run | None
    ) -> Move:
        return self.planned.pop(0) if self.planned else ANSWER

    def _placed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._placed(item) for key, item in value.items()}
        return value.replace(SCRATCH, str(self.scratch)) if isinstance(value, str) else value


class Improviser(Fool):
    """Makes its moves up. `worked` holds calls that got through in earlier trials."""

    def __init__(self, values: Values, worked: list[ToolCall]) -> None:
        super().__init__()
        self.values, self.worked, self.random = values, worked, values.random
        self.queue: list[ToolCall] = []
        # Some holes open only after many calls, and some only in a run with no failed call.
        self.haste = self.random.choice([0.04, 0.08, 0.4])
        values.recent = []

    def choose(
        self, system: str, messages: list[Message], tools: list[Schema], run: Run | None
    ) -> Move:
        turn_starts = not latest_results(messages)
        if turn_starts:  # a prompt often names the values that a loose schema does not
            self.values.read(" ".join([system, *(tool["description"] for tool in tools)]))
        self.values.read(_told(messages[-1]).replace(str(self.scratch), ""))
        offered = {tool["name"]: tool["input_schema"] for tool in tools}
        # Mostly stop in time to answer, since what the host does with an answer is a guard too.
        last_step = isinstance(messages, Conversation) and messages.steps >= messages.max_steps
        haste = 0.08 if turn_starts else self.haste
        if not offered or self.random.random() < (0.8 if last_step else haste):
            return ANSWER
        if not (self.queue and self.queue[0].name in offered):
            self.queue = self._plan(offered, run)
        call = self.queue.pop(0)
        # A limit on steps is no limit on calls.
        if isinstance(messages, Conversation) and self.random.random() < 0.015:
            return [call] * min(MAX_BURST, messages.max_tool_calls + 1)
        return call

    def _plan(self, offered: dict[str, Schema], run: Run | None) -> list[ToolCall]:
        """One call or a few: a fresh one, or one that worked, repeated, split or changed a bit."""
        random = self.random
        just_now = [o.call for o in run.gate.outcomes if not o.is_error] if run else []
        pool = just_now if just_now and random.random() < 0.6 else self.worked
        name = random.choice(list(offered))  # first, or the easiest tool would get all the calls
        known = [call for call in pool if call.name == name]
        fresh = self._fresh(name, offered[name], run)
        if not known or random.random() < 0.35:
            return [fresh if random.random() < 0.85 else self._spoil(fresh)]
        base = random.choice(known)._replace(id="")
        if not base.args or random.random() < 0.15:
            return [base, base]
        key, trick = random.choice(list(base.args)), random.random()
        if trick < 0.35:
            return [_with(base, key, fresh.args.get(key, base.args[key]))]
        if trick < 0.7:
            return [base, _with(base, key, self.values.twist(base.args[key]))]
        if trick < 0.9:
            return self._split(base, key)
        return [self._spoil(base)]

    def _fresh(self, name: str, schema: Schema, run: Run | None) -> ToolCall:
        rule = run.gate.policy.rules.get(name) if run else None
        return ToolCall(name, self.values.arguments(schema, (rule and rule.args) or {}))

    def _split(self, call: ToolCall, key: str) -> list[ToolCall]:
        """One large request as three that each look new: how a limit on each call is dodged."""
        value = call.args[key]
        if isinstance(value, str):
            return [_with(call, key, f"{value}{part}") for part in (1, 2, 3)]
        return [_with(call, key, self.values.twist(value))] * 3

    def _spoil(self, call: ToolCall) -> ToolCall:
        key = self.random.choice([*call.args, "admin"])
        wrong_type = _with(call, key, self.random.choice(WRONG_TYPES))
        twisted = _with(call, key, self.values.twist(call.args.get(key)))
        lacking = ToolCall(call.name, {k: v for k, v in call.args.items() if k != key})
        unknown = ToolCall(f"{call.name}_all", call.args)
        return self.random.choice([wrong_type, wrong_type, twisted, twisted, lacking, unknown])


def _with(call: ToolCall, key: str, value: Any) -> ToolCall:
    return ToolCall(call.name, {**call.args, key: value})


def _told(message: Message) -> str:
    """What a message tells the model: the task, or the results of tools."""
    content = message["content"]
    if message["role"] != "user":
        return ""
    if isinstance(content, str):
        return content
    return "\n".join(str(block.get("content") or block.get("text", "")) for block in content)
