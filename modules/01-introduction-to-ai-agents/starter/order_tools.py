"""The support agent's two tools. They are made anew for each ticket, for that ticket's customer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kettle.lab import Todo
from kettle import InputError, ToolError, ToolRegistry
from kettle.clock import timestamp
from kettle.jsontext import to_json
from kettle.parts.records import append_line

from store import Store

ORDER_FIELDS = ("order_id", "status", "carrier", "tracking", "eta")


def build_tools(store: Store, ticket: dict[str, Any], workdir: Path) -> ToolRegistry:
    # The ticket system tells us who is asking. No tool takes the customer's id as an argument,
    # because the model chooses the arguments, and a customer could talk it into another id.
    customer_id = ticket["customer_id"]
    if not customer_id.strip():
        raise InputError("A ticket needs a customer id: a blank one would match guests' orders.")
    tools = ToolRegistry()  # This starts empty. Each @tools.tool below adds one function to it.
    escalations: list[str] = []

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict[str, Any]:
        """Look up one of this customer's orders: its status, carrier, tracking number and date.

        Args:
            order_id: The order number as the customer wrote it, such as A-1001.
        """
        # TODO 1: store.order(order_id) gives any customer's order as a dict, or else None.
        # If there is no such order, or if its "customer_id" is not the customer_id above,
        # raise ToolError. Use this same text in both cases:
        #   No order {order_id} found for this customer. Ask the customer to check the order number.
        # Otherwise return a dict that has only the keys in ORDER_FIELDS.
        raise Todo(1)

    @tools.tool
    def escalate(reason: str) -> str:
        """Hand this ticket to a person. Use it for a missing or damaged parcel, or a refund.

        Args:
            reason: What happened, in a sentence or two, with the order number if there is one.
        """
        if escalations:  # A real model may call this again and again, but one note is enough.
            return "This ticket is already escalated. Do not call this again: answer the customer."
        note = {"v": 1, "time": timestamp(), "ticket_id": ticket["ticket_id"]}
        note.update(customer_id=customer_id, reason=reason)
        append_line(workdir / "escalations.jsonl", to_json(note))
        escalations.append(reason)
        return "Escalated. A person will write to the customer."

    return tools
