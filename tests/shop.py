"""An agent for tests of the rules that remember. A test says what each call is to return."""

import json
from typing import Any

from kettle import Agent, Policy, ScriptedModel, ToolCall, ToolError, ToolRegistry
from kettle.scripted import latest_results, task_of

from support import ALLOW, YES

DELIVERED = {
    "tool": "get_order",
    "same": ["order_id"],
    "result": {"properties": {"status": {"const": "delivered"}}},
}


def rule(**conditions):
    return {**ALLOW, **conditions}


def call(tool, **args):
    return ToolCall(tool, args)


def fails(tool, **args):
    return call(tool, works=False, **args)


def script(system, messages, tools):
    """Make the calls that the task lists."""
    if latest_results(messages):
        return "Done."
    return [ToolCall(*fields) for fields in json.loads(task_of(messages))]


def look(order_id: Any = None, gives: Any = "Found.", works: bool = True) -> Any:
    """Look something up."""
    if not works:
        raise ToolError(gives)
    return gives


def refund(amount: Any = 99, order_id: Any = None, cc: Any = None, works: bool = True) -> str:
    """Refund an order."""
    if not works:
        raise ToolError("The bank did not answer.")
    return f"Refunded {amount}."


class Shop:
    """Every tool is allowed unless it is given another rule, or None for no rule."""

    SCHEMA = {"type": "object", "properties": {"order_id": {}}}

    def __init__(self, default="deny", says_yes=False, **rules):
        self.default, self.rules, self.tools = default, rules, ToolRegistry()
        self.approver = (lambda call, reason: YES) if says_yes else None
        self.tools.tool(refund)
        for name in ("get_order", "list_orders", "read_email"):
            self.tools.tool(name=name)(look)

    def agent(self, **options):
        rules = {**dict.fromkeys(self.tools.by_name, ALLOW), **self.rules}
        rules = {name: given for name, given in rules.items() if given}
        policy = Policy({"default": self.default, "tools": rules})
        return Agent(ScriptedModel(script), self.tools, policy, approver=self.approver, **options)

    def run(self, *calls, **options):
        return self.agent().run(json.dumps(calls), **options)

    def actions(self, *calls, **options):
        return [outcome.decision.action for outcome in self.run(*calls, **options).outcomes]
