"""An agent is a loop: ask the model, run the tools that it asks for, tell it what they said."""

from __future__ import annotations

import json

from kettle.lab import Todo
from kettle import Model, ToolError, ToolRegistry
from kettle.model import Message


def minimal_loop(
    model: Model, tools: ToolRegistry, task: str, system: str = "", max_steps: int = 5
) -> tuple[str, str, int]:
    """Work on a task. Returns the status, the answer, and how many steps it took."""
    messages: list[Message] = [{"role": "user", "content": task}]
    for step in range(1, max_steps + 1):
        response = model.complete(system, messages, tools.schemas())
        if response.stop_reason == "max_tokens":  # it was cut off, so half a call may be missing
            return "truncated", "", step
        # The model remembers nothing between calls. This list is its whole memory.
        messages.append({"role": "assistant", "content": response.content})

        # TODO 2: If response.tool_calls is empty, the model has answered.
        # Return "done", the response's text, and the step that we are on.
        raise Todo(2)

        # TODO 3: Run every call in response.tool_calls with tools.call(call.name, call.args).
        # Append ONE user message whose content is a list with a block for each call:
        #     {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": False}
        # json.dumps turns what a tool returns into text. If a tool raises ToolError,
        # send the error's text instead, with is_error True, so that the model can recover.
        raise Todo(3)

    return "max_steps", "", max_steps
