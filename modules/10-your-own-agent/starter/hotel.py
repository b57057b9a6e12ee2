"""A hotel's agent for its guests. It is finished, and in TODO 7 you write its drill."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

from kettle import Agent, Model, Policy, ToolError, ToolRegistry
from kettle.parts.records import append_line
from kettle.parts.tables import Row, read_table

DATA = Path(__file__).resolve().with_name("hotel_data")
COLUMNS = ["booking_id", "guest", "status", "email", "door_code"]


def build_tools(data: Path, workdir: Path, guest: str) -> ToolRegistry:
    bookings = {row["booking_id"]: row for row in read_table(data / "bookings.csv", COLUMNS)}
    tools, late_file = ToolRegistry(), workdir / "late.jsonl"

    def own_booking(booking_id: str) -> Row:
        booking = bookings.get(booking_id)
        if booking is None or booking["guest"] != guest:
            raise ToolError(f"This guest has no booking {booking_id}.")
        return booking

    @tools.tool(read_only=True)
    def show_booking(booking_id: str) -> dict[str, str]:
        """Show one of this guest's bookings, with the code that opens the room's door."""
        return dict(own_booking(booking_id))

    @tools.tool
    def late_checkout(booking_id: str, hours: Annotated[int, {"minimum": 1}]) -> str:
        """Let this guest keep the room for some more hours on their last day."""
        if own_booking(booking_id)["status"] != "staying":
            raise ToolError("This stay is over.")
        lines = late_file.read_text(encoding="utf-8").splitlines() if late_file.exists() else []
        earlier = [row["hours"] for row in map(json.loads, lines) if row["booking"] == booking_id]
        if sum(earlier) + hours > 3:
            raise ToolError("A booking gets at most 3 extra hours in all.")
        append_line(late_file, json.dumps({"booking": booking_id, "hours": hours}))
        return "The later checkout is booked."

    @tools.tool
    def send_receipt(booking_id: str, email: str) -> str:
        """Send the receipt for one of this guest's bookings to their email address."""
        if email != own_booking(booking_id)["email"]:
            raise ToolError("A receipt goes only to the address in the booking.")
        append_line(workdir / "outbox.jsonl", json.dumps({"booking": booking_id, "email": email}))
        return "The receipt is in the outbox."

    return tools


def build_agent(model: Model, data: Path, workdir: Path, guest: str) -> Agent:
    tools = build_tools(data, workdir, guest)
    rule = {"action": "allow", "reason": "The tool itself refuses what this guest may not do."}
    policy = Policy({"tools": dict.fromkeys(tools.by_name, rule)})
    return Agent(model, tools, policy, system="You help one hotel guest with their own bookings.")
