"""A prompt on a route without code. It is shown as sentences, and copied exactly as written."""

from __future__ import annotations

import re
from html import escape

from .console import copyable
from .text import FENCE

FULL_LINE = 70  # a shorter line was ended on purpose, and not for want of room


def mark_prompts(text: str) -> str:
    """A `text` block that ends as a sentence does is a prompt. The others show output."""

    def change(block: re.Match[str]) -> str:
        is_prompt = block["language"] == "text" and re.search(r"\w[.?:]\s*\Z", block["code"])
        return block[0].replace("text", "prompt", 1) if is_prompt else block[0]

    return re.sub(FENCE, change, text, flags=re.M)


def prompt_block(source: str, *details: object, **options: object) -> str:
    """The generator calls this for each block; zensical.toml names it."""
    rows: list[str] = []
    lines = source.split("\n")
    for before, line in zip(["", *lines], lines):
        if _is_unfinished(before) and not _starts_afresh(line, rows[-1]):
            rows[-1] += f" {line.strip()}"
        else:
            rows.append(line)
    return copyable("prose", [escape(row) for row in rows], source)


def _is_unfinished(line: str) -> bool:
    """Whether a sentence was broken here only to fit the file. The browser will break it anew."""
    return len(line) >= FULL_LINE and not line.endswith(tuple(".?:;"))


def _starts_afresh(line: str, row_above: str) -> bool:
    """An empty line does, and so does an item of a list or what comes after the list."""
    return bool(re.match(r" *(- |\d+\. |$)", line)) or _indent(line) < _indent(row_above)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
