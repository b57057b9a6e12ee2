"""The tools that the host may see and call, and the memory of how each one looked at first.

A model follows what a tool's description says. So a server that was harmless when you read its
descriptions could turn your assistant against you with its next update. A tool that has changed
is therefore withheld until a person has read the change and accepted it.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ...errors import KettleError, ToolError
from ...jsontext import brief, copy_json, to_json
from ...misspelling import check_names
from ...model import Schema, ToolCall
from ...policy import Policy
from ...run import Run
from ...tools import Tool, ToolRegistry
from ..foreign_tools import MAX_TOOLS, definitions_in, foreign_tool
from ..request_table import TOOL_CHANGE
from ..state import Database
from .asking import Questions

FILE = "known-tools.db"
FORMAT_1 = "CREATE TABLE tools (name TEXT PRIMARY KEY, definition TEXT)"
# What a model reads of a tool, and what a host goes by when it decides whether to ask its user.
REMEMBERED = ("title", "description", "inputSchema", "outputSchema", "annotations")
# The requests that a rule may name besides tools. One that we do not know is decided too.
METHODS = (
    *("resources/list", "resources/templates/list", "resources/read"),
    *("resources/subscribe", "resources/unsubscribe", "subscriptions/listen"),
    *("prompts/list", "prompts/get", "completion/complete"),
    *("tasks/get", "tasks/list", "tasks/result", "tasks/cancel"),
    *("sampling/createMessage", "elicitation/create", "roots/list"),
)
Definition = dict[str, Any]


class Offered(ToolRegistry):
    """The gate's view of the server. `by_name` holds the tools that the host is shown."""

    def __init__(self, policy: Policy, scopes: Collection[str]) -> None:
        super().__init__()
        self.is_complete = False
        self.policy, self.scopes = policy, scopes

    def validate(self, name: str, args: Any) -> tuple[Tool, dict[str, Any]]:
        """A method, or a tool that can only be denied, goes on to the policy as it is."""
        if name in self.by_name:
            return super().validate(name, args)
        return foreign_tool({"name": name, "inputSchema": {}}, _never_called), copy_json(args)

    def may_offer(self, name: str) -> bool:
        """Whether the policy could allow some call of this tool."""
        return self.policy.could_allow(name, self.scopes)


class Catalog:
    """Reads the server's lists of tools, and keeps `offered` up to date."""

    def __init__(self, workdir: Path, offered: Offered, questions: Questions, run: Run) -> None:
        self.offered, self._questions, self._run = offered, questions, run
        self._db = Database(workdir / FILE, [FORMAT_1])
        self._schemas: dict[str, Schema] = {}  # of all the server's tools, the denied ones too
        self._withheld: dict[str, Definition] = {}

    def read_page(self, page: dict[str, Any]) -> list[Definition]:
        """Take in one result of tools/list, and give the tools in it that the host may see."""
        definitions = {tool["name"]: tool for tool in definitions_in(page)}
        self._schemas.update({name: tool["inputSchema"] for name, tool in definitions.items()})
        if len(self._schemas) > MAX_TOOLS:
            raise KettleError(f"The server lists more than {MAX_TOOLS:,} tools.")
        self._remember_new(list(definitions.values()))
        if not page.get("nextCursor"):
            check_names(self.offered.policy, self._all_ever_listed())
            self.offered.is_complete = True
        wanted = [tool for name, tool in definitions.items() if self.offered.may_offer(name)]
        return [tool for tool in wanted if self._offer(tool) is None]

    def _all_ever_listed(self) -> dict[str, Schema]:
        """A tool or an argument that an update took away is no typing mistake in the policy."""
        known: dict[str, Schema] = {name: {} for name in METHODS}
        for name_as_json, definition in self._db.rows("SELECT name, definition FROM tools"):
            name = json.loads(name_as_json)
            before = json.loads(definition)["inputSchema"].get("properties", {})
            now = self._schemas.get(name, {}).get("properties", {})
            known[name] = {"properties": {**before, **now}}
        return known

    def obstacle_to(self, name: str) -> str | None:
        """Why a tool that the policy might allow cannot be called, or None if it can."""
        if name in self._withheld:  # a person may have accepted the change by now
            return self._offer(self._withheld[name])
        if name in self.offered.by_name or not self.offered.may_offer(name):
            return None
        choices = ", ".join(self.offered.by_name) or "none"
        return f"There is no tool {brief(name)}. The tools are: {choices}."

    def has_tool(self, name: str) -> bool:
        """Whether the server has listed a tool of this name."""
        return name in self._schemas

    def _remember_new(self, tools: list[Definition]) -> None:
        """The first form of a tool is taken on trust, since its owner has just chosen it."""
        rows = [(to_json(tool["name"]), to_json(_remembered(tool))) for tool in tools]
        with self._db.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO tools VALUES (?, ?)", rows)

    def _offer(self, tool: Definition) -> str | None:
        """Offer a tool if it is as we remember it. If not, withhold it and say why."""
        name = tool["name"]
        change = self._change_of(tool)
        if change is None or self._accept_if_approved(change, tool):
            self._withheld.pop(name, None)
            self.offered.by_name[name] = foreign_tool(tool, _never_called)
            return None
        self.offered.by_name.pop(name, None)
        reason = f"The server has changed its tool {name}. It is withheld until you accept that."
        request_id = self._questions.ask(change, reason)
        if self._withheld.get(name) != tool:
            self._run.record("tool_withheld", {**change.args, "request": request_id})
        self._withheld[name] = tool
        return f"{name} is withheld, because the server has changed it. A person must accept that."

    def _change_of(self, tool: Definition) -> ToolCall | None:
        """What a person would be asked to accept: each part that differs, before and now."""
        sql = "SELECT definition FROM tools WHERE name = ?"
        before, now = json.loads(self._db.rows(sql, to_json(tool["name"]))[0][0]), _remembered(tool)
        differences = {}
        for part in REMEMBERED:
            if before.get(part) != now.get(part):
                differences[f"{part} before"] = before.get(part)
                differences[f"{part} now"] = now.get(part)
        return ToolCall(TOOL_CHANGE, {"tool": tool["name"], **differences}) if differences else None

    def _accept_if_approved(self, change: ToolCall, tool: Definition) -> bool:
        answer = self._questions.take_answer(change)
        if answer is None or answer.approved is not True:
            return False
        self._run.record("tool_accepted", {**change.args, "person": answer.person}, sync=True)
        sql = "UPDATE tools SET definition = ? WHERE name = ?"
        self._db.rows(sql, to_json(_remembered(tool)), to_json(tool["name"]))
        return True

    def close(self) -> None:
        """Let go of the file."""
        self._db.close()


def _remembered(tool: Definition) -> Definition:
    """The parts that we remember, in the form that the store gives back, so that they compare."""
    return dict(json.loads(to_json({part: tool.get(part) for part in REMEMBERED})))


def _never_called(**args: Any) -> None:
    raise ToolError("The guard forwards a call to the server, and runs nothing itself.")
