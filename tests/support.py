"""What several test files share."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from kettle import Agent, Approval, AuditLog, Ledger, Policy, ScriptedModel, ToolCall, ToolRegistry
from kettle.cli.picking import write_files
from kettle.course.downloads import kit_files
from kettle.course.lessons import find_lesson

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 900 if os.name == "nt" else 120  # seconds for a command. Wine is slow with files
ALLOW = {"action": "allow", "reason": "For the test."}
ASK = {"pay": {"action": "ask", "reason": "It is money."}}
PAY = ToolCall("pay", {"amount": 5})
YES = Approval(True, "ada", "2027-01-02T10:00:00+00:00")


def user_settings(**variables):
    """The environment of a command that a user types, with these variables added."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("KIT_")}
    settings.pop("PYTHONDONTWRITEBYTECODE", None)  # compiling kettle for every command is slow
    return {**settings, "PYTHONIOENCODING": "utf-8", **variables}


def python(*words, cwd=ROOT, stdin="", timeout=PATIENCE, **variables):
    """Run Python as a user would. The result has returncode, stdout and stderr."""
    return subprocess.run(
        [sys.executable, *map(str, words)],
        cwd=cwd,
        input=stdin,
        env=user_settings(**variables),
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )


def kettle(*words, **options):
    return python("-m", "kettle", *words, **options)


def lesson(name):
    return find_lesson(name, ROOT)


def unpack(folder, *names, solutions=True):
    """A fresh download of these lessons, in `folder`."""
    write_files(kit_files([lesson(name) for name in names], solutions), folder)
    return folder


def records(path, event=None):
    lines = Path(path).read_bytes().splitlines()
    return [record for record in map(json.loads, lines) if event in (None, record.get("event"))]


def turns(*replies):
    """A script that gives these replies in order, and the last one for ever."""
    return lambda system, messages, tools: replies[min(len(messages) // 2, len(replies) - 1)]


SLOW_MODEL = """
import time
from kettle import Agent, AuditLog, Ledger, Policy, ScriptedModel, ToolRegistry

def script(*request):
    print("asked", flush=True)
    time.sleep(1)
    return "Hello."

model = ScriptedModel(script, price_as="claude-opus-5-5")
files = {"audit": AuditLog("audit.jsonl"), "ledger": Ledger("ledger.jsonl")}
agent = Agent(model, ToolRegistry(), Policy({}), **files)
"""


def terminate_during_the_call(code, folder):
    settings = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(ROOT)}}
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, **settings
    ) as agent:
        agent.stdout.readline()
        agent.terminate()
        return agent.wait(30)


def either_way(agent, is_async, task="Go.", **options):
    return asyncio.run(agent.arun(task, **options)) if is_async else agent.run(task, **options)


def registered(function, **options):
    """A registry that has this function as its one tool, named `it`."""
    tools = ToolRegistry()
    tools.tool(**{"name": "it", **options})(function)
    return tools


class Rig:
    """An agent with one tool, `pay`, that notes each time it runs."""

    def __init__(self, folder):
        self.log, self.ledger = folder / "audit.jsonl", folder / "ledger.jsonl"
        self.paid, self.tools = [], ToolRegistry()

        @self.tools.tool
        def pay(amount: float) -> str:
            """Pay an amount."""
            self.paid.append(amount)
            return "paid"

    def agent(self, *replies, model=None, rules=None, price_as=None, **options):
        policy = {"default": "allow"} if rules is None else {"tools": rules}
        options = {"audit": AuditLog(self.log), "ledger": Ledger(self.ledger), **options}
        model = model or ScriptedModel(turns(*replies), price_as)
        return Agent(model, self.tools, Policy(policy), **options)

    def run(self, *replies, **options):
        return self.agent(*replies, **options).run("Pay the bill.")


def raiser(error):
    """A function that raises `error`, to stand in for a tool that fails."""

    def fail():
        raise error

    return fail
