"""The messages of a conversation so far, and how far the current turn has got.

Each turn makes a new `Conversation` from the messages before it. It decides nothing: the policy,
the budget and the record belong to the run.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .errors import ModelError
from .jsontext import to_json
from .messages import MessageRules, awaits_reply
from .model import MAX_TOKENS, Block, Message, Response, Schema, ToolCall
from .stopping import Ending

CORRECTION = "Your answer cannot be used: "
OVERHEAD_TOKENS = 1000  # the API's own tool prompt; the largest published figure is 804


class Conversation(list[Message]):
    """A list of messages that only grows, so that each one is checked and measured just once."""

    def __init__(self, system: str, tools: list[Schema], messages: Iterable[Message] = ()) -> None:
        super().__init__(messages)
        self.system = system
        self.tools = tools
        # A turn lasts from one task to its answer. These four are its counts, and the limits
        # that the agent gives it.
        self.steps = self.max_steps = 0
        self.call_count = self.max_tool_calls = 0
        self.calls: list[ToolCall] = []  # what the last reply asked for, until all have results
        self.results: list[Block] = []  # the results that those calls have so far
        # To reserve money, a model needs an upper bound on a request's tokens. That is the tokens
        # of the last bill, plus one for each byte since. `billed_size` is what that bill covered.
        self.billed_tokens = self.billed_size = 0
        self._prompt_is_billed = False
        self.size = 0  # the bytes of the whole request, when it was last measured
        self._prompt_size = 0  # of those, the bytes of the system prompt and the tools
        self._messages_size = 0  # and those of the messages
        self._rules = MessageRules()
        self.bookmark: Any = None  # a model may keep its place here, from one step to the next

    def add_text(self, text: str) -> None:
        """Add a message from the user's side, such as a task."""
        self.append({"role": "user", "content": text})

    def add_correction(self, problem: str) -> None:
        """Tell the model what is wrong with the form of its answer, so that it tries again."""
        self.add_text(f"{CORRECTION}{problem}. Answer again, with the JSON alone.")

    def add_reply(self, response: Response) -> None:
        """Add the model's reply unchanged. Each call in it now needs a result."""
        self.append({"role": "assistant", "content": response.content})
        self.calls = response.tool_calls
        self.billed_tokens = response.usage.all_input_tokens + response.usage.output_tokens
        self.billed_size = self._messages_size
        self._prompt_is_billed = True

    def open_calls(self) -> list[ToolCall]:
        """The calls of the last reply that have no result yet."""
        return self.calls[len(self.results) :]

    def add_result(self, block: Block) -> None:
        """Give the first open call its result. When all have one, they go in as one message."""
        self.call_count += 1
        self.results.append(block)
        if len(self.results) == len(self.calls):
            self.append({"role": "user", "content": self.results})
            self.calls, self.results = [], []

    def validate_and_measure(self, system: str, tools: list[Schema]) -> None:
        """Check and measure the new messages. Raise `ModelError` where the API would answer 400."""
        if self.size and self._rules.checked == len(self):
            return  # a model checks a request once to bound its size, and again to send it
        new = self[self._rules.checked :]
        for message in new:
            self._rules.check(message)
        if not self or not awaits_reply(self[-1]):
            raise ModelError(
                "The API would reject this: the last message must be the user's. After a turn with "
                "tool calls, add a user message that holds a tool_result for each."
            )
        if not self._prompt_size:
            self._prompt_size = _size_of_prompt(system, tools)
        self._messages_size += len(to_json(new))
        self.size = self._prompt_size + self._messages_size

    def trust_checks_of(self, earlier: list[Message]) -> None:
        """Skip what the turn before has checked, so that a long conversation does not slow down."""
        if isinstance(earlier, Conversation):
            self._rules, self._messages_size = earlier._rules.copy(), earlier._messages_size

    def compare_with_the_bill(self) -> None:
        """If stored messages were trimmed or edited, the last bill covers none of them."""
        replies = [
            index for index, message in enumerate(self) if message.get("role") == "assistant"
        ]
        if not replies or len(to_json(self[: replies[-1]])) != self.billed_size:
            self.billed_size = 0

    def most_tokens(self) -> int:
        """The last bill, which covers hidden thinking, and a token for every byte added since."""
        # A new turn may have another system prompt and other tools than the last bill covered.
        prompt_size = 0 if self._prompt_is_billed else self._prompt_size
        new_size = prompt_size + self._messages_size - self.billed_size
        return self.billed_tokens + new_size + OVERHEAD_TOKENS


# An agent sends the same system prompt and tools in every run, so we remember their last size.
_last_prompt: tuple[str | None, list[Schema], int] = (None, [], 0)


def _size_of_prompt(system: str, tools: list[Schema]) -> int:
    global _last_prompt
    last_system, last_tools, size = _last_prompt
    if (system, tools) != (last_system, last_tools):
        size = len(to_json([system, tools])) + len(", ")  # the comma before the messages
        _last_prompt = (system, list(tools), size)
    return size


def checked(
    system: str, messages: list[Message], tools: list[Schema], max_tokens: int = MAX_TOKENS
) -> Conversation:
    """What a model was given, as a measured `Conversation` that the API would accept."""
    if not 0 < max_tokens <= MAX_TOKENS:
        raise ModelError(f"max_tokens must be from 1 to {MAX_TOKENS:,}, not {max_tokens}.")
    if not isinstance(system, str):
        raise ModelError(f"The system prompt must be text, not {type(system).__name__}.")
    if not isinstance(messages, Conversation):
        # A plain list may have been edited anywhere since the last call, so it is read in full.
        messages = Conversation(system, tools, messages)
    messages.validate_and_measure(system, tools)
    return messages


def why_unusable(response: Response) -> Ending | None:
    """How the run ends if a reply cannot be used. A cut-off call may lack half of its arguments."""
    stop_reason, calls = response.stop_reason, response.tool_calls
    if stop_reason == "tool_use" and calls:
        has_repeats = len({call.id for call in calls}) < len(calls)
        return Ending("error", "The model gave two tool calls one id.") if has_repeats else None
    if stop_reason in ("end_turn", "stop_sequence", "pause_turn") and not calls:
        is_usable = response.text.strip() or stop_reason == "pause_turn"
        return None if is_usable else Ending("error", "The model's answer was empty.")
    if stop_reason == "max_tokens":
        return Ending("truncated", "The reply was cut off (max_tokens).")
    if stop_reason == "model_context_window_exceeded":
        return Ending("truncated", "The reply was cut off, because it filled the context window.")
    if stop_reason == "refusal":
        return Ending("refused", "The model refused.")
    found = f"it stopped with {stop_reason} and {len(calls)} tool calls"
    return Ending("error", f"The reply cannot be used: {found}.")
