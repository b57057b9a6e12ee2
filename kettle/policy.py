"""What an agent may touch: one rule for each tool, in a file that the model never sees."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .jsontext import read_json
from .rules import ACTIONS, check_choice, read_settings
from .schema import violation


class Decision(NamedTuple):
    """Whether a call may run: `allow`, `ask` a person, or `deny`. The gate fills in `by`."""

    action: str
    reason: str
    # Who made it: the tool's "schema", the "policy", a "parent" run's policy, the tool's "check",
    # or a "limit" of the run itself, such as max_tool_calls or having been stopped.
    by: str = ""

    def made_by(self, maker: str) -> Decision:
        """The same decision under its maker's name. An unknown action raises ValueError."""
        check_choice("a Decision's action", self.action, ACTIONS)
        return Decision(self.action, self.reason, maker)

    def is_tighter_than(self, other: Decision) -> bool:
        """`deny` is tighter than `ask`, and `ask` is tighter than `allow`."""
        return ACTIONS.index(self.action) > ACTIONS.index(other.action)


class Policy:
    """`Policy({"default": "deny", "tools": {...}})`, or `Policy.load(path)`."""

    def __init__(self, settings: Any, source: str = "policy") -> None:
        try:
            self.default, self.rules = read_settings(settings)
        except ValueError as error:
            raise InputError(f"{source}: {error}") from None

    @classmethod
    def load(cls, path: str | Path) -> Policy:
        """The policy in a JSON file."""
        return cls(read_json(Path(path)), source=str(path))

    def decide(
        self, tool: str, args: Any, scopes: Collection[str] = (), calls_so_far: int = 0
    ) -> Decision:
        """What the policy says about one call, when the tool has run `calls_so_far` times."""
        rule = self.rules.get(tool)  # exact names: a rule for read says nothing of read_and_delete
        if rule is None:
            reason = f"No rule for {tool}; the default is {self.default}."
            return Decision(self.default, reason, "policy")
        if rule.scope is not None and rule.scope not in scopes:
            reason = f"{tool} needs the scope {rule.scope}, which this agent lacks."
            return Decision("deny", reason, "policy")
        # This comes first. Otherwise a denied call that also breaks a limit could become an "ask".
        if rule.action == "deny":
            return Decision("deny", rule.reason, "policy")
        if objection := self.over_limit(tool, calls_so_far):
            return objection
        if rule.args and (problem := _broken_bound(args, rule.args)):
            return Decision(rule.otherwise, f"{problem}. The rule: {rule.reason}", "policy")
        return Decision(rule.action, rule.reason, "policy")

    def over_limit(self, tool: str, calls_so_far: int) -> Decision | None:
        """The decision on a tool that has run as often as it may. None while it has calls left."""
        rule = self.rules.get(tool)
        if rule is None or rule.max_calls is None or calls_so_far < rule.max_calls:
            return None
        reached = f"{tool} has reached its limit of calls ({rule.max_calls})."
        return Decision(rule.otherwise, f"{reached} The rule: {rule.reason}", "policy")


def _broken_bound(args: Any, bounds: dict[str, Any]) -> str | None:
    """The first way in which the arguments break a rule's `args`. A missing one does not pass."""
    for name, schema in bounds.items():
        if not isinstance(args, dict) or name not in args:
            return f"arguments must include {name}"
        if problem := violation(args[name], schema, f"arguments.{name}", strict=True):
            return problem
    return None


def scope_set(scopes: Iterable[str]) -> frozenset[str]:
    """One scope may be given as plain text, which must not be taken for its letters."""
    return frozenset([scopes] if isinstance(scopes, str) else scopes)
