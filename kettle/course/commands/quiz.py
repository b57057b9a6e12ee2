"""Answer five questions on a lesson. Four right is a pass."""

from __future__ import annotations

import argparse
import random
import textwrap
from typing import Any

from ...cli.screen import paint
from ...errors import InputError
from ..lessons import add_lesson_argument, find_lesson
from ..progress import QUIZ_PASS, Progress

AUDIENCE = "Learning"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_lesson_argument(parser)


def run(args: argparse.Namespace) -> int:
    lesson = find_lesson(args.lesson)
    questions = lesson.settings["quiz"]
    if "quiz" in Progress(lesson.kit).of(lesson):  # a retake must not be passed by its letters
        questions = [_shuffled(question) for question in random.sample(questions, len(questions))]
    score = sum(_ask(number, question) for number, question in enumerate(questions, 1))
    progress = Progress(lesson.kit)
    progress.update(lesson, quiz=max(score, progress.of(lesson).get("quiz", 0)))
    if score < QUIZ_PASS:
        print(f"{score} of {len(questions)}. You need {QUIZ_PASS}; take it again when you like.")
        return 1
    print(paint(f"{score} of {len(questions)}: passed.", "green"))
    print(progress.advice())
    return 0


def _shuffled(question: dict[str, Any]) -> dict[str, Any]:
    right = question["choices"]["abcd".index(question["answer"])]
    choices = random.sample(question["choices"], len(question["choices"]))
    return {**question, "choices": choices, "answer": "abcd"[choices.index(right)]}


def _ask(number: int, question: dict[str, Any]) -> bool:
    letters = list("abcd"[: len(question["choices"])])
    print(paint(textwrap.fill(f"{number}. {question['question']}", 78), "bold"))
    for letter, choice in zip(letters, question["choices"]):
        print(textwrap.fill(f"  {letter}) {choice}", 78, subsequent_indent="     "))
    right: bool = _read_choice(letters) == question["answer"]
    print(paint("Right.", "green") if right else paint(f"No, it is {question['answer']}.", "red"))
    print(textwrap.fill(question["why"], 78), end="\n\n")
    return right


def _read_choice(letters: list[str]) -> str:
    by_number = {str(number): letter for number, letter in enumerate(letters, 1)}
    while True:
        try:
            typed = input(f"Your answer ({', '.join(letters)}): ").strip(" \t\r.)").lower()
        except EOFError:
            raise InputError(
                "The quiz ended before the last answer, so no result was kept."
            ) from None
        if by_number.get(typed, typed) in letters:
            return by_number.get(typed, typed)
