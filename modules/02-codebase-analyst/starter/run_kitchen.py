"""Run the agent that you wrote in kitchen.py, and print the shopping list.

You can skip this file. It holds a stand-in for that agent, and reads the command line.
"""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, InputError, ToolCall, lab
from kettle.model import Message, Schema
from kettle.parts.text import PARAGRAPHS, visible
from kettle.scripted import Reply, calls_made, task_of

import kitchen
from agent import show_call


def stand_in(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """It takes the task's last word for a recipe, adds each ingredient, and repeats the results."""
    results = [result for _, result in calls_made(messages)]
    if not results:
        return ToolCall("read_recipe", {"name": task_of(messages).split()[-1].rstrip(".?!")})
    items = [line[2:] for line in results[0]["content"].splitlines() if line.startswith("- ")]
    if items and len(results) == 1:
        return [ToolCall("add_item", {"item": item}) for item in items]
    return "\n".join(result["content"] for result in results[1:] or results)


def main() -> int:
    flags = lab.Flags(__file__, __doc__, budget="0.10")
    flags.add_argument("task", help='such as "Shop for scones"')
    args = flags.parse_args()
    if not args.task.strip():
        raise InputError('There is no task. Try "Shop for scones".')
    build_agent = getattr(kitchen, "build_agent", None)
    if build_agent is None:
        raise InputError("TODO 6 is not written yet: kitchen.py does not define build_agent.")
    model, workdir = lab.make_model(args, stand_in), lab.practice_workdir(args)
    agent = build_agent(model, args.data / "recipes", workdir)
    if not isinstance(agent, Agent):
        raise InputError("build_agent in kitchen.py must return an Agent.")
    agent.watch, agent.budget_usd = show_call, min(agent.budget_usd, args.budget)
    result = agent.run(args.task)
    lab.print_result(result)
    shopping = workdir / "shopping.txt"
    if shopping.exists():
        print(f"\n{lab.console.short_path(shopping)} now holds:")
        print(visible(shopping.read_text("utf-8", "replace").rstrip(), PARAGRAPHS))
    return 0 if result.status == "done" else 1


if __name__ == "__main__":
    lab.run_main(main)
