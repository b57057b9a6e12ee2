"""A free stand-in for a model: a plain function of the conversation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable, Union

from .billing import price_of
from .conversation import checked
from .jsontext import to_json
from .model import MAX_TOKENS, Block, Message, Response, Schema, ToolCall, Usage

# A script may also return a whole Response, to play a refusal or to report its own usage.
Reply = Union[str, ToolCall, Sequence[Union[str, ToolCall]], Response]
Script = Callable[[str, list[Message], list[Schema]], Reply]

BYTES_PER_TOKEN = 4  # a rule of thumb for English, good for an estimate and never for a bound
TOOL_PROMPT_TOKENS = 286  # what the API adds to a request that offers tools (Opus 5's figure)


class ScriptedModel:
    """Calls `script(system, messages, tools)`. Costs nothing unless `price_as` names a model."""

    def __init__(self, script: Script, price_as: str | None = None) -> None:
        price_of(price_as)  # an unknown name fails here, not in the middle of a run
        self.script = script
        self.price_id = price_as

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        return _input_tokens(checked(system, messages, tools).size(), tools)

    def complete(
        self,
        system: str,
        messages: list[Message],
        tools: list[Schema],
        max_tokens: int = MAX_TOKENS,
    ) -> Response:
        conversation = checked(system, messages, tools, max_tokens)
        reply = self.script(system, messages, tools)
        if isinstance(reply, Response):
            return reply
        content = _blocks(reply, turn=len(messages))
        tokens = len(to_json(content)) // BYTES_PER_TOKEN + 1
        usage = Usage(_input_tokens(conversation.size(), tools), min(tokens, max_tokens))
        response = Response(content, "end_turn", usage)
        if tokens > max_tokens:
            response.stop_reason = "max_tokens"
        elif response.tool_calls:
            response.stop_reason = "tool_use"
        return response


def _input_tokens(size: int, tools: list[Schema]) -> int:
    return size // BYTES_PER_TOKEN + (TOOL_PROMPT_TOKENS if tools else 0)


def _blocks(reply: object, turn: int) -> list[Block]:
    parts = reply if isinstance(reply, list) else [reply]
    blocks: list[Block] = []
    for number, part in enumerate(parts, 1):
        if isinstance(part, ToolCall):
            call_id = part.id or f"call_{turn}_{number}"
            blocks.append(
                {"type": "tool_use", "id": call_id, "name": part.name, "input": part.args}
            )
        elif not isinstance(part, str):
            raise TypeError(f"A script returns text, a ToolCall or a list of them, not {part!r}.")
        elif part.strip():
            blocks.append({"type": "text", "text": part})
    return blocks
