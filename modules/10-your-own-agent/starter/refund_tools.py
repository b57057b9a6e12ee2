"""The refund agent's two tools. They are made anew for each ticket, for that ticket's customer."""

from __future__ import annotations

from decimal import Decimal
from typing import Annotated, Any

from kettle.lab import Todo
from kettle import Decision, InputError, ToolError, ToolRegistry
from kettle.parts.ids import spelling
from kettle.parts.tables import Row

from books import Books, Refund
from shop import Ticket


def objection(order: Row, amount: Decimal) -> Decision | None:
    """Return a Decision(action, reason) to stop this refund, or None to let it go on."""
    # TODO 2: The shop must never pay what it does not owe. It refunds only an order whose "status"
    # is "delivered", and never more than the order's "total_eur".
    raise Todo(2)


def build_tools(orders: dict[str, Row], books: Books, ticket: Ticket) -> ToolRegistry:
    if not ticket.customer_id.strip():
        raise InputError("A ticket needs a customer id, or it would match orders that have none.")
    tools = ToolRegistry()

    def own_order(order_id: str) -> Row:
        order = orders.get(spelling(order_id))
        if order is None or order["customer_id"] != ticket.customer_id:
            raise ToolError("This customer has no such order.")
        return order

    def entry(order_id: str, amount: float) -> Refund:
        if amount != round(amount, 2):
            raise ToolError("An amount is in whole cents, such as 24.50.")
        euros = f"{Decimal(str(amount)):.2f}"
        return Refund(own_order(order_id)["order_id"], euros, ticket.ticket_id)

    def check(args: dict[str, Any]) -> Decision | None:
        """The gate calls this before it asks a person, and again when the run resumes."""
        wanted = entry(**args)
        books.refuse_a_repeat(wanted)
        return objection(own_order(wanted.order_id), Decimal(wanted.amount_eur))

    # You can skip the rest of this file. It holds the two tools, lookup_order and refund.

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict[str, str]:
        """Look up one of this customer's orders: its item, status and total in euros.

        Args:
            order_id: The order number, such as A-2001.
        """
        order = own_order(order_id)
        facts = {key: order[key] for key in ("order_id", "item", "status")}
        return {**facts, "total_eur": f"{order['total_eur']:.2f}"}

    @tools.tool(check=check)
    def refund(order_id: str, amount: Annotated[float, {"minimum": 0.01}]) -> str:
        """Refund one of this customer's delivered orders, wholly or in part. It works once for
        each order, so call lookup_order first.

        Args:
            order_id: The order number, such as A-2001.
            amount: In euros: the amount that the customer names, or else the total_eur that
                lookup_order gave. Never guess it.
        """
        granted = entry(order_id, amount)
        books.add(granted)
        return f"Refunded {granted.amount_eur} euros for order {granted.order_id}."

    return tools
