"""You can skip this file. It reads the command line, chooses the model, and prints each request."""

from __future__ import annotations

import argparse
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from kettle import InputError, KettleError, Model, Response, lab
from kettle.errors import NoUsableReply
from kettle.lab.console import Parser
from kettle.model import Block, Message, Schema
from kettle.parts.text import PROSE, visible

Experiment = Callable[[Model], None]
Chat = Callable[[Model, str, list[str]], object]

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings"
ABOUT_MEMORY = ("forget", "remember", "price")  # these share a recording; the rest have one each
MAX_REPLY_TOKENS = 2000  # a small model can repeat itself without end
WIDTH = 88
NO_LIVE = (
    "This lesson does not use --live, because nothing in it would limit what Claude costs. "
    "Lesson 01 adds that limit. To try a real model now, use --local NAME, which is free."
)
NO_OWN_QUESTION = (
    "A recording has no reply to a question of your own. Add --local NAME to use a model on this "
    "computer. docs/local-models.md says how to set one up."
)
EMPTY_REPLY = "The model's reply was empty. Small models do this at times, so try again."
NOT_RECORDED = (
    "The recording has no reply to this request. If you are writing a TODO, "
    '"python3 -m kettle check 00" says what is wrong. If you changed a question, put it back or '
    "add --local NAME."
)


class ShownModel:
    """Acts as `model` does, and prints everything that goes to it and comes from it."""

    def __init__(self, model: Model, is_recording: bool) -> None:
        self.model, self.is_recording = model, is_recording
        self.requests = 0

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        return self.model.max_input_tokens(system, messages, tools)

    def complete(
        self,
        system: str,
        messages: list[Message],
        tools: list[Schema],
        max_tokens: int = MAX_REPLY_TOKENS,
    ) -> Response:
        self.max_input_tokens(system, messages, tools)  # this refuses messages of the wrong shape
        self.requests += 1
        print(f"\nRequest {self.requests}")
        show("system", system)
        for tool in tools:
            arguments = ", ".join(tool["input_schema"].get("properties", {}))
            show("tool", f"{tool['name']}({arguments}): {tool.get('description', '')}")
        for message in messages:
            show(message["role"], message["content"])
        try:
            response = self.model.complete(system, messages, tools, max_tokens)
        except NoUsableReply as error:
            if error.said:
                show("assistant", error.said)
            if self.is_recording and "left the recording" in str(error):
                raise KettleError(NOT_RECORDED) from None
            raise
        if not response.text.strip() and not response.tool_calls:
            raise KettleError(EMPTY_REPLY)
        print(f"Reply {self.requests}")
        show("assistant", response.content)
        if response.stop_reason == "max_tokens":
            print(f"The reply was cut off, because it reached the limit of {max_tokens:,} tokens.")
        return response


def show(speaker: str, content: str | list[Block]) -> None:
    """Print one message, with its text lined up to the right of the speaker."""
    texts = [content] if isinstance(content, str) else map(text_of, content)
    label = f"  {speaker}:".ljust(13)
    for line in "\n".join(texts).strip().split("\n"):
        for part in textwrap.wrap(visible(line, PROSE), WIDTH - 13, break_on_hyphens=False) or [""]:
            print(f"{label}{part}".rstrip())
            label = " " * 13


def text_of(block: Block) -> str:
    if block["type"] == "text":
        return str(block["text"])
    if block["type"] == "tool_use":
        return json.dumps({key: block[key] for key in ("type", "name", "input", "id")})
    return f"(a block of the type {block['type']})"


def read_flags(experiments: Sequence[Experiment], system: str) -> argparse.Namespace:
    parser = Parser(description="Try a language model, and see all that is sent and answered.")
    parser.set_defaults(local=None, record=None, recording=None, live=False)
    parser.set_defaults(model=None, price_as=None)  # make_model reads these too
    commands = parser.add_subparsers(
        dest="command", metavar="EXPERIMENT", required=True, parser_class=Parser
    )
    for experiment in experiments:
        commands.add_parser(experiment.__name__, help=experiment.__doc__)
    chat = commands.add_parser("chat", help="Ask questions of your own. This needs --local.")
    chat.add_argument("questions", nargs="+", metavar="QUESTION", help="each one in quotes")
    chat.add_argument("--system", default=system, metavar="TEXT", help="your own system prompt")
    for each in (parser, *commands.choices.values()):  # so a flag can go before or after the name
        add = each.add_argument_group("the model", argument_default=argparse.SUPPRESS).add_argument
        add("--local", metavar="NAME", help="use a model on this computer, which is free")
        add("--record", metavar="FILE", help="with --local: keep the replies in this file")
        add("--recording", metavar="FILE", help="play this recording, and not the lesson's")
        add("--live", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def run_experiment(experiments: Sequence[Experiment], chat: Chat, system: str) -> int:
    """Run the experiment that the command line names."""
    args = read_flags(experiments, system)
    if args.live:
        raise InputError(NO_LIVE)
    if args.local is None and not args.recording:
        if args.command == "chat":
            raise InputError(NO_OWN_QUESTION)
        name = "memory" if args.command in ABOUT_MEMORY else args.command
        args.recording = str(RECORDINGS / f"{name}.recording")
    if args.command == "chat" and not all(question.strip() for question in args.questions):
        raise InputError("A question cannot be empty. Type each one between quotes.")
    model = ShownModel(lab.make_model(args), is_recording=bool(args.recording))
    if args.command == "chat":
        chat(model, args.system, args.questions)
    else:
        next(each for each in experiments if each.__name__ == args.command)(model)
    return 0
