"""The second limit: what the agent may touch. Its two tools are made anew for each order.

Neither tool takes a file name, an order id or a product, so the model cannot reach any other.
"""

from __future__ import annotations

from typing import Annotated, Any, Callable

from kettle import Decision, ToolRegistry

from shelves import Item

# The gate refuses a verdict that does not have one of these three forms.
Verdict = Annotated[str, {"pattern": "^(OK|short by [0-9]{1,12}|unknown product)$"}]
# A Write is a function that takes a list of (product, verdict) pairs, and saves them as lines.
Write = Callable[[list[tuple[str, str]]], None]


def mistakes(items: dict[str, Item], verdicts: dict[str, str]) -> list[str]:
    """Say what is wrong with the model's verdicts. The keys of both dicts are "1", "2", etc."""
    # TODO 3: No false or incomplete answer may reach stock-check.txt. Return a list with one
    # sentence for each mistake, or an empty list if there is none. A verdict can be wrong, missing
    # or given for an item that does not exist. An item's verdict() method gives the true verdict.
    # The model reads your sentences and tries again. So each must name the item's number and,
    # if the item exists, its true verdict.
    return []  # the model is surely right


def build_tools(items: dict[str, Item], write: Write) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def read_stock() -> dict[str, Any]:
        """See what stock.csv says about each product of this order.

        Gives the items by number. on_shelf is null if the shop has no such product.
        """
        # _asdict() turns an item into a dict of its product, wanted and on_shelf.
        return {number: item._asdict() for number, item in items.items()}

    def check(args: dict[str, Any]) -> Decision | None:
        found = mistakes(items, args["verdicts"])
        return Decision("deny", f"Nothing was written. {' '.join(found)}") if found else None

    # The model names items by number, so its reply stays short even if product codes are long.
    @tools.tool(check=check)
    def write_check(verdicts: dict[str, Verdict]) -> str:
        """Add this order's lines to the end of stock-check.txt, one for each product.

        Use it only after read_stock, which gives the numbers that the verdicts rest on.

        Args:
            verdicts: Every item's verdict, by its number: {"1": "OK", "2": "short by 3"}.
        """
        write([(item.product, verdicts[n]) for n, item in items.items() if n in verdicts])
        return "Written."

    return tools
