"""Tells whether a message is, for a model's purposes, the one that a recording has.

Wording and spacing may differ. Facts may not, because the recorded reply rests on them.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache
from os.path import commonprefix
from typing import Any

from .conversation import CORRECTION
from .jsontext import brief
from .messages import blocks_of, text_of
from .model import Block, Message
from .run import current_run

NUMBER = r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*"
MEANINGFUL = re.compile(rf"""{NUMBER}|\w+|[^\s.,;:!?'"‘’“”()\[\]{{}}#*-]""")  # keeps $ and <
BAD_NEWS = re.compile(r"\b(not?|never|nothing|cannot|unable|fail\w*|refused|denied|error)\b|n't")
MISSING = object()


def gist(message: Message) -> str:
    """A message's words, numbers and signs, without its letter case, spacing and punctuation."""
    text = " ".join(text_of(block) for block in blocks_of(message) if block["type"] == "text")
    if text.startswith(CORRECTION):
        return CORRECTION
    value = _read(text)
    plain = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return " ".join(MEANINGFUL.findall(plain.casefold()))


def tools_that_change() -> set[str]:
    """The current run's tools that change the world. Outside a run we know of none."""
    run = current_run()
    tools = run.gate.tools.by_name.values() if run else ()
    return {tool.name for tool in tools if not tool.read_only}


def difference(
    recorded: Message, messages: list[Message], index: int, changing: set[str]
) -> str | None:
    """How `messages[index]` differs from the recorded message in a way that matters, or None."""
    message = messages[index]
    if message["role"] != recorded["role"] or _calls(message) != _calls(recorded):
        return "The conversation holds other replies than those that were recorded."
    if gist(message) != gist(recorded):
        now, then = _around_difference(gist(message), gist(recorded))
        return f"A message says {now}, where the recording has {then}."
    results, names = _results(message), _calls(messages[index - 1])
    for call_id, then_result in _results(recorded).items():
        tool = names.get(call_id, ("a tool",))[0]
        if why := _result_difference(results.get(call_id, {}), then_result, tool in changing):
            return f"{tool} {why}."
    return None


def _calls(message: Message) -> dict[str, tuple[Any, ...]]:
    uses = (block for block in blocks_of(message) if block["type"] == "tool_use")
    return {use["id"]: (use["name"], use["input"]) for use in uses}


def _results(message: Message) -> dict[str, Block]:
    results = (block for block in blocks_of(message) if block["type"] == "tool_result")
    return {result["tool_use_id"]: result for result in results}


def _result_difference(now: Block, then: Block, only_confirms: bool) -> str | None:
    if _outcome(now) != _outcome(then):
        return (
            f"{_outcome(now)} ({brief(_read(text_of(now)))}), but in the recording it "
            f"{_outcome(then)} ({brief(_read(text_of(then)))})"
        )
    if now.get("is_error"):  # an error is an error, in whatever words
        return None
    return _value_difference(_read(text_of(now)), _read(text_of(then)), only_confirms, "")


def _outcome(result: Block) -> str:
    if not result.get("is_error"):
        return "worked"
    return "was denied" if text_of(result).startswith("Denied") else "failed"


def _value_difference(now: Any, then: Any, only_confirms: bool, where: str) -> str | None:
    """The first place at which two results hold different data."""
    if now == then:
        return None
    if isinstance(now, list) and isinstance(then, list):
        now, then = dict(enumerate(now)), dict(enumerate(then))
    if isinstance(now, dict) and isinstance(then, dict):
        for key in {**then, **now}:
            pair = now.get(key, MISSING), then.get(key, MISSING)
            if why := _value_difference(*pair, False, f"{where}[{brief(key)}]"):
                return why
        return None
    shown = _shown(now), _shown(then)
    if isinstance(now, str) and isinstance(then, str):
        if now.split() == then.split() or (only_confirms and _same_news(now, then)):
            return None
        shown = _around_difference(now, then)
    return f"returned {shown[0]}{where and f' at {where}'}, where the recording has {shown[1]}"


def _shown(value: Any) -> str:
    return "nothing" if value is MISSING else brief(value)


def _same_news(now: str, then: str) -> bool:
    """A sentence that confirms an action may be put in other words, but not with other facts."""
    is_sentence = any(re.search(r" |[.!]$", text.strip()) for text in (now, then))
    return is_sentence and _facts(now) == _facts(then)


def _facts(sentence: str) -> tuple[set[str], bool]:
    """Its numbers, in which 24.00 is 24, and whether it says that something did not happen."""
    numbers = {re.sub(r"\.00?$", "", number) for number in re.findall(NUMBER, sentence)}
    return numbers, bool(BAD_NEWS.search(sentence.lower()))


def _around_difference(now: str, then: str) -> tuple[str, str]:
    """Long texts may be alike for pages, so show them from just before they part."""
    start = max(len(commonprefix([now, then])) - 30, 0)
    dots = "..." if start else ""
    return brief(dots + now[start:]), brief(dots + then[start:])


@lru_cache(maxsize=4096)  # every step of a conversation compares all the earlier ones again
def _read(text: str) -> Any:
    """The value of a text that is JSON, and otherwise the text itself."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    return _read(value) if isinstance(value, str) else value  # json.dumps may have wrapped it
