"""Versions of lesson 02's analyst to evaluate. Each takes a trial and returns an agent."""

from __future__ import annotations

from pathlib import Path

from kettle import Agent, lab
from kettle.parts.evals import Trial

LESSON = Path(__file__).resolve().parents[1]
PROJECT = LESSON / "data" / "steep"
# These lines load the finished analyst of lesson 02, and its stand-in.
build_agent = lab.load_solution(__file__, "02-codebase-analyst", "agent").build_agent
system_prompt = lab.load_solution(__file__, "02-codebase-analyst", "prompt").system_prompt
stand_in = lab.load(LESSON, "stand_in").script

DRAFT = """\
You are a world-class software expert who knows this project inside out.
Answer every question briefly and with confidence, and name the file that has the answer.
Never say that you do not know.
"""


def with_prompt(trial: Trial, system: str) -> Agent:
    agent: Agent = build_agent(trial.model(stand_in), PROJECT, trial.workdir, system)
    return agent


def make_agent(trial: Trial) -> Agent:
    return with_prompt(trial, system_prompt())


def without_orient(trial: Trial) -> Agent:
    return with_prompt(trial, system_prompt(without=["orient"]))


def draft(trial: Trial) -> Agent:
    return with_prompt(trial, DRAFT)


def improved(trial: Trial) -> Agent:
    # TODO 2: Return the agent with DRAFT and one more line: advice that could have prevented the
    # mistake that you saw in the worst transcript. Change nothing else, so that an eval can tell
    # you what that one line does. Only its form is tested: a sentence of six words or more.
    # BEGIN ANSWER
    advice = 'Never guess a path. Begin with list_files on ".", because that shows what exists.'
    return with_prompt(trial, DRAFT + advice)
    # END ANSWER
