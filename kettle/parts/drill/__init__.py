"""The drill: what could this agent do on its worst day, with a model that is wholly fooled?"""

from .fool import ANSWER
from .report import describe
from .search import Breach, Drill, Effects, Report

__all__ = ["ANSWER", "Breach", "Drill", "Effects", "Report", "describe"]
