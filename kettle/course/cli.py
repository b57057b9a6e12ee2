"""Finds the command that was asked for and runs it."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType

from .. import __version__
from ..errors import InputError
from ..lab.console import Parser, run_main

PROGRAM = "python3 -m kettle"
AUDIENCES = ("Learning", "Running agents", "Teaching")


def main() -> None:
    run_main(lambda: dispatch(sys.argv[1:]))


def dispatch(words: list[str]) -> int:
    name = words[0] if words else "list"
    if name in ("-h", "--help", "help", "--version"):
        print(f"kettle {__version__}" if name == "--version" else _help())
        return 0
    if name not in command_names():
        raise InputError(f'No command {name!r}. Run "{PROGRAM} --help" to see them.')
    command = _import(name)  # only this one, so that every command starts quickly
    parser = Parser(prog=f"{PROGRAM} {name}", description=command.__doc__)
    command.add_arguments(parser)
    return int(command.run(parser.parse_args(words[1:])))


def command_names() -> list[str]:
    files = Path(__file__).with_name("commands").glob("[a-z]*.py")
    return sorted(file.stem.replace("_", "-") for file in files)


def _import(name: str) -> ModuleType:
    return importlib.import_module(f".commands.{name.replace('-', '_')}", __package__)


def _help() -> str:
    commands = {name: _import(name) for name in command_names()}
    lines = [f"usage: {PROGRAM} [COMMAND] ...", "", "With no command: your progress and next step."]
    for audience in AUDIENCES:
        lines += ["", f"{audience}:"]
        for name, command in commands.items():
            if audience == command.AUDIENCE:
                lines.append(f"  {name:<12}{str(command.__doc__).splitlines()[0]}")
    return "\n".join([*lines, "", f'"{PROGRAM} COMMAND --help" tells more.'])
