"""The analyst's three tools. None can write, and none returns more than a page."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

from kettle import ToolError, ToolRegistry
from kettle.parts.passwords import read_without_passwords
from kettle.parts.text import visible

from project import Project, first_names
from search import search

PAGE_CHARS = 8000
PAGE_NAMES = 200
# Annotated adds a limit to a type. The gate refuses a call whose argument breaks the limit.
PathText = Annotated[str, {"maxLength": 1000}]
Offset = Annotated[int, {"minimum": 0, "maximum": 2**40}]


def build_tools(project: Project) -> ToolRegistry:
    # No tool takes the project's folder as an argument, so the model cannot choose another one.
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def list_files(path: PathText = ".", offset: Offset = 0) -> str:
        """List one folder of the project, a name on each line. A folder's name ends in /.

        Args:
            path: The folder. Begin with ".", which is the project's root.
            offset: Where to go on, as the end of the last page gave it.
        """
        return list_page(project, path, offset)

    @tools.tool(read_only=True)
    def read_file(path: PathText, offset: Offset = 0) -> str:
        """Read up to 8,000 characters of a text file.

        Args:
            path: The file, from the project's root, exactly as a listing or a search gave it.
            offset: Where to start, as the end of the last page or a search gave it.
        """
        file = project.locate(path)
        if file.is_dir():
            raise ToolError(f"{path} is a folder. Use list_files for it.")
        page = read_page(file, offset)
        if "\0" in page:
            raise ToolError(f"{path} is a binary file of {file.stat().st_size:,} bytes.")
        return page or f"[Nothing to read: the file has {file.stat().st_size} bytes.]"

    @tools.tool(read_only=True)
    def search_files(
        query: Annotated[str, {"maxLength": 200}], path: PathText = ".", offset: Offset = 0
    ) -> str:
        """Find the files whose names or lines hold the most of some words, best first.

        Args:
            query: Up to eight words or parts of words, in any letter case. Not a pattern.
            path: The folder or file to search, from the project's root.
            offset: Where to go on, as the end of the last search gave it.
        """
        return search(project, query, path, offset)

    return tools


def read_page(file: Path, offset: int) -> str:
    # TODO 3: Return at most PAGE_CHARS characters of the file, starting at `offset`.
    # text_at(file, offset, count) returns two things: the text, and the offset where it ends.
    # If that end is less than the file's size, file.stat().st_size, then the file goes on.
    # In that case add more(end) to the text. It tells the model how to get the next page.
    return file.read_bytes().decode("utf-8", "replace")


# You can skip the rest of this file. It holds text_at, more, and the code that lists a folder.


def text_at(file: Path, offset: int, count: int) -> tuple[str, int]:
    """Return up to `count` characters from `offset` on, and the offset at which they end."""
    enough = read_without_passwords(file, offset, 4 * count)  # A character takes 4 bytes at most.
    # "surrogateescape" keeps any bytes that are not valid text, so that the next offset is exact.
    text = enough.decode("utf-8", "surrogateescape")[:count]
    data = text.encode("utf-8", "surrogateescape")
    return data.decode("utf-8", "replace"), offset + len(data)


def more(offset: int) -> str:
    return f"\n[There is more. Call again with offset={offset}.]"


def list_page(project: Project, path: str, offset: int) -> str:
    folder = project.locate(path)
    if not folder.is_dir():
        raise ToolError(f"{path} is a file. Use read_file for it.")
    names = first_names(folder, offset + PAGE_NAMES + 1)[offset:]
    lines: list[str] = []
    for number, name in enumerate(names):
        if number == PAGE_NAMES or sum(map(len, lines)) + number + len(name) > PAGE_CHARS:
            return "\n".join(lines) + more(offset + number)
        if real := project.shown(os.path.join(path, name)):
            lines.append(visible(name) + ("/" if real.is_dir() else ""))
    return "\n".join(lines) or "[Nothing to list.]"
