"""The rules that the Messages API sets for a conversation, and a conversation's size."""

from __future__ import annotations

from collections.abc import Iterable

from .errors import ModelError
from .jsontext import brief, to_json
from .model import MAX_TOKENS, Block, Message, Schema, ToolCall


class History(list[Message]):
    """A list of messages that only grows, so each one is checked and sized just once."""

    def __init__(self, messages: Iterable[Message] = ()) -> None:
        super().__init__(messages)
        self.checked = 0  # how many messages have passed the rules
        self.size = 0  # their bytes, with the system prompt and the tools
        self.open_calls: list[str] = []
        self.used_ids: set[str] = set()
        self.last_bill = (0, 0)  # the tokens of the last call, and `size` when it was made
        self.schemas: list[Schema] = []
        self.steps = self.tool_calls = self.max_steps = self.max_tool_calls = 0
        self.pending: list[ToolCall] = []  # the calls of the last reply
        self.results: list[Block] = []  # and the results of those that are through the gate


def checked(
    system: str, messages: list[Message], tools: list[Schema], max_tokens: int = MAX_TOKENS
) -> History:
    """The messages as a sized `History`, or a `ModelError` where the API would answer 400."""
    # A plain list may have been edited anywhere since the last call, so it is read in full.
    history = messages if isinstance(messages, History) else History(messages)
    if not 0 < max_tokens <= MAX_TOKENS:
        raise ModelError(f"max_tokens must be from 1 to {MAX_TOKENS:,}, not {max_tokens}.")
    if history.checked == len(history) > 0:
        return history
    new = history[history.checked :]
    for number, message in enumerate(new, history.checked):
        problem = _problem(history, message)
        if problem:
            raise ModelError(f"The API would reject messages[{number}]: {problem}")
    if not history or not _awaits_reply(history[-1]):
        raise ModelError(
            "The API would reject this: the last message must be the user's. After a turn with "
            "tool calls, add a user message that holds a tool_result for each."
        )
    history.size += len(to_json(new if history.checked else [system, tools, new]))
    history.checked = len(history)
    return history


def _awaits_reply(message: Message) -> bool:
    if message["role"] == "user":
        return True
    blocks = message["content"]  # a turn that the server paused is sent back as it came
    return isinstance(blocks, list) and any(b["type"] == "server_tool_use" for b in blocks)


def _problem(history: History, message: Message) -> str | None:
    if not isinstance(message, dict) or message.get("role") not in ("user", "assistant"):
        return 'a message is a dict with "content" and a "role" of "user" or "assistant".'
    content = message.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not blocks or not isinstance(blocks, list):
        return f"content must be text or a list of blocks, and not empty; got {brief(content)}."
    waiting = dict.fromkeys(history.open_calls)
    history.open_calls = []
    for block in blocks:
        problem = _block_problem(history, message["role"], block, waiting)
        if problem:
            return problem
    return _unanswered(waiting) if waiting else None


def _block_problem(
    history: History, role: str, block: Block, waiting: dict[str, None]
) -> str | None:
    kind = block.get("type") if isinstance(block, dict) else None
    if kind is None:
        return f'each block is a dict with a "type"; got {brief(block)}.'
    if kind == "tool_result":
        return _result_problem(role, block, waiting)
    if waiting:
        return _unanswered(waiting)
    if kind == "text" and not str(block.get("text") or "").strip():
        return "text must not be empty or blank."
    if kind == "tool_use":
        if role != "assistant":
            return 'the model\'s own turn goes back with the role "assistant".'
        if block["id"] in history.used_ids:
            return f"the tool call id {block['id']} appears twice. Add each model turn once."
        history.used_ids.add(block["id"])
        history.open_calls.append(block["id"])
    return None


def _result_problem(role: str, block: Block, waiting: dict[str, None]) -> str | None:
    call_id, content = block.get("tool_use_id"), block.get("content", "")
    if role != "user":
        return 'tool results go in a message with the role "user".'
    if not isinstance(call_id, str) or call_id not in waiting:
        return (
            f"tool_use_id {brief(call_id)} answers no open call of the message before it. "
            "Add the model's turn first, then one result for each call.id."
        )
    if not isinstance(content, (str, list)):
        advice = "str(error)" if isinstance(content, Exception) else "json.dumps"
        return f"a tool_result's content must be text, not {type(content).__name__}. Use {advice}."
    if block.get("is_error") and not content:
        return "an error result needs content that says what went wrong."
    del waiting[call_id]
    return None


def _unanswered(waiting: dict[str, None]) -> str:
    return (
        f"no tool_result for {', '.join(waiting)}. All the results of a turn go together "
        "in one user message, right after that turn and ahead of any text."
    )
