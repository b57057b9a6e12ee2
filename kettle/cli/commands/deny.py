"""Refuse a waiting call, and resume its run with your reason."""

from __future__ import annotations

import argparse

from ..deciding import add_answer_arguments, answer

AUDIENCE = "Running agents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_answer_arguments(parser, needs_why=True)


def run(args: argparse.Namespace) -> int:
    return answer(args, approved=False)
