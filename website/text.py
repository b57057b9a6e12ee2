"""Turns Markdown that was written for a repository into Markdown for the site generator."""

from __future__ import annotations

import posixpath
import re
import textwrap
from collections.abc import Mapping
from typing import Callable

from kettle.cli.picking import Files

from .diagrams import diagram

FENCE = (
    r"^(?P<indent> *)(?P<fence>`{3,})(?P<language>\w*)[^`\n]*\n(?P<code>(?s:.*?))^ *(?P=fence)`* *$"
)
CODE = rf"{FENCE}|(?P<ticks>`+)(?:[^\n]|\n(?!\n))+?(?P=ticks)"


def outside_code(pattern: str, change: Callable[[re.Match[str]], str], text: str) -> str:
    """Like re.sub, but it leaves code as it is."""

    def replace(found: re.Match[str]) -> str:
        return found[0] if found["fence"] or found["ticks"] else change(found)

    return re.sub(f"{CODE}|{pattern}", replace, text, flags=re.M)


def tidy(text: str) -> str:
    """Drop the comments, and write what GitHub's Markdown allows as Python-Markdown wants it."""
    text = outside_code(r"<!-- not on the site -->\n(?:.+\n)+|<!--(?s:.*?)-->", lambda _: "", text)
    text = outside_code(r"<details>", lambda _: '<details markdown="1">', text)
    # A list may follow a sentence with no empty line between.
    text = outside_code(r"(?<=[:.]\n)(?=(?:-|1\.) )", _line_before_list, text)
    text = re.sub(FENCE, _block_in_list, text, flags=re.M)
    # In a table, GitHub reads \| as a bar even inside code.
    return outside_code(r"^\|.*", _bars_in_code, text)


def _line_before_list(found: re.Match[str]) -> str:
    paragraph = found.string[: found.start()].rpartition("\n\n")[2]
    return "" if re.search(r"^(-|\d+\.) ", paragraph, re.M) else "\n"


def _block_in_list(block: re.Match[str]) -> str:
    """To stay inside a list's item, a block needs four spaces and an empty line below it."""
    if not 0 < len(block["indent"]) < 4:
        return block[0]
    return textwrap.indent(textwrap.dedent(block[0]), "    ") + "\n"


def _bars_in_code(row: re.Match[str]) -> str:
    return re.sub(r"`[^`]+`", lambda code: code[0].replace(r"\|", "|"), row[0])


def relink(text: str, source: str, places: Mapping[str, str]) -> str:
    """`places` says where each file of the repository is on the site. A link to another file,
    such as a solution, becomes plain words."""

    def change(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link["path"]))
        place = places.get(target) or places.get(f"{target}/README.md")
        if place is None:
            return link["words"]
        path = posixpath.relpath(place, posixpath.dirname(places[source]) or ".")
        return f"{link['image']}[{link['words']}]({path}{link['anchor']})"

    link = r"(?P<image>!?)\[(?P<words>[^][]+)\]\((?P<path>[^):#\s]+)(?P<anchor>(?:#[^)\s]*)?)\)"
    return outside_code(link, change, text)


def draw_diagrams(text: str) -> tuple[str, Files]:
    files: Files = {}

    def change(block: re.Match[str]) -> str:
        if block["language"] != "mermaid":
            return block[0]
        html, pictures = diagram(textwrap.dedent(block["code"]))
        files.update(pictures)
        return f"\n{block['indent']}{html}\n"

    return re.sub(FENCE, change, text, flags=re.M), files
