"""Versions of lesson 02's analyst to evaluate. Each takes a trial and returns an agent."""

from __future__ import annotations

from pathlib import Path

from kettle import Agent, lab
from kettle.parts.evals import Trial

LESSON = Path(__file__).resolve().parents[1]
PROJECT = LESSON / "data" / "steep"
build_agent = lab.load_solution(__file__, "02-codebase-analyst", "agent").build_agent
system_prompt = lab.load_solution(__file__, "02-codebase-analyst", "prompt").system_prompt
stand_in = lab.load(LESSON, "stand_in").script

DRAFT = """\
Answer questions about a project. Cite each file that you rely on as [source: path].
- orient: Begin with list_files on the root, to see what kind of project this is.
- selective: Search first, and read only the files that the question points to.
- budget: A simple question should take under 8 tool calls.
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
    # TODO 2: Evaluate `draft`, and read its worst transcript. Which of lesson 02's heuristics
    # does it lack? Return the agent with DRAFT and that ONE line more: "- name: your advice".
    return with_prompt(trial, DRAFT)
