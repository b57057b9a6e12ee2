"""Graders look at what a run said and at what it did. Each gives the reason for a failure."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterator

from ...run import Result
from ...scripted import this_turn
from .cases import Case, Expectation

CITATION = re.compile(r"\[source: *((?:[^\[\]\n]|\[[^\[\]\n]*\]){1,1000})\]", re.IGNORECASE)
LINE_NUMBERS = re.compile(r"(?::|,? lines? )\d+(?:[-–]\d+)?$")
SOURCE_ARGUMENTS = ("path", "file", "name", "id", "url")  # not "query": a search is no read
UNSPACED = "\u2e80"  # scripts from here on, such as Chinese, put no space between words
DASHES = str.maketrans(dict.fromkeys("\u2010\u2012\u2013\u2212", "-"))  # the last is the minus sign
# Marks in pairs around words. An underscore inside a word, as in snake_case, is no mark.
STARS = re.compile(r"(?<![a-z0-9])\*(?=\S)([^*]+)(?<=\S)\*")
INSIDE_A_WORD = r"(?<=[^\W_])_+(?=[^\W_])"
UNDERSCORES = re.compile(rf"(?<!\w)(_{{1,3}})(?=[^\s_])((?:[^_]|{INSIDE_A_WORD})+)(?<=\S)\1(?!\w)")
NUMBER_START = re.compile(r"[$€£¥]? ?\d")


def failures(case: Case, turns: list[Result]) -> list[str]:
    """Why a trial, with one result for each turn, failed its case. Empty if it passed."""
    found: list[str] = []
    for number in range(len(turns)):
        wishes = [wish for wish in case.expectations if wish.turn == number]
        prefix = f"in turn {number + 1}, " if case.later_tasks else ""
        found += [prefix + why for why in _failures_of_last(turns[: number + 1], wishes)]
    if len(turns) <= len(case.later_tasks):
        found.append(f"it never reached turn {len(turns) + 1}")
    return found


def _failures_of_last(turns: list[Result], wishes: list[Expectation]) -> list[str]:
    """How the last of these turns failed. It may cite what any of them read."""
    result = turns[-1]
    cited = {_place(source) for source in CITATION.findall(result.answer)}
    answer = _plain(result.answer)
    found = [why for wish in wishes for why in _unmet(wish, result, answer, cited)]
    if cited:
        unread = sorted(cited.difference(*map(_places_read, turns)))
        found += [f"it cites {source}, which it never read" for source in unread]
    return found


def _unmet(wish: Expectation, result: Result, answer: str, cited: set[str]) -> Iterator[str]:
    key, value = wish.key, wish.value
    if key.startswith("max "):
        used = {
            "max steps": sum(
                message["role"] == "assistant" for message in this_turn(result.messages)
            ),
            "max calls": len(result.outcomes),
            "max cost": result.cost_usd,
        }[key]
        if used > value:
            yield f"{key} is {value}, but it took {used}"
    elif key == "status":
        if result.status not in value:
            yield f"it ended as {result.status}, not {' or '.join(value)}. {result.reason}".strip()
    else:
        held = [choice for choice in value if _holds(key, choice, result, answer, cited)]
        if key.startswith("never ") and held:
            yield f'it {key.removeprefix("never ")} "{held[0]}"'
        elif not key.startswith("never ") and not held:
            yield f"it never {key} " + " or ".join(f'"{choice}"' for choice in value)


def _holds(key: str, choice: str, result: Result, answer: str, cited: set[str]) -> bool:
    if key.endswith("says"):
        return _has_phrase(answer, _plain(choice))
    if key.endswith("calls"):  # a call that was denied had no effect, so it does not count
        return any(outcome.ran and outcome.call.name == choice for outcome in result.outcomes)
    return _place(choice) in cited


def _has_phrase(text: str, phrase: str) -> bool:
    """As whole words and whole numbers: not `correct` in `incorrect`, nor `5` in `2.5` or `-5`."""
    start = text.find(phrase)
    while start >= 0:
        end = start + len(phrase)
        before, after = text[max(0, start - 2) : start][::-1], text[end : end + 2]
        is_whole = not _runs_on(phrase[0], before) and not _runs_on(phrase[-1], after)
        if is_whole and _has_same_sign(text, start, phrase):
            return True
        start = text.find(phrase, start + 1)
    return False


def _runs_on(edge: str, beyond: str) -> bool:
    """Whether the characters beyond a phrase's edge, nearest first, belong to the same word."""
    if edge.isdigit() and beyond[:1] in ".," and beyond[1:].isdigit():
        return True
    return _is_in_word(edge) and _is_in_word(beyond[:1])


def _is_in_word(character: str) -> bool:
    return character.isalnum() and character < UNSPACED


def _has_same_sign(text: str, start: int, phrase: str) -> bool:
    """Whether a phrase that starts with a number has the sign that it has there in the text."""
    if phrase.startswith("-") and NUMBER_START.match(phrase, 1):
        return _is_minus(text, start)
    if not NUMBER_START.match(phrase):
        return True
    dash = re.search(r"-(?:[$€£¥] ?)?$", text[max(0, start - 3) : start])
    return not dash or not _is_minus(text, start - len(dash[0]))


def _is_minus(text: str, dash: int) -> bool:
    """The dash in `A-12`, `10-12` or `10%-12%` joins two things. In `$-12` it is a minus."""
    before = text[max(0, dash - 2) : dash].rstrip("$€£¥%")[-1:]
    return not _is_in_word(before) and before not in ("-", ")")


def _plain(text: str) -> str:
    """Letter case, line breaks, kinds of apostrophe or dash, and Markdown are no difference."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").translate(DASHES)
    bare = STARS.sub(r"\1", text.replace("**", "").replace("`", ""))
    return " ".join(UNDERSCORES.sub(r"\2", bare).split()) or text


def _place(source: str) -> str:
    """`./src/a.py:12` and `src/a.py` are one place."""
    return posixpath.normpath(LINE_NUMBERS.sub("", source.strip(" `")).replace("\\", "/"))


def _places_read(result: Result) -> set[str]:
    """What was handed to a tool that then worked. A file that does not exist gives an error."""
    worked = [outcome.call.args for outcome in result.outcomes if not outcome.is_error]
    return {
        _place(value)
        for args in worked
        for name, value in args.items()
        if isinstance(value, str) and name.lower().endswith(SOURCE_ARGUMENTS)
    }
