"""The free stand-in in this lesson is that of lesson 01 or 02, whichever fits the agent's tools.

You can skip this file. Neither stand-in reads the system prompt.
"""

from __future__ import annotations

from pathlib import Path

from kettle import lab
from kettle.model import Message, Schema
from kettle.scripted import Reply, Script

MODULES = Path(__file__).resolve().parents[1]
SUPPORT: Script = lab.load(MODULES / "01-introduction-to-ai-agents", "stand_in").script
ANALYST: Script = lab.load(MODULES / "02-codebase-analyst", "stand_in").script

# Every starter loads this file before it reads any data, so this is the place to help an old one.
lab.load(MODULES / "09-evals", "earlier_starters").supply_missing_data()


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    reads_files = any(tool["name"] == "read_file" for tool in tools)
    return (ANALYST if reads_files else SUPPORT)(system, messages, tools)
