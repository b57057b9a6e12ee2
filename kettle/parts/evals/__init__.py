"""Evals: run an agent on written cases, grade what it said and did, and compare two versions."""

from .cases import Case, read_cases
from .running import evaluate
from .scores import Report
from .trial import MakeAgent, Trial

__all__ = ["Case", "MakeAgent", "Report", "Trial", "evaluate", "read_cases"]
