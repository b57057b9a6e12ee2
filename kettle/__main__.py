"""`python3 -m kettle`: the commands for running agents, and the course's if it is here."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

if not __package__:  # started as `python3 /path/to/kettle`, as an MCP host does with the guard
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

# The process for `check`'s tests does its imports while this one does those below.
if sys.argv[1:2] == ["check"]:
    with suppress(ImportError, OSError):  # if it cannot be started, `check` will say so itself
        from kettle.course.launching import start_ahead

        start_ahead()

from kettle.cli import commands
from kettle.cli.dispatch import commands_in, dispatch
from kettle.lab.console import run_main
from kettle.lab.places import PACKAGE, kit_around


def main() -> None:
    """Run the command that was typed, and exit with its code."""
    run_main(lambda: run_command(sys.argv[1:]))


def run_command(words: list[str]) -> int:
    """Run one command and return its exit code."""
    known = all_commands()
    name = words[0] if words else "list"
    if known.get(name, "").startswith("kettle.course.") and name != "restore":
        from kettle.course.keeping import offer_work_back

        if kit := kit_around():
            offer_work_back(kit)
    return dispatch(words, known)


def all_commands() -> dict[str, str]:
    """Each command's module, by the command's name."""
    found = commands_in(commands)
    if (PACKAGE / "course" / "__init__.py").exists():  # a project's copy of kettle has no course
        from kettle.course import commands as course_commands

        found.update(commands_in(course_commands))
    return found


if __name__ == "__main__":
    main()
