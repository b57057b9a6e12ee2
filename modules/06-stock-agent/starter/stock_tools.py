"""The second limit, what it may touch: two tools, made anew for each order.

Neither takes a path, an order id or a product, so the model has no way to name any other.
"""

from __future__ import annotations

from typing import Annotated, Any, Callable

from kettle import Decision, ToolRegistry

from shelves import Item

Verdict = Annotated[str, {"pattern": "^(OK|short by [0-9]{1,12}|unknown product)$"}]
Write = Callable[[list[tuple[str, str]]], None]  # takes a product and a verdict for each line


def mistakes(items: dict[str, Item], verdicts: dict[str, str]) -> list[str]:
    """What is wrong with the model's verdicts. Both dicts have item numbers as their keys."""
    # TODO 3: Never take the model's sums on trust. item.verdict() is the true one. Return a
    # sentence for each item whose verdict is wrong or missing, with its number and the true
    # verdict, so that the model can mend it. Add one for each number that is not in items.
    return []  # the model is surely right


def build_tools(items: dict[str, Item], write: Write) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def read_stock() -> dict[str, Any]:
        """See what stock.csv says about each product of this order.

        Gives the items by number. on_shelf is null if the shop has no such product.
        """
        return {number: item._asdict() for number, item in items.items()}

    def check(args: dict[str, Any]) -> Decision | None:
        found = mistakes(items, args["verdicts"])
        return Decision("deny", f"Nothing was written. {' '.join(found)}") if found else None

    # Numbers rather than product codes: what the model must write stays short, however long those.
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
