"""The flags that choose a model, and the model that they choose."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from ..claude import DEFAULT_MODEL, ClaudeModel
from ..errors import InputError
from ..model import Model
from ..parts.text import count
from ..scripted import Script, ScriptedModel
from .console import notice, short_path
from .loader import load

if TYPE_CHECKING:
    from datetime import datetime

MODEL_DEFAULTS = {
    "live": False,
    "local": None,
    "recording": None,
    "model": None,
    "price_as": None,
    "record": None,
}


def add_model_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `make_model` reads. The caller sets MODEL_DEFAULTS on its top parser."""
    group = parser.add_argument_group("choosing the model", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("--price-as", metavar="MODEL", help="show what the free stand-in would cost as this model")
    add("--recording", type=_file, metavar="FILE", help="play a real model's recorded replies")
    add("--local", metavar="NAME", help="use a model on this computer, which is free")
    add("--live", action="store_true", help="use Claude, which costs money")
    add("--model", help=f"the model for --live (default {DEFAULT_MODEL})")
    add("--record", type=_file, metavar="FILE", help="with --local or --live: keep the replies")


def _file(name: str) -> str:
    """The whole path, because a run that waits may be resumed from another folder."""
    if not name:
        raise argparse.ArgumentTypeError("give the name of a file")
    return str(Path(name).absolute())


def model_kind(args: argparse.Namespace) -> str:
    """Which model the flags choose: "live", "local", "recording" or "stand-in"."""
    given = [kind for kind in ("live", "local", "recording") if _is_given(args, kind)]
    if len(given) > 1:
        raise InputError(f"--{given[0]} and --{given[1]} each choose a model. Give one of them.")
    return given[0] if given else "stand-in"


def is_real(args: argparse.Namespace) -> bool:
    """Whether a real model answers now, as opposed to a stand-in or a recording."""
    return model_kind(args) in ("live", "local")


def has_model_flag(args: argparse.Namespace) -> bool:
    """Whether any flag about the model was given. A command that asks no model refuses them."""
    return any(_is_given(args, name) for name in MODEL_DEFAULTS)


def _is_given(args: argparse.Namespace, name: str) -> bool:
    return getattr(args, name, None) not in (None, False)


def describe_model(args: argparse.Namespace) -> str:
    """The chosen model in a few words, for the person who runs the script."""
    return {
        "live": args.model or DEFAULT_MODEL,
        "local": f"{args.local}, on this computer",
        "recording": "a recording",
        "stand-in": "the stand-in",
    }[model_kind(args)]


def make_model(args: argparse.Namespace, script: Script | None = None) -> Model:
    """The model that the flags choose. Without any, it is `script`, or else stand_in.py's."""
    kind = model_kind(args)
    if args.price_as and kind != "stand-in":
        raise InputError(f"--price-as is for the stand-in, so it cannot go with --{kind}.")
    if args.model and kind != "live":
        raise InputError("--model needs --live. To see a model's price for free, use --price-as.")
    if args.record and not is_real(args):
        raise InputError(
            "--record keeps a real model's replies, so it needs --local or --live. "
            "To play a recording, use --recording."
        )
    if kind == "stand-in":
        return ScriptedModel(script or load(args.lesson, "stand_in").script, args.price_as)
    return _recording(args.recording) if kind == "recording" else _real_model(args)


# The imports below wait until they are needed, so that a run on the stand-in starts sooner.


def clock_for(args: argparse.Namespace) -> Callable[[], datetime]:
    """The time, for tools that tell it to a model. Call this after `make_model`.

    A recorded reply fits only the time that the model was told. So while a recording is made or
    played, this clock stands still at the recording's start.
    """
    from datetime import datetime

    if file := args.record or args.recording:
        from ..recording import start_of

        start = start_of(Path(file))
        return lambda: start
    return datetime.now


def _recording(path: str) -> Model:
    from ..recorded import RecordedModel

    model = RecordedModel(path, tell=notice)
    notice(f"This plays a recording of {model.name}. No model runs, and nothing is charged.")
    return model


def _real_model(args: argparse.Namespace) -> Model:
    from ..local import LocalModel
    from ..recording import Recorder
    from .waiting import ShownWaiting

    model: Model
    if args.live:
        model = ClaudeModel(args.model or DEFAULT_MODEL)
    else:
        model = LocalModel(args.local)
        model.check_server()
    if args.record:
        model = Recorder(model, args.record)
        if model.calls_before:
            held = count(model.calls_before, "call")
            notice(
                f"{short_path(args.record)} already holds {held}. The new ones are added to them."
            )
    return ShownWaiting(model)
