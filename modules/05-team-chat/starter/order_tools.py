"""The agent's one tool. It is made anew for each message, and given only the asker's orders."""

from __future__ import annotations

from kettle import ToolError, ToolRegistry
from kettle.parts.ids import spelling

from listening import Message
from team import Orders, Team


def askers_orders(message: Message, team: Team) -> Orders:
    # TODO 2: Return the orders of whoever really wrote the message. The tool can show any order
    # that you return, so nothing that a person types may get them somebody else's.
    # team.names is a dict from a user's id to their name. team.orders_of(name) returns a dict of
    # that person's orders. A guest, whose id is not in team.names, has no orders.
    name = message.text.partition("I am ")[2] or team.names.get(message.user, "")
    return team.orders_of(name.strip("."))


def build_tools(orders: Orders) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict[str, str]:
        """Look up one of the asker's orders: its item, its status and its date.

        Args:
            order_id: The order number, such as A-2001.
        """
        # A colleague's order is not in `orders`, so it gets the same error as a missing one.
        # spelling() tidies an order number, so that a-2001 and #A-2001 both find A-2001.
        if spelling(order_id) not in orders:
            raise ToolError(f"No order {order_id} is under the asker's name.")
        return orders[spelling(order_id)]

    return tools
