"""The flags that every agent's script takes."""

from __future__ import annotations

import argparse
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..billing import dollars
from .console import Parser
from .models import MODEL_DEFAULTS, add_model_flags
from .places import home_of


class Flags(Parser):
    """`Flags(__file__, "What it does.")` is an ArgumentParser with the shared flags added."""

    def __init__(self, script: str, description: str | None, budget: str = "0.25") -> None:
        super().__init__(description=description, allow_abbrev=False)
        self._budget = budget
        self._commands: Any = None
        _add_shared(self, budget)
        home = home_of(script)
        self.set_defaults(lesson=home, data=home / "data", workdir=None, budget=Decimal(budget))
        self.set_defaults(**MODEL_DEFAULTS)

    def command(self, name: str, about: str) -> argparse.ArgumentParser:
        """Add a subcommand, which `args.command` names. The shared flags work on either side."""
        if self._commands is None:
            self._commands = self.add_subparsers(dest="command", required=True, parser_class=Parser)
        command: Parser = self._commands.add_parser(name, help=about, description=about)
        _add_shared(command, self._budget)
        return command


def _add_shared(parser: argparse.ArgumentParser, budget: str) -> None:
    # No defaults here: a subcommand's default would overwrite a flag that came before it.
    group = parser.add_argument_group("for every agent", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("--workdir", type=Path, metavar="DIR", help="where logs and outputs go")
    add("--data", type=Path, metavar="DIR", help="a folder with your own data files")
    add("--budget", type=dollars, metavar="USD", help=f"the cap on each run (default {budget})")
    add_model_flags(parser)
