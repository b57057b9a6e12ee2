"""A learner's own project: the files that it starts with, and the parts that a rubric looks at."""

from __future__ import annotations

import os
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from .. import __version__
from ..errors import InputError
from ..lab import load
from ..lab.drills import load_drill
from ..lab.places import PACKAGE
from ..loop import Agent
from ..parts.drill import Drill
from ..parts.evals import Case, Trial, read_cases
from ..scripted import ScriptedModel
from .picking import Files
from .templates import render

MAX_SECONDS = 120  # for its tests, and for its handover


def project_files(name: str) -> Files:
    files = render(PACKAGE / "cli/templates/project", name=name, version=__version__)
    files[".gitignore"] = files.pop("gitignore")  # downloads and wheels leave hidden files out
    return files


class Project:
    """Each part is loaded when it is first needed, so that one bad file spoils only its own."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder.resolve(), scratch

    @cached_property
    def cases(self) -> list[Case]:
        return read_cases(self.folder / "cases.txt")

    @cached_property
    def drill(self) -> Drill:
        return load_drill(self.folder)

    @cached_property
    def agent(self) -> Agent:
        """As it is built for the first case."""
        return self.make_agent(Trial(self.cases[0], ScriptedModel, self.scratch))

    def make_agent(self, trial: Trial) -> Agent:
        agent: Agent = load(self.folder, "agent").make_agent(trial)
        return agent

    def python(self, *words: str) -> subprocess.CompletedProcess[str]:
        """Run a command in the project, with no key, so that it cannot spend money."""
        settings = {k: v for k, v in os.environ.items() if not k.startswith("ANTHROPIC_")}
        # For a project that was handed in without its copy of kettle.
        path = filter(None, [settings.get("PYTHONPATH"), str(PACKAGE.parent)])
        settings.update(PYTHONPATH=os.pathsep.join(path), PYTHONIOENCODING="utf-8", NO_COLOR="1")
        try:
            return subprocess.run(
                [sys.executable, *words],
                cwd=self.folder,
                env=settings,
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=MAX_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"It took more than {MAX_SECONDS} seconds.") from None
