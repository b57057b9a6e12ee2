"""A question to a person about one tool call, and that person's answer."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import Callable, NamedTuple, Optional, Union

from .errors import InputError
from .model import ToolCall
from .policy import Decision


class Question(NamedTuple):
    """A call that needs a person's approval, and the `ask` decision that says why."""

    call: ToolCall
    decision: Decision

    @property
    def reason(self) -> str:
        """Why a person is asked, in the words of the policy or the check, never the model's."""
        return self.decision.reason


class Approval(NamedTuple):
    """A person's answer to a question."""

    approved: bool
    person: str
    time: str
    why: str = ""


# It is given the call and the reason for asking. None means "no answer yet".
Approver = Callable[[ToolCall, str], Union[Approval, None, Awaitable[Optional[Approval]]]]


def check_answer(answer: object) -> None:
    """Raise `InputError` for an answer such as a bare True, which would leave the log no name."""
    if answer is not None and not isinstance(answer, Approval):
        raise InputError(f"An answer is an Approval(approved, person, time), not {answer!r}.")
