"""Gives the same four requests to a real model, with poorly or with well described tools.

You can skip this file. It has its own copies of the tools and gives each request fresh bookings,
so that its recording plays on any day, whatever you have written or booked.
"""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, AuditLog, InputError, Ledger, Policy, ToolError, ToolRegistry, lab

from connector import print_calls
from gym import Gym, Refusal
from gym_tools import build_tools

MEMBER = "M-101"
REQUESTS = (
    "Which classes are on Tuesday?",
    "When is boxing?",
    "What have I booked?",
    "Book yoga on Tuesday.",
)
# This names no tool, so the model has only the tools' own descriptions to go on.
SYSTEM = """\
You help one member of Northgate Gym with their classes. Use the tools, and never guess.
Reply in one or two sentences.
"""
Page = Annotated[int, {"minimum": 1}]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def poor_tools(gym: Gym, member: str) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def query(day: str | None = None, name: str = "", page: Page = 1) -> dict[str, Any]:
        """Runs a query."""
        return gym.search(day, name, page)

    @tools.tool(read_only=True)
    def my_bookings() -> list[dict[str, Any]]:
        """Gets the data."""
        return gym.bookings(member)

    @tools.tool
    def book_class(class_id: str) -> dict[str, Any]:
        """Adds a record."""
        return book(gym, member, class_id)

    return tools


def good_tools(gym: Gym, member: str) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def find_classes(day: Day | None = None, name: str = "", page: Page = 1) -> dict[str, Any]:
        """Find the gym's classes in the next seven days, soonest first. Each has its start, the
        places left, and the class_id that book_class needs. The result also says what time it is.

        Args:
            day: Only classes on this weekday. Leave it out for the whole week.
            name: Only classes with this in their name, such as yoga. Leave it out for all.
            page: To see more, the next_page of the last result.
        """
        return gym.search(day, name, page)

    @tools.tool(read_only=True)
    def my_bookings() -> list[dict[str, Any]]:
        """List this member's bookings for classes that are still to come, with their class_id."""
        return gym.bookings(member)

    @tools.tool
    def book_class(class_id: str) -> dict[str, Any]:
        """Book this member a place in one class. Call find_classes first, to get its class_id.

        Args:
            class_id: Exactly as find_classes gave it. It stands for one class on one date.
        """
        return book(gym, member, class_id)

    return tools


def your_tools(gym: Gym, member: str) -> ToolRegistry:
    """Those of gym_tools.py, without the one tool that the other two sets do not have."""
    tools = build_tools(gym, member)
    tools.by_name.pop("cancel_booking", None)
    return tools


def book(gym: Gym, member: str, class_id: str) -> dict[str, Any]:
    """Both sets of tools have this one error, so they differ only in how they are described."""
    try:
        return {"booked": gym.book(member, class_id)}
    except Refusal:
        raise ToolError("Nothing was booked. Look up the class_id of a class with room.") from None


def main() -> int:
    sets = {"poor": poor_tools, "good": good_tools, "yours": your_tools}
    flags = lab.Flags(__file__, "Give four requests to a real model, with one set of tools.")
    flags.add_argument("tools", choices=list(sets), help="yours are those in gym_tools.py")
    args = flags.parse_args()
    if not (args.recording or lab.is_real(args)):
        raise InputError("The stand-in cannot read a description. Add --recording or --local.")
    model, workdir = lab.make_model(args), lab.practice_workdir(args)
    audit, clock = AuditLog(workdir / "audit.jsonl"), lab.clock_for(args)
    for number, request in enumerate(REQUESTS, 1):
        print(f"{number}. {request}", flush=True)
        with TemporaryDirectory() as fresh, closing(Gym(args.data, Path(fresh), clock)) as gym:
            for pilates in gym.coming("thu", "pilates"):  # so that there is a booking to list
                gym.add_booking(MEMBER, pilates)
            result = Agent(
                name="gym",
                model=model,
                tools=sets[args.tools](gym, MEMBER),
                policy=Policy({"default": "allow"}),  # the bookings are thrown away afterwards
                system=SYSTEM,
                max_steps=5,
                budget_usd=args.budget,
                audit=audit,
                ledger=Ledger(path=workdir / "ledger.jsonl"),
            ).run(request, labels={"member": MEMBER, "tools": args.tools})
        print_calls(result)
        lab.print_result(result)
        print()
    return 0 if lab.print_log_verdict(audit) else 1


if __name__ == "__main__":
    lab.run_main(main)
