"""On your own: an agent that reads recipes and keeps a shopping list. run_kitchen.py runs it."""

# TODO 6: Write build_agent(model, recipes, workdir), which returns a whole Agent. It needs the
# tools read_recipe and add_item, a policy, a system prompt, a log, a ledger and limits.
# "On your own" in the README lists all that is tested, and shows a complete agent for another job.
# From kettle, you will need Agent, AuditLog, Ledger, Policy, ToolError and ToolRegistry.
# BEGIN ANSWER
from __future__ import annotations

from pathlib import Path

from kettle import Agent, AuditLog, Ledger, Model, Policy, ToolError, ToolRegistry

RECIPE_CHARS = 2000
ITEM_CHARS = 60
SYSTEM = """\
You keep the shopping list for a home cook.
Read a recipe before you add its ingredients, because your memory of a dish may differ from it.
Add one ingredient in each call. If a recipe is missing or a call is refused, tell the cook.
"""
RULES = {
    "read_recipe": {"action": "allow", "reason": "It only reads, and only recipes."},
    "add_item": {"action": "allow", "reason": "Five items are enough at a time.", "max_calls": 5},
}


def build_tools(recipes: Path, shopping: Path) -> ToolRegistry:
    tools = ToolRegistry()
    folder = recipes.resolve()

    @tools.tool(read_only=True)
    def read_recipe(name: str) -> str:
        """Read one of the cook's recipes.

        Args:
            name: The recipe's name, such as scones.
        """
        file = (folder / f"{name}.txt").resolve()
        if not file.is_relative_to(folder) or not file.is_file():
            names = ", ".join(sorted(path.stem for path in folder.glob("*.txt")))
            raise ToolError(f"There is no such recipe. The recipes are: {names}.")
        with open(file, encoding="utf-8") as stream:
            text = stream.read(RECIPE_CHARS + 1)
        if len(text) > RECIPE_CHARS:
            return text[:RECIPE_CHARS] + "\n[The recipe is longer, and the rest was cut.]"
        return text

    @tools.tool
    def add_item(item: str) -> str:
        """Put one thing on the shopping list.

        Args:
            item: A few words on one line, such as black tea.
        """
        item = item.strip()
        if len(item.splitlines()) != 1 or len(item) > ITEM_CHARS:
            raise ToolError(f"Give one item, on one line of 1 to {ITEM_CHARS} characters.")
        listed = shopping.read_text(encoding="utf-8") if shopping.exists() else ""
        if item.lower() in listed.lower().splitlines():
            return f"The list already has {item}."
        with open(shopping, "a", encoding="utf-8") as stream:
            stream.write(item + "\n")
        return f"Added {item}."

    return tools


def build_agent(model: Model, recipes: Path, workdir: Path) -> Agent:
    return Agent(
        name="kitchen",
        model=model,
        tools=build_tools(recipes, workdir / "shopping.txt"),
        policy=Policy({"default": "deny", "tools": RULES}),
        system=SYSTEM,
        audit=AuditLog(workdir / "audit.jsonl"),
        ledger=Ledger(path=workdir / "ledger.jsonl"),
        max_tool_calls=8,
        budget_usd="0.10",
    )


# END ANSWER
