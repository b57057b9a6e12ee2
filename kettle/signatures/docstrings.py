"""Takes the notes on single arguments out of a docstring. All its other text stays in it."""

from __future__ import annotations

import re
from collections.abc import Collection

HEADING = re.compile(r"\s*(Args|Arguments|Parameters):\s*$")
# Such as "code: text", "code (str) : text" or "- `code`: text".
NOTE = re.compile(r"\s*(?:[-*]\s+)?`?(\w+)`?\s*(\(.*?\))?\s*:(.*)")


def read_docstring(docstring: str, arguments: Collection[str]) -> tuple[str, dict[str, str]]:
    """The description, and what an `Args:` section says about each of these arguments."""
    lines = docstring.split("\n")
    heading = next((number for number, line in enumerate(lines) if HEADING.match(line)), None)
    if heading is None:
        return docstring.strip(), {}
    notes, rest = _read_section(lines[heading + 1 :], arguments)
    # The heading stays if a line below it is about something that is not an argument.
    has_more = bool(rest) and _indent(rest[0]) > _indent(lines[heading])
    before = lines[: heading + 1 if has_more else heading]
    return "\n".join([*before, *rest]).strip(), notes


def _read_section(lines: list[str], arguments: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """The notes at the start of `lines`, and all the lines that belong to no note."""
    notes: dict[str, str] = {}
    rest: list[str] = []
    name, note_indent = "", 0
    for number, line in enumerate(lines):
        found = NOTE.match(line)
        if name and (not line.strip() or _indent(line) > note_indent):
            notes[name] += f" {line}"
        elif found and found[1] in arguments:
            name, note_indent = found[1], _indent(line)
            # One word in brackets only repeats the type. Anything longer may say more.
            in_brackets = found[2] if " " in (found[2] or "") else ""
            notes[name] = f"{notes.get(name, '')} {in_brackets} {found[3]}"
        elif line.strip() and not _indent(line):  # the next section, such as Returns:
            rest += lines[number:]
            break
        elif line.strip():
            name = ""
            rest.append(line)
    return {name: " ".join(note.split()) for name, note in notes.items()}, rest


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
