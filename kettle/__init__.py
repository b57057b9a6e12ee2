"""kettle: a small runtime for agents with a policy, a cost cap and a record. Start at loop.py."""

from importlib import import_module
from typing import TYPE_CHECKING

from .audit import AuditLog
from .chain import verify
from .claude import ClaudeModel
from .errors import InputError, KettleError, ModelError, RecordError, ToolError
from .gate import Gate, Outcome
from .ledger import Ledger
from .loop import Agent
from .model import Model, Response, ToolCall, Usage
from .policy import Decision, Policy
from .prices import Price
from .questions import Approval, Question
from .run import Result, Run, current_run
from .saved import state_from_exchanges
from .scripted import ScriptedModel
from .tools import ToolRegistry

if TYPE_CHECKING:
    from .local import LocalModel
    from .recorded import RecordedModel
    from .recording import Recorder

__version__ = "0.4.0"

__all__ = [
    "Agent",
    "Approval",
    "AuditLog",
    "ClaudeModel",
    "Decision",
    "Gate",
    "InputError",
    "KettleError",
    "Ledger",
    "LocalModel",
    "Model",
    "ModelError",
    "Outcome",
    "Policy",
    "Price",
    "Question",
    "RecordError",
    "RecordedModel",
    "Recorder",
    "Response",
    "Result",
    "Run",
    "ScriptedModel",
    "ToolCall",
    "ToolError",
    "ToolRegistry",
    "Usage",
    "current_run",
    "state_from_exchanges",
    "verify",
]

_LOADED_WHEN_USED = {"LocalModel": "local", "RecordedModel": "recorded", "Recorder": "recording"}


def __getattr__(name: str) -> object:
    """Most runs need none of these, and every script starts sooner without them."""
    if name not in _LOADED_WHEN_USED:
        raise AttributeError(f"module 'kettle' has no attribute {name!r}")
    return getattr(import_module(f".{_LOADED_WHEN_USED[name]}", __name__), name)
