"""The flags that every agent's script takes, and the model that they choose."""

from __future__ import annotations

import argparse
from decimal import Decimal
from pathlib import Path
from typing import Any

from ..billing import dollars
from ..claude import DEFAULT_MODEL, ClaudeModel
from ..errors import InputError
from ..model import Model
from ..scripted import Script, ScriptedModel
from .console import Parser
from .loader import load
from .places import home_of

MODEL_DEFAULTS = {"live": False, "model": None, "price_as": None}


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


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `make_model` reads. The caller sets MODEL_DEFAULTS on its top parser."""
    group = parser.add_argument_group("choosing the model", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("--price-as", metavar="MODEL", help="show what the free stand-in would cost as this model")
    add("--live", action="store_true", help="use Claude, which costs money")
    add("--model", help=f"the model for --live (default {DEFAULT_MODEL})")


def make_model(args: argparse.Namespace, script: Script | None = None) -> Model:
    """Claude with --live. Otherwise `script`, by default the one in its home's stand_in.py."""
    if args.live and args.price_as:
        raise InputError("--price-as is for the stand-in. With --live, choose with --model.")
    if args.live:
        return ClaudeModel(args.model or DEFAULT_MODEL)
    if args.model:
        raise InputError("--model needs --live. To see a model's price for free, use --price-as.")
    return ScriptedModel(script or load(args.lesson, "stand_in").script, args.price_as)
