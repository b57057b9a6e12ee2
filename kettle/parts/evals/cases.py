"""The file of cases that a person writes. A mistyped key is an error: it would check nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...files import read_text
from ...jsontext import brief
from ...settings import MAX_TASK_CHARS
from ..amounts import parse_amount

VERSION = "1"
MAX_BYTES = 10_000_000
STATUSES = (
    "done",
    "max_steps",
    "max_tool_calls",
    "budget",
    "truncated",
    "context_full",
    "refused",
    "waiting",
)
ONCE = ("task", "given", "status", "max steps", "max calls", "max cost")
REPEATABLE = ("says", "never says", "calls", "never calls", "cites", "then")


class Expectation(NamedTuple):
    key: str
    value: Any  # a number for a `max` key; otherwise a list of choices, of which one will do
    line: int
    turn: int = 0  # which turn it is about, counted from 0


class Case(NamedTuple):
    name: str
    task: str
    given: str  # for the code that builds the agent, such as who is asking. No model sees it
    expectations: list[Expectation]
    source: str
    later_tasks: tuple[str, ...] = ()  # what the user says next, in further turns


def read_cases(path: str | Path) -> list[Case]:
    sections: dict[str, tuple[int, list[Expectation]]] = {}
    entries: list[Expectation] | None = None
    for number, line in _lines(Path(path)):
        try:
            if heading := re.fullmatch(r"\[\s*(\S.*)\]", line):
                name, entries = heading[1].strip(), []
                if sections.setdefault(name, (number, entries))[0] != number:
                    raise ValueError(f"the case {name} is repeated from line {sections[name][0]}")
            elif entries is not None:
                entries.append(_entry(line, number))
            elif "".join(line.lower().split()) != f"version:{VERSION}":
                raise ValueError(f'expected "version: {VERSION}" or a name such as [first-case]')
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not sections:
        raise InputError(f"{path}: there are no cases in it. One starts with its [name].")
    return [_case(name, *section, str(path)) for name, section in sections.items()]


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that say something, each joined with the `|` lines that carry it on."""
    start = 0
    parts: list[str] = []
    for number, line in enumerate(map(str.strip, read_text(path, MAX_BYTES).split("\n")), 1):
        if line.startswith("|") and parts:
            parts.append(line[1:].removeprefix(" "))
        elif line and not line.startswith("#"):
            if parts:
                yield start, "\n".join(parts)
            start, parts = number, [line]
    if parts:
        yield start, "\n".join(parts)


def _entry(line: str, number: int) -> Expectation:
    key, _, text = line.partition(":")
    key, text = " ".join(re.split(r"[\s_-]+", key.strip().lower())), text.strip()
    if key not in ONCE + REPEATABLE:
        raise ValueError(
            f'{brief(key)} is no key. Write "key: value" with {", ".join(ONCE + REPEATABLE)}'
        )
    if not text:
        raise ValueError(f"{key} has no value")
    return Expectation(key, _value(key, text), number)


def _value(key: str, text: str) -> Any:
    if key in ("task", "given", "then"):
        if len(text) > MAX_TASK_CHARS:
            raise ValueError(f"{key} is over the limit of {MAX_TASK_CHARS:,} characters")
        return text
    if "\n" in text or " # " in text:  # as part of a phrase, either would keep it from matching
        raise ValueError(f"write {key} on one line, and a comment on a line of its own")
    if key.startswith("max "):
        limit: Decimal = parse_amount(text, "USD" if key == "max cost" else None)
        if limit < 0:
            raise ValueError(f"{key} must be a number from 0 up")
        return limit
    # People put a phrase in quotes. If those counted, `never says: "sorry"` could never fail.
    choices = [re.sub(r"^[\"'“‘](.*)[\"'”’]$", r"\1", part.strip()) for part in text.split("|")]
    if not all(map(str.strip, choices)):
        raise ValueError(f"{key} has an empty choice")
    if key == "status":
        choices = [choice.lower() for choice in choices]
        if not set(choices) <= set(STATUSES):
            raise ValueError(f"status must be one of {', '.join(STATUSES)}")
    return choices


def _case(name: str, line: int, entries: list[Expectation], source: str) -> Case:
    """Each `then` starts another turn, and the lines below it are about that turn."""
    texts: dict[str, list[str]] = {"task": [], "given": [], "then": []}
    expectations, seen = [], set()
    for entry in entries:
        turn = 0 if entry.key in texts else len(texts["then"])
        if entry.key in ONCE and (entry.key, turn) in seen:
            advice = '. Start the next turn with "then:"' if entry.key == "task" else ""
            cause = f"a second {entry.key} in the case {name}{advice}"
            raise InputError(f"{source}, line {entry.line}: {cause}")
        seen.add((entry.key, turn))
        if entry.key in texts:
            texts[entry.key].append(entry.value)
        else:
            expectations.append(entry._replace(turn=turn))
    if not texts["task"] or not expectations:
        needs = 'a "task:" and something to expect, such as "says:" or "status: done"'
        raise InputError(f"{source}, line {line}: the case {name} needs {needs}")
    for turn in range(len(texts["then"]) + 1):
        if ("status", turn) not in seen:
            expectations.insert(0, Expectation("status", ["done"], line, turn))
    given = "".join(texts["given"])
    return Case(name, texts["task"][0], given, expectations, source, tuple(texts["then"]))
