"""Reads the lines of a .gitignore file, and matches names against them as git does.

One thing differs. On the usual disks of macOS and Windows, NOTES.txt opens notes.txt. So a line
that hides matches in any letter case, while a "!" line brings back only the spelling that it gives.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, groupby
from typing import NamedTuple

# A step stands for one name in a path. It holds a regular expression for each stretch of text
# around its stars, so "*.py" is ("", r"\.py").
Step = tuple[str, ...]
ANY_NAME: Step = ("", "")
ANY_FOLDERS: Step = ()  # "**", which stands for any number of folders, or for none

CLASS_ITEM = r"\[:[a-z]+:\]|\\.|[^\]\\]"
CLASS = rf"\[(?:[!^]|(?![!^]))(?:\]|{CLASS_ITEM})(?:{CLASS_ITEM})*\]"
TOKEN = re.compile(rf"{CLASS}|\\.|.", re.DOTALL)
CLASS_PART = re.compile(r"\[:([a-z]+):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
NAMED_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


class Rule(NamedTuple):
    """One line, as seen from one folder: `steps` lead from there to what it matches."""

    steps: tuple[Step, ...]
    hides: bool  # false for a line that starts with "!"
    only_folders: bool


def parse_rules(text: str) -> list[Rule]:
    """The rules of one file. The last line comes first, because it overrules those above it."""
    rules = (_parse_line(line.removesuffix("\r")) for line in reversed(text.split("\n")))
    return [rule for rule in rules if rule]


def _parse_line(line: str) -> Rule | None:
    if line.startswith("#"):
        return None
    hides = not line.startswith("!")
    tokens = []
    for found in TOKEN.finditer(line.removeprefix("!")):
        if found[0] in ("[", "\\"):  # left open, so git matches nothing with this line
            return None
        tokens.append(found[0])
    while tokens[-1:] == [" "]:
        tokens.pop()
    only_folders = tokens[-1:] == ["/"]
    if only_folders:
        tokens.pop()
    return Rule(_steps(tokens, hides), hides, only_folders) if tokens else None


def _steps(tokens: list[str], hides: bool) -> tuple[Step, ...]:
    # A pattern with a slash starts at its own folder. One without matches at any depth.
    steps = [] if any("/" in token for token in tokens) else [ANY_FOLDERS]
    names: list[list[str]] = [[]]
    for token in tokens[1:] if tokens[0] == "/" else tokens:
        if token in ("/", "\\/"):
            names.append([])
        else:
            names[-1].append(token)
    for name in names:
        if len(name) < 2 or set(name) != {"*"}:
            steps.append(_step(name, hides))
        elif steps[-1:] != [ANY_FOLDERS]:
            steps.append(ANY_FOLDERS)
    if steps[-1] == ANY_FOLDERS:  # "logs/**" matches all that is in logs, but not logs itself
        steps.append(ANY_NAME)
    return tuple(steps)


def _step(tokens: list[str], hides: bool) -> Step:
    stretches = [""]
    for token in tokens:
        if token == "*":
            stretches.append("")
        elif token == "?":
            stretches[-1] += "."
        elif token.startswith("["):
            stretches[-1] += _class(token[1:-1], hides)
        else:
            stretches[-1] += re.escape(token[-1])
    return tuple(stretches)


def _class(inside: str, hides: bool) -> str:
    is_negated = inside[0] in "!^"
    members = ""
    for name, first, last in CLASS_PART.findall(inside[1:] if is_negated else inside):
        if name and name not in NAMED_CLASSES:
            return "(?!)"  # which matches nothing
        members += NAMED_CLASSES[name] if name else re.escape(first[-1])
        if last and first[-1] < last[-1]:
            members += "-" + re.escape(last[-1])
    if not is_negated:
        return f"[{members}]"
    # Ignoring letter case makes such a class match less, so here the two kinds of line swap.
    return f"(?-i:[^{members}])" if hides else f"(?i:[^{members}])"


@lru_cache(maxsize=4096)
def _pattern(steps: tuple[Step, ...], hides: bool) -> re.Pattern[str]:
    """Matches a name that fits any of these steps. One pattern for many lines is much faster."""
    numbers = count()
    choices = "|".join(_expression(step, numbers) for step in steps)
    return re.compile(choices, re.DOTALL | re.IGNORECASE if hides else re.DOTALL)


def _expression(step: Step, numbers: Iterator[int]) -> str:
    if len(step) == 1:
        return step[0]
    expression, *middle, end = step
    for stretch in middle:
        # Take the first place where the stretch fits, and never try another: Python does not go
        # back into a lookahead. With a plain ".*", a line such as *a*a*a*a*b could take years.
        group = f"g{next(numbers)}"
        expression += f"(?=(?P<{group}>.*?{stretch}))(?P={group})"
    return f"{expression}.*{end}"


class FolderRules:
    """The rules that hold in one folder, the strongest first."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = list(dict.fromkeys(_with_no_folders_too(rules)))
        here = [rule for rule in self.rules if len(rule.steps) == 1]
        self._for_folders = _patterns(here)
        self._for_files = _patterns([rule for rule in here if not rule.only_folders])
        self._ways_down = [
            (rule, _pattern(rule.steps[:1], rule.hides))
            for rule in self.rules
            if len(rule.steps) > 1 and rule.steps[0] != ANY_FOLDERS
        ]
        self._inner: dict[frozenset[Rule], FolderRules] = {}

    def hides(self, name: str, is_folder: bool) -> bool:
        """Whether the file or folder of this name, in this folder, is hidden."""
        for pattern, hides in self._for_folders if is_folder else self._for_files:
            if pattern.fullmatch(name):
                return hides
        return False

    def inside(self, name: str) -> FolderRules:
        """What is left of the rules in the subfolder `name`. Most subfolders share one answer."""
        entered = frozenset(rule for rule, pattern in self._ways_down if pattern.fullmatch(name))
        if entered not in self._inner:
            left = [
                rule._replace(steps=rule.steps[1:]) if rule in entered else rule
                for rule in self.rules
                if rule in entered or rule.steps[0] == ANY_FOLDERS
            ]
            self._inner[entered] = FolderRules(left)
        return self._inner[entered]


def _with_no_folders_too(rules: list[Rule]) -> Iterator[Rule]:
    """Each rule, and after one that starts with "**", the rest of it, which applies at once."""
    for rule in rules:
        yield rule
        if rule.steps[0] == ANY_FOLDERS:
            yield rule._replace(steps=rule.steps[1:])


def _patterns(rules: list[Rule]) -> list[tuple[re.Pattern[str], bool]]:
    """One pattern for each run of rules that agree, and whether that run hides."""
    runs = groupby(rules, key=lambda rule: rule.hides)
    return [(_pattern(tuple(rule.steps[0] for rule in run), hides), hides) for hides, run in runs]
