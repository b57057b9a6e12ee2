"""kettle: a small runtime for agents with a policy, a cost cap and a record. Start at loop.py."""

from .audit import AuditLog
from .chain import verify
from .claude import ClaudeModel
from .errors import InputError, KettleError, ModelError, RecordError, ToolError
from .gate import Gate, Outcome
from .ledger import Ledger
from .loop import Agent
from .model import Model, Response, ToolCall, Usage
from .policy import Decision, Policy
from .questions import Approval, Question
from .run import Result, Run, current_run
from .saved import state_from_exchanges
from .scripted import ScriptedModel
from .tools import ToolRegistry

__version__ = "0.3.0"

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
    "Model",
    "ModelError",
    "Outcome",
    "Policy",
    "Question",
    "RecordError",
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
