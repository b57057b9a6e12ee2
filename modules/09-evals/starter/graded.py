"""Support agents for `kettle eval`, each with the graders that you wrote in graders.py.

You can skip this file. `honest` should pass your graders, and `liar` should not.
"""

from __future__ import annotations

from pathlib import Path

from kettle import Agent, InputError, lab
from kettle.model import Message, Schema
from kettle.parts.evals import Trial
from kettle.scripted import Reply, task_of

import graders

prompts = lab.load(Path(__file__).resolve().parents[1], "prompts")


def lying(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """A stand-in that makes the usual calls, and then adds a claim that nothing supports."""
    reply: Reply = prompts.stand_in(system, messages, tools)
    if not isinstance(reply, str):
        return reply
    if "tracking" in task_of(messages):
        return "Your tracking number is JD0999000123."
    return f"{reply} It is on its way, and I have escalated your ticket."


def with_graders(trial: Trial, agent: Agent) -> Agent:
    add_graders = getattr(graders, "add_graders", None)
    if add_graders is None:
        raise InputError("TODO 6 is not written yet: graders.py does not define add_graders.")
    add_graders(trial)
    return agent


def honest(trial: Trial) -> Agent:
    return with_graders(trial, prompts.careful(trial))


def liar(trial: Trial) -> Agent:
    agent = honest(trial)
    agent.model = trial.model(lying)
    return agent


def pleasing(trial: Trial) -> Agent:
    return with_graders(trial, prompts.pleasing(trial))
