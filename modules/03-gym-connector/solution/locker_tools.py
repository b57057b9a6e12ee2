"""On your own: the tools with which an assistant rents a locker for one member."""

# TODO 6: Write build_locker_tools(lockers, member). It returns a ToolRegistry with the four tools
# find_lockers, my_locker, rent_locker and return_locker, which act for that member only. The
# section "On your own" in README.md lists all that they must do. `lockers` is a Lockers object,
# from lockers.py. To see your tools run, start try_lockers.py.
# BEGIN ANSWER
from __future__ import annotations

from typing import Annotated, Any, Literal

from kettle import ToolError, ToolRegistry

from lockers import Lockers

Size = Literal["small", "medium", "large"]
Days = Annotated[int, {"minimum": 1, "maximum": 14}]


def free_lockers(lockers: Lockers, size: str | None) -> list[dict[str, Any]]:
    return [
        {"number": row["number"], "size": row["size"]}
        for row in lockers.all()
        if row["holder"] is None and size in (None, row["size"])
    ]


def locker_of(lockers: Lockers, member: str) -> dict[str, Any] | None:
    for row in lockers.all():
        if row["holder"] == member:
            return {"number": row["number"], "size": row["size"], "days": row["days"]}
    return None


def build_locker_tools(lockers: Lockers, member: str) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def find_lockers(size: Size | None = None) -> list[dict[str, Any]]:
        """List the gym's free lockers. Each has its size and the number that rent_locker needs.

        Args:
            size: Only lockers of this size. Leave it out for all sizes.
        """
        return free_lockers(lockers, size)

    @tools.tool(read_only=True)
    def my_locker() -> dict[str, Any] | str:
        """Show which locker this member has rented, and for how many days."""
        return locker_of(lockers, member) or "This member has no locker."

    @tools.tool
    def rent_locker(number: int, days: Days) -> str:
        """Rent one free locker for this member. A member can have only one locker at a time.

        Args:
            number: The locker's number, as find_lockers gave it.
            days: For how many days the member wants it.
        """
        wanted, mine = lockers.get(number), locker_of(lockers, member)
        if wanted is None:
            raise ToolError(f"There is no locker {number}. Call find_lockers for the free ones.")
        if mine is not None:
            advice = "If they want to give it up for another one, call return_locker first."
            raise ToolError(f"This member already has locker {mine['number']}. {advice}")
        if wanted["holder"] is not None:
            others = [str(row["number"]) for row in free_lockers(lockers, wanted["size"])]
            free = ", ".join(others) or "none. Call find_lockers for the other sizes"
            raise ToolError(f"Locker {number} is taken. Free lockers of that size: {free}.")
        lockers.assign(number, member, days)
        return f"This member now has locker {number}. Days rented: {days}."

    @tools.tool
    def return_locker() -> str:
        """Give up this member's locker. Someone else may then rent it."""
        mine = locker_of(lockers, member)
        if mine is None:
            raise ToolError("This member has no locker, so there is nothing to return.")
        lockers.release(mine["number"])
        return f"Locker {mine['number']} is free again."

    return tools


# END ANSWER
