"""An agent's answer as a typed value, for `Agent(output=TYPE)`. It is loaded only for that."""

from __future__ import annotations

import json
import re
from typing import Any, NoReturn

from .errors import InputError
from .jsontext import to_json, without_repeats
from .signatures.hints import shape_of

IN_A_CODE_BLOCK = re.compile(r"```(?:json)?\s(.*)```", re.DOTALL)


class Output:
    """Tells the model which JSON to answer with, and reads that answer."""

    def __init__(self, kind: Any) -> None:
        try:
            self.shape = shape_of(kind)
        except ValueError as error:
            raise InputError(f"Cannot use that type as the output: {error}") from None
        self.instructions = (
            "Give your final answer as JSON that fits the following schema, with no other text.\n"
            + to_json(self.shape.schema, ascii_only=False)
        )

    def read(self, answer: str) -> Any:
        """The value in an answer. The message of a ValueError tells the model what is wrong."""
        text = answer.strip()
        if block := IN_A_CODE_BLOCK.fullmatch(text):  # models add one out of habit
            text = block[1]
        try:
            value = json.loads(text, object_pairs_hook=without_repeats, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"it is not valid JSON ({error})") from None
        return self.shape.read(value, "answer")


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")
