"""Reads a policy's settings strictly, because a typing mistake must never drop a limit."""

from __future__ import annotations

from typing import Any, NamedTuple

from .dialect import check_schema
from .jsontext import brief

VERSION = 1
ACTIONS = ("allow", "ask", "deny")  # from the loosest to the tightest


class Rule(NamedTuple):
    """What a policy says about one tool. docs/policy.md explains each key."""

    action: str
    reason: str
    scope: str | None = None
    args: dict[str, Any] | None = None
    otherwise: str = "deny"
    max_calls: int | None = None


def read_settings(settings: Any) -> tuple[str, dict[str, Rule]]:
    """A policy's default action and each tool's rule, or a ValueError that names the mistake."""
    _check_keys(settings, ("version", "default", "tools"), "the policy")
    check_choice("version", settings.get("version", VERSION), (VERSION,))
    default = check_choice("default", settings.get("default", "deny"), ACTIONS)
    tools = settings.get("tools", {})
    if not isinstance(tools, dict):
        raise ValueError('"tools" must be an object that gives each tool\'s name a rule')
    return default, {name: _read_rule(name, rule) for name, rule in tools.items()}


def _read_rule(name: str, settings: Any) -> Rule:
    where = f"the rule for {name}"
    _check_keys(settings, Rule._fields, where)
    check_choice(f"action in {where}", settings.get("action"), ACTIONS)
    # "otherwise" catches wrong types and missing values too, so it may never let a call through.
    check_choice(f"otherwise in {where}", settings.get("otherwise", "deny"), ("ask", "deny"))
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


def check_choice(what: str, value: Any, choices: tuple[object, ...]) -> Any:
    """The value, if it is one of the choices."""
    if value not in choices:
        raise ValueError(f"{what} must be {' or '.join(map(brief, choices))}, not {brief(value)}")
    return value
