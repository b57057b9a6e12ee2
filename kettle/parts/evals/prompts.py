"""Whether an eval can judge a change of the system prompt: only if a real model read both."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...loop import Agent
from ...model import Schema
from ...scripted import ScriptedModel
from .cases import Case

STAND_IN = "a stand-in does not understand a prompt"
NOT_RECORDED = "the recording has no run under the exact prompt and tools of {name}"
Prompts = dict[str, list[tuple[str, list[Schema]]]]  # by the gist of a task


class Setup(NamedTuple):
    """What an agent was told in a case, and what played its model."""

    system: str
    tools: list[Schema]
    is_stand_in: bool
    recording: Path | None


def setup_of(agent: Agent) -> Setup:
    model, system = agent.model, agent.system
    if agent.output:  # as the agent itself adds them
        system = f"{system}\n\n{agent.output.instructions}".strip()
    recording = getattr(model, "path", None) if getattr(model, "money", "") == "replayed" else None
    return Setup(system, agent.tools.schemas(), isinstance(model, ScriptedModel), recording)


def unjudged(cases: Sequence[Case], setups: dict[str, dict[str, Setup]]) -> dict[str, str]:
    """The cases whose prompts differ but were not both read, each with the reason.

    `setups` has each case's agents, by name.
    """
    found, read = {}, cache(_recorded_prompts)
    for case in cases:
        agents = setups.get(case.name, {})
        if len({setup.system for setup in agents.values()}) < 2:
            continue
        for name, setup in agents.items():
            if setup.is_stand_in:
                found[case.name] = STAND_IN
            elif not _was_read(case, setup, read):
                found[case.name] = NOT_RECORDED.format(name=name)
    return found


def _was_read(case: Case, setup: Setup, read: Callable[[Path], Prompts]) -> bool:
    if setup.recording is None:
        return True
    from ...differences import gist  # these wait, so that an eval on a stand-in starts sooner

    recorded = read(setup.recording).get(gist({"content": case.task}), [])
    return (setup.system, setup.tools) in recorded


def _recorded_prompts(path: Path) -> Prompts:
    from ...differences import gist
    from ...recording import read_recording

    recording = read_recording(path)
    found: Prompts = {}
    for call in recording.calls:
        if not call["after"]:
            prompt = recording.prompts[call["prompt"]]
            found.setdefault(gist(call["sent"][0]), []).append((prompt["system"], prompt["tools"]))
    return found
