"""What an agent may touch: one rule for each tool, in a file that the model never sees."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .dialect import check_schema
from .errors import InputError
from .jsontext import brief, read_json
from .schema import violation

VERSION = 1
ACTIONS = ("allow", "ask", "deny")  # from the loosest to the tightest


class Decision(NamedTuple):
    """Whether a call may run: `allow`, `ask` a person, or `deny`. The gate fills in `by`."""

    action: str
    reason: str
    by: str = ""  # who made it: schema, policy, parent, check or limit

    def made_by(self, maker: str) -> Decision:
        """The same decision under its maker's name. An unknown action raises ValueError."""
        _check_choice("a Decision's action", self.action, ACTIONS)
        return Decision(self.action, self.reason, maker)

    def is_tighter_than(self, other: Decision) -> bool:
        """`deny` is tighter than `ask`, and `ask` is tighter than `allow`."""
        return ACTIONS.index(self.action) > ACTIONS.index(other.action)


class Rule(NamedTuple):
    """What a policy says about one tool. docs/policy.md explains each key."""

    action: str
    reason: str
    scope: str | None = None
    args: dict[str, Any] | None = None
    otherwise: str = "deny"
    max_calls: int | None = None


class Policy:
    """`Policy({"default": "deny", "tools": {...}})`, or `Policy.load(path)`."""

    def __init__(self, settings: Any, source: str = "policy") -> None:
        try:
            _check_keys(settings, ("version", "default", "tools"), "the policy")
            _check_choice("version", settings.get("version", VERSION), (VERSION,))
            self.default: str = _check_choice("default", settings.get("default", "deny"), ACTIONS)
            tools = settings.get("tools", {})
            if not isinstance(tools, dict):
                raise ValueError('"tools" must be an object that gives each tool\'s name a rule')
            self.rules = {name: _read_rule(name, rule) for name, rule in tools.items()}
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
        if rule.action == "deny":  # or a call that breaks the limits would get the milder "ask"
            return Decision("deny", rule.reason, "policy")
        if limit := self.over_limit(tool, calls_so_far):
            return limit
        if rule.args and (problem := _broken_bound(args, rule.args)):
            return Decision(rule.otherwise, f"{problem}. The rule: {rule.reason}", "policy")
        return Decision(rule.action, rule.reason, "policy")

    def over_limit(self, tool: str, calls_so_far: int) -> Decision | None:
        """The decision on a tool that has run as often as it may. None while it has calls left."""
        rule = self.rules.get(tool)
        if rule is None or rule.max_calls is None or calls_so_far < rule.max_calls:
            return None
        limit = f"{tool} has reached its limit of calls ({rule.max_calls})."
        return Decision(rule.otherwise, f"{limit} The rule: {rule.reason}", "policy")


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


def _read_rule(name: str, settings: Any) -> Rule:
    where = f"the rule for {name}"
    _check_keys(settings, Rule._fields, where)
    _check_choice(f"action in {where}", settings.get("action"), ACTIONS)
    # "otherwise" catches wrong types and missing values too, so it may never let a call through.
    _check_choice(f"otherwise in {where}", settings.get("otherwise", "deny"), ("ask", "deny"))
    if not _is_text(settings.get("reason")):
        raise ValueError(f'{where} needs a "reason": one sentence that says why')
    if "scope" in settings and not _is_text(settings["scope"]):
        raise ValueError(f'scope in {where} must be one name, such as "orders:read"')
    max_calls = settings.get("max_calls", 0)
    if type(max_calls) is not int or max_calls < 0:
        raise ValueError(f"max_calls in {where} must be a whole number, not {brief(max_calls)}")
    bounds = settings.get("args", {})
    if not isinstance(bounds, dict):
        raise ValueError(f"args in {where} must give each argument a schema, not {brief(bounds)}")
    try:
        for schema in bounds.values():
            check_schema(schema)
    except ValueError as error:
        raise ValueError(f"args in {where}: {error}") from None
    return Rule(**settings)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _check_keys(settings: object, known: tuple[str, ...], where: str) -> None:
    """A mistyped key would otherwise drop its limit without a word."""
    if not isinstance(settings, dict):
        raise ValueError(f"{where} must be an object in braces, not {brief(settings)}")
    for key in settings:
        if key not in known:
            raise ValueError(f"unknown key {brief(key)} in {where}; use {', '.join(known)}")


def _check_choice(what: str, value: Any, choices: tuple[object, ...]) -> Any:
    if value not in choices:
        raise ValueError(f"{what} must be {' or '.join(map(brief, choices))}, not {brief(value)}")
    return value
