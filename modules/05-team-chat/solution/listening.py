"""A chat message, and the rule for which ones the agent answers."""

from __future__ import annotations

from typing import NamedTuple


class Message(NamedTuple):
    """One chat message. The writer types `text`. The chat platform fills in all the rest."""

    text: str
    user: str  # This is the platform's id for the writer, such as U0101.
    channel: str
    thread: str
    time: float  # This is when the message arrived, in seconds.
    mentioned: bool = True  # Does the message mention @orderbot?
    from_bot: bool = False  # Did a program write it?


def should_answer(message: Message) -> bool:
    # TODO 1: Decide whether the agent answers this message. It should speak only when a person
    # has spoken to it. Every answer costs money, and two bots that answer each other never stop.
    # BEGIN ANSWER
    return message.mentioned and not message.from_bot
    # END ANSWER
