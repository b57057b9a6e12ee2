"""The agent's loop: ask the model, run the tools that it asks for, and send it the results."""

from __future__ import annotations

import json

from kettle.lab import Todo
from kettle import Model, ToolError, ToolRegistry
from kettle.model import Message


def minimal_loop(
    model: Model, tools: ToolRegistry, task: str, system: str = "", max_steps: int = 5
) -> tuple[str, str, int]:
    """Work on a task. Return the status, the answer, and the number of steps that it took."""
    messages: list[Message] = [{"role": "user", "content": task}]
    for step in range(1, max_steps + 1):
        response = model.complete(system, messages, tools.schemas())
        if response.stop_reason == "max_tokens":  # The reply was cut off, so we cannot use it.
            return "truncated", "", step
        # The model remembers nothing between steps, so we keep its reply in the list.
        messages.append({"role": "assistant", "content": response.content})

        # TODO 2: If the list response.tool_calls is empty, the model has given its answer.
        # In that case, return three things: the status "done", response.text, and step.
        raise Todo(2)

        # TODO 3: Run every call in response.tool_calls with tools.call(call.name, call.args).
        # Make one block for each call, in which text is json.dumps of what the tool returned:
        #     {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": False}
        # If a tool raises ToolError, use the error's text instead, and set "is_error" to True.
        # Catch only ToolError. Any other exception is a bug, which you need to see.
        # Then append ONE message to messages, with the role "user" and the blocks as its content.
        raise Todo(3)

    return "max_steps", "", max_steps
