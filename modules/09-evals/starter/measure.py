"""Two small measures that are easy to get wrong. Run this file to try yours."""

from __future__ import annotations

import math
import re

# These are the passes and trials for each of five cases. Both agents pass 80% of their trials.
STEADY = [(10, 10), (10, 10), (10, 10), (10, 10), (0, 10)]
SHAKY = [(8, 10), (8, 10), (8, 10), (8, 10), (8, 10)]
SAMPLES = [
    ("That total is Correct.", "correct"),
    ("That total is incorrect.", "correct"),
    ("The pot holds 60 cups.", "6"),
]


def says(answer: str, phrase: str) -> bool:
    # TODO 3: Return whether the answer holds the phrase as whole words, in any letter case.
    # A grader that finds "correct" in "incorrect" passes wrong answers, and nobody notices.
    # The phrase is plain text. It may hold characters such as . or $, and may start with one.
    return phrase.lower() in answer.lower()


def pass_hat_k(cases: list[tuple[int, int]], k: int) -> float:
    # TODO 4: Return the chance that a case passes k times out of k, averaged over the cases.
    # Each case is a pair (passes, trials). The plain pass rate cannot tell STEADY from SHAKY,
    # and this measure must. Section 6 of the README works out one case by hand.
    return sum(passes for passes, _ in cases) / sum(trials for _, trials in cases)


if __name__ == "__main__":
    for answer, phrase in SAMPLES:
        print(f"{'pass' if says(answer, phrase) else 'fail'}  {phrase!r} in {answer!r}")
    for name, cases in (("steady", STEADY), ("shaky", SHAKY)):
        print(f"{name}: pass^1 {pass_hat_k(cases, 1):.0%}, pass^5 {pass_hat_k(cases, 5):.0%}")
