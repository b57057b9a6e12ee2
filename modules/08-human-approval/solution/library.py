"""You can skip this file. It is one member's library account, which fines.py works on."""

from __future__ import annotations

from kettle import ToolRegistry


class Account:
    def __init__(self, owed: int) -> None:
        self.owed = owed  # This is in whole euros.
        self.waivers: list[tuple[int, str | None]] = []  # Each has an amount and who approved it.
        self.history = ["The Tea Book", "Glazes for Beginners"]

    def waive(self, amount: int, approved_by: str | None) -> None:
        """Take any amount off the fine. This has no rules of its own."""
        self.owed -= amount
        self.waivers.append((amount, approved_by))

    def standard_tools(self) -> ToolRegistry:
        """A new registry with the tools that all of the library's programs share."""
        tools = ToolRegistry()

        @tools.tool(read_only=True)
        def read_fine() -> int:
            """How many euros this member owes."""
            return self.owed

        @tools.tool
        def erase_history() -> str:
            """Erase the record of everything that this member has borrowed."""
            self.history.clear()
            return "Erased."

        return tools
