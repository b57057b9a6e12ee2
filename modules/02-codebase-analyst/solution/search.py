"""The search behind search_files. It does a limited amount of work, and says what it left out.

You can skip this file.
"""

from __future__ import annotations

import heapq
import math
import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from kettle import ToolError
from kettle.parts.passwords import without_passwords
from kettle.parts.text import count, visible

from project import Project, first_names, is_noise, read_bytes

MAX_NAMES = 10_000  # files and folders that one call looks at
MAX_BYTES = 50_000_000  # and how much it reads of them
FILE_BYTES = 500_000
MAX_WORDS, BEST_FILES, BEST_LINES, LINE_CHARS = 8, 10, 3, 160
DEFINERS = ("def", "class", "function", "func", "fn", "struct", "interface", "enum")


class Match(NamedTuple):
    path: str
    strengths: list[float]  # for each word, how much this file is about it


def search(project: Project, query: str, path: str, offset: int) -> str:
    words = list(dict.fromkeys(query.lower().split()))
    if not 0 < len(words) <= MAX_WORDS:
        raise ToolError(f"Give from 1 to {MAX_WORDS} words to search for.")
    matches, notes = scan(project, words, path, offset)
    files_with = [sum(match.strengths[n] > 0 for match in matches) for n in range(len(words))]
    # A word that few files hold says more than one that is everywhere.
    weights = [math.log(1 + len(matches) / max(1, files)) for files in files_with]
    best = heapq.nlargest(
        BEST_FILES, matches, key=lambda match: sum(s * w for s, w in zip(match.strengths, weights))
    )
    lines = [line for m in best for line in best_lines(project, m.path, dict(zip(words, weights)))]
    if len(matches) > len(best):
        notes.insert(
            0, f"[The best {len(best)} of {len(matches)} files. Narrow the path for more.]"
        )
    if absent := [word for word, files in zip(words, files_with) if not files]:
        notes.insert(0, f"[No match for: {' '.join(absent)}]")
    return "\n".join(lines + notes)


def scan(
    project: Project, words: list[str], start: str, offset: int
) -> tuple[list[Match], list[str]]:
    """The files that hold any of the words, and notes on what was not searched."""
    matches, notes, bytes_read, long_files = [], [], 0, 0
    for number, path in enumerate(
        islice(walk(project, start, offset + MAX_NAMES + 1), offset, None)
    ):
        if number == MAX_NAMES or bytes_read > MAX_BYTES:
            notes.append(f"[Not all was searched. Call again with offset={offset + number}.]")
            break
        data = start_of(project, path)
        bytes_read += len(data)
        if data and b"\0" not in data:
            long_files += len(data) == FILE_BYTES
            text = data.decode("utf-8", "replace").lower()
            found = [strength(word, path, text) for word in words]
            if any(found):
                matches.append(Match(path, found))
    if long_files:
        notes.insert(0, f"[Searched only the first 500 KB of {count(long_files, 'long file')}.]")
    return matches, notes


def walk(project: Project, start: str, limit: int) -> Iterator[str]:
    """Paths under `start`, the shallow ones first. It enters no link, so it meets no loop."""
    folders = deque([Path(os.path.normpath(start)).as_posix()])
    if project.locate(start).is_file():
        yield folders.pop()
    while folders:
        folder = folders.popleft()
        with suppress(ToolError):  # one locked folder should not end the search
            for name in first_names(project.locate(folder), limit):
                path = f"{folder}/{name}".removeprefix("./")
                yield path
                place = os.path.join(project.root, path)
                if not is_noise(name) and os.path.isdir(place) and not os.path.islink(place):
                    folders.append(path)


def start_of(project: Project, path: str) -> bytes:
    file = project.shown(path)
    with suppress(OSError):  # it went away after we saw it
        if file and file.is_file():
            return read_bytes(file, 0, FILE_BYTES)
    return b""


def strength(word: str, path: str, text: str) -> float:
    """Repeats count for less and less, and for less in a long file. A name counts for most."""
    name, times = path.rpartition("/")[2].lower(), text.count(word)
    named = (word in name) + 3 * (word == name) + (times and defines(word, text))
    return times / (times + 0.5 + len(text) / 20_000) + named


def best_lines(project: Project, path: str, weights: dict[str, float]) -> Iterator[str]:
    hits, offset = [], 0
    for number, data in enumerate(without_passwords(start_of(project, path)).split(b"\n"), 1):
        line = data.decode("utf-8", "replace").strip()
        lower = line.lower()
        if held := [word for word in weights if word in lower]:
            score = sum(weights[word] * (1 + defines(word, lower)) for word in held)
            cut = max(0, lower.find(held[0]) - LINE_CHARS // 2) if len(line) > LINE_CHARS else 0
            hits.append((-score, number, offset, line[cut : cut + LINE_CHARS]))
        offset += len(data) + 1
    for _, number, offset, line in heapq.nsmallest(BEST_LINES, hits) or [(0, 1, 0, "(its name)")]:
        yield f"{visible(path)}:{number} (offset={offset}): {line}"


def defines(word: str, text: str) -> bool:
    return bool(definition_of(word).search(text))


@lru_cache(maxsize=MAX_WORDS)
def definition_of(word: str) -> re.Pattern[str]:
    """Matches `def word` and the like. It starts with the word, which is much faster to find."""
    word = re.escape(word)
    return re.compile(rf"{word}\b(?:{'|'.join(f'(?<={kind} {word})' for kind in DEFINERS)})")
