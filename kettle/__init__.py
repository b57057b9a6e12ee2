"""kettle: a small runtime for agents with a policy, a cost cap and a record. Start at loop.py."""

from .lazy import loaded_when_used

__version__ = "0.5.1"
TYPE_CHECKING = False  # a type checker takes this name for true, and typing is slow to import

_FILES = {
    "audit": ["AuditLog"],
    "chain": ["verify"],
    "claude": ["ClaudeModel"],
    "errors": ["InputError", "KettleError", "ModelError", "RecordError", "ToolError"],
    "gate": ["Gate", "Outcome"],
    "ledger": ["Ledger"],
    "local": ["LocalModel"],
    "loop": ["Agent"],
    "model": ["Model", "Response", "ToolCall", "Usage"],
    "policy": ["Decision", "Policy"],
    "prices": ["Price"],
    "questions": ["Approval", "Question"],
    "recorded": ["RecordedModel"],
    "recording": ["Recorder"],
    "run": ["Result", "Run", "current_run"],
    "saved": ["state_from_exchanges"],
    "scripted": ["ScriptedModel"],
    "tools": ["ToolRegistry"],
}
__all__ = [name for names in _FILES.values() for name in names]

if TYPE_CHECKING:  # an editor or a type checker needs the same names as plain imports
    from .audit import AuditLog as AuditLog
    from .chain import verify as verify
    from .claude import ClaudeModel as ClaudeModel
    from .errors import InputError as InputError
    from .errors import KettleError as KettleError
    from .errors import ModelError as ModelError
    from .errors import RecordError as RecordError
    from .errors import ToolError as ToolError
    from .gate import Gate as Gate
    from .gate import Outcome as Outcome
    from .ledger import Ledger as Ledger
    from .local import LocalModel as LocalModel
    from .loop import Agent as Agent
    from .model import Model as Model
    from .model import Response as Response
    from .model import ToolCall as ToolCall
    from .model import Usage as Usage
    from .policy import Decision as Decision
    from .policy import Policy as Policy
    from .prices import Price as Price
    from .questions import Approval as Approval
    from .questions import Question as Question
    from .recorded import RecordedModel as RecordedModel
    from .recording import Recorder as Recorder
    from .run import Result as Result
    from .run import Run as Run
    from .run import current_run as current_run
    from .saved import state_from_exchanges as state_from_exchanges
    from .scripted import ScriptedModel as ScriptedModel
    from .tools import ToolRegistry as ToolRegistry
else:
    __getattr__ = loaded_when_used(__name__, _FILES)
