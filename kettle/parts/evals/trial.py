"""All that an agent's code needs to know about evals: `make_agent(trial)` returns an `Agent`."""

from __future__ import annotations

import random
from pathlib import Path
from typing import Callable, Optional

from ...loop import Agent
from ...model import Message, Model, Schema
from ...run import Result
from ...scripted import Reply, Script
from .cases import Case

Grader = Callable[[Result], Optional[str]]  # the reason for a failure, or None
MakeModel = Callable[[Script], Model]
GUESS = "I am fairly sure that all is in order."


class Trial:
    """One run of one case. An agent is built anew for each, so that none can help the next."""

    def __init__(self, case: Case, make_model: MakeModel, workdir: Path) -> None:
        self.task, self.given = case.task, case.given
        self.graders: list[Grader] = []
        self.workdir = workdir  # an empty folder for the tools' files, which go with the trial
        self._make_model = make_model

    def model(self, stand_in: Script) -> Model:
        """The model that the eval's flags choose: this stand-in, a recording or a real one."""
        return self._make_model(stand_in)

    def check(self, grader: Grader) -> None:
        """Add a grader of your own. It runs after the agent, while its files still exist."""
        self.graders.append(grader)


MakeAgent = Callable[[Trial], Agent]


def unreliable(script: Script, rate: float, seed: str) -> Script:
    """A stand-in that, at each step, may stop working and guess. A seed makes that repeatable."""

    def shaky(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
        slips = random.Random(f"{seed} {len(messages)}").random() < rate
        return GUESS if slips else script(system, messages, tools)

    return shaky
