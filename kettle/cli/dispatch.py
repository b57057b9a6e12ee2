"""Finds the command that was asked for and runs it."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from .. import __version__
from ..errors import InputError
from ..lab.console import Parser

PROGRAM = "python3 -m kettle"
AUDIENCES = ("Learning", "Running agents", "Teaching")


def dispatch(words: list[str], commands: dict[str, str]) -> int:
    """Run the command that `words` name. `commands` gives each command's module."""
    name = words[0] if words else "list" if "list" in commands else "help"
    if name in ("-h", "--help", "help", "--version"):
        print(f"kettle {__version__}" if name == "--version" else _help(commands))
        return 0
    if name not in commands:
        raise InputError(f'No command {name!r}. Run "{PROGRAM} --help" to see them.')
    command = import_module(commands[name])  # only this one, so that every command starts quickly
    parser = Parser(prog=f"{PROGRAM} {name}", description=command.__doc__)
    command.add_arguments(parser)
    return int(command.run(parser.parse_args(words[1:])))


def commands_in(package: ModuleType) -> dict[str, str]:
    """The module of each command in a package of commands, by the command's name."""
    return {name: f"{package.__name__}.{name.replace('-', '_')}" for name in package.NAMES}


def _help(commands: dict[str, str]) -> str:
    modules = {name: import_module(commands[name]) for name in sorted(commands)}
    lines = [f"usage: {PROGRAM} [COMMAND] ..."]
    if "list" in commands:
        lines += ["", "With no command: your progress and next step."]
    for audience in AUDIENCES:
        entries = [
            f"  {name:<12}{str(module.__doc__).splitlines()[0]}"
            for name, module in modules.items()
            if audience == module.AUDIENCE
        ]
        if entries:
            lines += ["", f"{audience}:", *entries]
    return "\n".join([*lines, "", f'"{PROGRAM} COMMAND --help" tells more.'])
