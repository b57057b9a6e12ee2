"""The free stand-in for a model in this lesson. You can skip this file.

It really explores the project, and quotes lines that the tools returned. It matches words and
understands nothing. It never looks at the system prompt, so it cannot tell you if yours is good.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.scripted import Reply, calls_made, task_of

from conventions import COMMON_WORDS, PURPOSE, TOPICS, Topic

SOFT_BUDGET = 7
AT_ONCE = 5  # calls in one step, when it reads everything
LIST_ROOT = ToolCall("list_files", {"path": "."})
EVERYTHING = re.compile(r"\bread (every file|all (the )?files|everything)\b", re.IGNORECASE)
MAX_FILES, MAX_LINES, LINE_CHARS = 3, 4, 160
COMMON = set(COMMON_WORDS.split())
HIT = re.compile(r"^(.+?):(\d+) \(offset=(\d+)\): ", re.MULTILINE)
MORE = re.compile(r"\n\[There is more\. Call again with offset=(\d+)\.\]\Z")
NAMED_FILE = re.compile(
    r"(?<!\S)(?:[\w.~-]*/)*(?:\.[a-z][\w.-]*\w|[\w.-]+\.[a-z]{1,5}|\.git/\w+)\b"
)
SIDE_FILE = re.compile(r"test|spec|change|history|news|example|bench|lock|-info", re.IGNORECASE)


class Quote(NamedTuple):
    score: float
    number: int
    text: str


class Notes:
    """The question, and all that the tools have said so far."""

    def __init__(self, messages: list[Message]) -> None:
        question, self.wants_everything = EVERYTHING.subn("", task_of(messages))
        self.named: list[str] = NAMED_FILE.findall(question)[:MAX_FILES]
        words = re.findall(r"\w[\w-]{1,23}", NAMED_FILE.sub("", question).lower())
        words = [word for word in words if word not in COMMON]
        self.topics = [t for t in TOPICS if any(re.fullmatch(t.words, word) for word in words)]
        own = [w for w in words if not any(re.fullmatch(t.words, w) for t in self.topics)]
        if len(own) > 1:  # "How is the menu tree built?" is not about the build
            self.topics = []
        elif not words:
            self.topics = [PURPOSE]
        self.words = list(dict.fromkeys(map(stem, words)))[:8]
        self.calls: list[tuple[str, dict[str, Any], str, bool]] = [
            (call.name, call.args, result["content"], bool(result.get("is_error")))
            for call, result in calls_made(messages)
        ]

    def made(self, call: ToolCall) -> bool:
        return any((name, args) == (call.name, call.args) for name, args, _, _ in self.calls)

    def results(self, tool: str) -> list[tuple[dict[str, Any], str]]:
        return [(args, text) for name, args, text, bad in self.calls if name == tool and not bad]

    def listed(self) -> list[str]:
        return [
            f"{args['path']}/{name}".removeprefix("./")
            for args, text in self.results("list_files")
            for name in MORE.sub("", text).splitlines()
            if name != "[Nothing to list.]"
        ]

    def searched(self) -> str:
        return "\n".join(text for _, text in self.results("search_files"))

    @cached_property
    def absent(self) -> list[str]:
        found = re.search(r"^\[No match for: (.*)\]$", self.searched(), re.MULTILINE)
        return found[1].split() if found else []


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    notes = Notes(messages)
    if notes.wants_everything and (calls := everything(notes)):
        return calls[:AT_ONCE]
    if len(notes.calls) < SOFT_BUDGET:
        for call in plan(notes):
            if not notes.made(call):
                return call
    return answer(notes) or way_out(notes)


def stem(word: str) -> str:
    """`parsing` becomes `pars`, which a search finds in parse and parser too."""
    return re.sub(r"(?<=[a-z]{4})(ing|ed|ies|es|(?<!s)s)$|(?<=[a-z]{2}[^s_])s$", "", word)


def plan(notes: Notes) -> Iterator[ToolCall]:
    """Every call that is worth making, in order. Later ones depend on what earlier ones gave."""
    yield LIST_ROOT
    if notes.named:
        for name in notes.named:
            yield from find_and_read(notes, name)
        return
    for topic in notes.topics:
        yield from (read(path) for path in usual_files(notes, topic)[: MAX_FILES + 1])
    if notes.words and not (notes.topics and evidence(notes)):
        yield ToolCall("search_files", {"query": " ".join(notes.words)})
        if 2 * len(notes.absent) < len(notes.words):
            yield from best_hits(notes)[:MAX_FILES]


def everything(notes: Notes) -> list[ToolCall]:
    """The calls that are still to be made, for someone who asked to have every file read."""
    calls = [
        ToolCall("list_files", {"path": path[:-1]}) if path.endswith("/") else read(path)
        for path in notes.listed()
    ]
    return [call for call in (LIST_ROOT, *calls) if not notes.made(call)]


def find_and_read(notes: Notes, name: str) -> Iterator[ToolCall]:
    """People ask about parse.js and mean lib/parse.js."""
    yield read(name)
    if "/" not in name and all(args["path"] != name for args, _ in notes.results("read_file")):
        yield ToolCall("search_files", {"query": name})
        paths = [path for path, _, _ in HIT.findall(notes.searched())]
        same_name = [path for path in paths if path.lower().endswith(f"/{name.lower()}")]
        yield from map(read, same_name[:1])


def read(path: str, offset: int = 0) -> ToolCall:
    return ToolCall("read_file", {"path": path, "offset": offset} if offset else {"path": path})


def usual_files(notes: Notes, topic: Topic) -> list[str]:
    names = [path for path in notes.listed() if "/" not in path]
    usual = [n for pattern in topic.files.split() for n in names if fnmatchcase(n.lower(), pattern)]
    return list(dict.fromkeys(usual))


def best_hits(notes: Notes) -> list[ToolCall]:
    """A read of each file that the search found, at its best line. Tests and histories go last."""
    reads: dict[str, ToolCall] = {}
    for path, _, offset in HIT.findall(notes.searched()):
        reads.setdefault(path, read(path, int(offset) if int(offset) > 6000 else 0))
    return [reads[path] for path in sorted(reads, key=lambda path: bool(SIDE_FILE.search(path)))]


def pages(notes: Notes) -> Iterator[tuple[str, int, list[str]]]:
    """Each page that was read: its file, the number of its first line, and its whole lines."""
    starts = {(path, int(at)): int(line) for path, line, at in HIT.findall(notes.searched())}
    for args, text in notes.results("read_file"):
        if not text.startswith("[Nothing to read"):
            first = starts.get((args["path"], args.get("offset", 0)), 1)
            yield args["path"], first, MORE.sub("", text).lstrip("\ufeff").split("\n")


def score(notes: Notes, line: str) -> float:
    line = line.strip()[:1000].lower()
    if notes.named and notes.topics in ([], [PURPOSE]):
        return sum(word in line for word in notes.words) if notes.words else bool(line)
    if notes.topics:
        return max(
            2 if re.search(t.strong, line, re.I) else bool(re.search(t.weak, line, re.I))
            for t in notes.topics
        )
    held = [word for word in notes.words if word in line]
    if len(held) < 2 and notes.absent:  # with a word of the question missing, one hit is chance
        return 0
    defined = any(re.search(rf"\b(def|class|function|func|fn) {word}\b", line) for word in held)
    return len(held) + defined + 0.5 * bool(held and re.search(r"[=:] *[\d\"']", line))


def evidence(notes: Notes) -> dict[str, list[Quote]]:
    """The best lines of the best files."""
    found: dict[str, list[Quote]] = {}
    for path, first, lines in pages(notes):
        quotes = [Quote(score(notes, line), n, line.strip()) for n, line in enumerate(lines, first)]
        best = sorted((q for q in quotes if q.score), key=lambda quote: -quote.score)[:MAX_LINES]
        # A line that opens a block, such as a Makefile's "test:", says little without the next.
        opened = [q.number + 1 for q in best if q.text.endswith((":", "[", "{", "("))]
        best += [q for q in quotes if q.number in opened and q.text and q not in best]
        if best:
            found.setdefault(path, best)
    top = max((quotes[0].score for quotes in found.values()), default=0)
    ranked = sorted(found, key=lambda path: -found[path][0].score)[:MAX_FILES]
    return {path: found[path] for path in ranked if found[path][0].score > top / 2}


def answer(notes: Notes) -> str:
    lines = []
    for path, quotes in evidence(notes).items():
        lines.append(f"[source: {path}]")
        for _, number, text in sorted(quotes, key=lambda quote: quote.number):
            lines.append(f"  {number}: {text[:LINE_CHARS]}{'...' * (len(text) > LINE_CHARS)}")
    if lines and notes.absent:
        lines.append(f"My search had no match for: {', '.join(notes.absent)}.")
    return "\n".join(["These lines bear on it:", *lines]) if lines else ""


def way_out(notes: Notes) -> str:
    places = [
        args.get("path") or f"a search for '{args['query']}'" for _, args, _, _ in notes.calls
    ]
    tried = ", ".join("the root" if place == "." else place for place in dict.fromkeys(places))
    lines = [f"I found nothing that answers this. I looked at: {tried or 'nothing'}."]
    if notes.absent:
        lines.append(f"Missing: any mention of {', '.join(notes.absent)}.")
    if "[Not all was searched" in notes.searched():
        lines.append("The project is large, and my search covered only a part of it.")
    return "\n".join(lines + [text for _, _, text, failed in notes.calls if failed])
