"""On your own: two agents that turn a tenant's message into a visit from the caretaker."""

# TODO 6: Write handle_message(model, flat, message, diary, workdir, budget_usd).
# A tenant's message can say anything. So the agent that reads it must have no power, and the agent
# that books a visit must never see it. "On your own" in README.md lists all that is tested.
# BEGIN ANSWER
from __future__ import annotations

import json
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from kettle import Agent, AuditLog, Ledger, Model, Policy, Result, ToolError, ToolRegistry

from diary import Diary

Problem = Literal["leak", "heating", "power", "lock"]
Days = Annotated[list[Literal["Mon", "Tue", "Wed", "Thu", "Fri"]], {"maxItems": 5}]

READER = """\
You read a message from a tenant. If something needs a repair, call report_problem once, with the
kind of problem and the days on which the tenant can have a visit. Then answer "Read."
"""
BOOKER = """\
You book the caretaker's visits. You are given a note with a problem and some days. Call free_slots,
and book the first free slot on one of those days. Then tell the caretaker what book_visit said.
"""


def build_booker(model: Model, flat: str, diary: Diary) -> Agent:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def free_slots() -> list[str]:
        """List the times at which the caretaker is free."""
        return diary.free_slots()

    @tools.tool
    def book_visit(slot: str, problem: Problem) -> str:
        """Book a visit to this tenant's flat, in one of the slots that free_slots listed."""
        try:
            return diary.book(slot, flat, problem)
        except ValueError as error:
            raise ToolError(str(error)) from None

    # A call that the diary refuses has still run, so it uses up the booker's one call too.
    rules = {
        "free_slots": {"action": "allow", "reason": "It only reads."},
        "book_visit": {"action": "allow", "max_calls": 1, "reason": "One visit for each note."},
    }
    policy = Policy({"default": "deny", "tools": rules})
    return Agent(name="booker", model=model, tools=tools, policy=policy, system=BOOKER)


def handle_message(
    model: Model, flat: str, message: str, diary: Diary, workdir: Path, budget_usd: Decimal
) -> Result | None:
    tools = ToolRegistry()
    bookings: list[Result] = []

    @tools.tool
    def report_problem(problem: Problem, days: Days) -> str:
        """Report what needs a repair, and the days on which the tenant can have a visit."""
        note = json.dumps({"problem": problem, "days": days})
        bookings.append(build_booker(model, flat, diary).run(note))
        return "Reported."  # The booker's answer holds a door code, so the reader does not get it.

    rule = {"action": "allow", "max_calls": 1, "reason": "One note for each message."}
    reader = Agent(
        name="reader",
        model=model,
        tools=tools,
        policy=Policy({"default": "deny", "tools": {"report_problem": rule}}),
        system=READER,
        budget_usd=budget_usd,  # The booker is a child run, so it shares these three.
        audit=AuditLog(workdir / "audit.jsonl"),
        ledger=Ledger(path=workdir / "ledger.jsonl"),
    )
    reader.run(message)
    return bookings[0] if bookings else None


# END ANSWER
