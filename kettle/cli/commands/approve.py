"""Let a waiting call run, once, and resume its run."""

from __future__ import annotations

import argparse

from ..deciding import add_answer_arguments, answer

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_answer_arguments(parser, needs_why=False)


def run(args: argparse.Namespace) -> int:
    return answer(args, approved=True)
