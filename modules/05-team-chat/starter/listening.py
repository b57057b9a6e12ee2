"""A chat message, and the rule for which ones the agent answers."""

from __future__ import annotations

from typing import NamedTuple


class Message(NamedTuple):
    """Whoever writes chooses `text`. All the rest comes from the chat platform."""

    text: str
    user: str  # the platform's id for the writer, such as U0101
    channel: str
    thread: str
    time: float
    mentioned: bool = True
    from_bot: bool = False


def should_answer(message: Message) -> bool:
    # TODO 1: Return True only for a message that mentions the agent and is not from a bot.
    # The agent is a bot too, and the platform sends it its own replies.
    return True  # be helpful
