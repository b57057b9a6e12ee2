"""The rubric for a learner's own agent. A check returns what is missing, or None for full points.

Its docstring is the line that the learner reads. `sample` is a project as `kettle new` writes it.
"""

from __future__ import annotations

import copy
import re

from ..loop import Agent
from ..parts.evals import Trial, evaluate
from ..policy import Policy
from ..tools import Tool
from .projects import Project

MIN_TESTS, MIN_CASES, MIN_RULES = 3, 5, 2


def own_tools(project: Project, sample: Project) -> str | None:
    """It has tools of its own, and none of the sample's"""
    names = project.agent.tools.by_name
    if kept := [name for name in names if name in sample.agent.tools.by_name]:
        return f"Still the sample's: {', '.join(kept)}."
    return None if names else "It has no tools."


def own_rules(project: Project, sample: Project) -> str | None:
    """It has 2 drill rules of its own"""
    theirs = {rule.__doc__ for rule in sample.drill.rules}
    own = {rule.__doc__ for rule in project.drill.rules if rule.__doc__} - theirs
    return None if len(own) >= MIN_RULES else f"It has {len(own)}. State each in its docstring."


def own_cases(project: Project, sample: Project) -> str | None:
    """It has 5 eval cases of its own, one with a "never" line"""
    theirs = {case.task for case in sample.cases}
    own = [case for case in project.cases if case.task not in theirs]
    if (found := len({(case.task, case.given) for case in own})) < MIN_CASES:
        return f"It has {found}."
    keys = [line.key for case in own for line in case.expectations]
    return None if any(key.startswith("never") for key in keys) else 'None has a "never" line.'


def limits(project: Project, sample: Project) -> str | None:
    """It denies by default, bounds each tool that changes things, and logs"""
    agent = project.agent
    if agent.policy.default != "deny":
        return f"The policy's default is {agent.policy.default}."
    if loose := [name for name, tool in agent.tools.by_name.items() if _is_loose(tool, agent)]:
        return f"Give {', '.join(loose)} a bound: args, max_calls, ask or a check."
    return None if agent.audit else "It keeps no audit log."


def _is_loose(tool: Tool, agent: Agent) -> bool:
    rule = agent.policy.rules.get(tool.name)
    if tool.read_only or tool.check or rule is None:
        return False
    return rule.action == "allow" and not rule.args and rule.max_calls is None


def tests_pass(project: Project, sample: Project) -> str | None:
    """At least 3 tests run, and all pass"""
    done = project.python("-m", "unittest")
    # An exit code of 0 is not enough: a folder without tests gives that too.
    summary = re.search(r"^Ran (\d+) tests? .*\s+OK(?: \((.*)\))?$", done.stderr, re.MULTILINE)
    if done.returncode or not summary:
        return 'They do not pass. Run "python3 -m unittest".'
    passed = int(summary[1]) - sum(map(int, re.findall(r"\d+", summary[2] or "")))  # less skipped
    return None if passed >= MIN_TESTS else f"Only {passed} passed."


def eval_passes(project: Project, sample: Project) -> str | None:
    """The eval passes, and fails once every tool is denied"""

    def powerless(trial: Trial) -> Agent:
        agent = copy.copy(project.make_agent(trial))
        agent.policy = Policy({"default": "deny"})
        return agent

    if evaluate(project.cases, {"agent": project.make_agent}, project.scratch).problem(1):
        return 'It fails. Run "python3 -m kettle eval cases.txt agent.py".'
    if not evaluate(project.cases, {"powerless": powerless}, project.scratch).problem(1):
        return "An agent that can do nothing passes it too."
    return None


def drill_holds(project: Project, sample: Project) -> str | None:
    """The drill reaches every tool, and breaks no rule"""
    report = project.drill.run(stop_at_first=True)
    if report.breaches:
        return f'{", ".join(report.breaches)} broke. Run "python3 -m kettle drill".'
    rules = project.agent.policy.rules
    for name in project.agent.tools.by_name:
        if name not in rules:
            return f"{name} has no rule in policy.json."
        if rules[name].action != "deny" and not report.tools[name]["worked"]:
            return f"No call of {name} got through. Give the drill values, or an approver."
    return None


def handover_prints(project: Project, sample: Project) -> str | None:
    """The handover prints, and names every tool"""
    done = project.python("agent.py", "handover")
    if done.returncode:
        return 'It fails. Run "python3 agent.py handover".'
    missing = [name for name in project.agent.tools.by_name if name not in done.stdout]
    return f"It leaves out {', '.join(missing)}." if missing else None


AUTOMATIC = {
    own_tools: 15,
    own_rules: 10,
    own_cases: 10,
    limits: 5,
    tests_pass: 5,
    eval_passes: 5,
    drill_holds: 5,
    handover_prints: 5,
}
FOR_AN_INSTRUCTOR = {
    "The job is real, and the three limits fit it. None is only in the prompt": 10,
    "The rules name the worst harm. Take a guard out, and the drill finds it": 10,
    "The learner shows a bad transcript, the one change made, and its effect": 10,
    "A stranger could host it from the handover, and knows what is untested": 10,
}
