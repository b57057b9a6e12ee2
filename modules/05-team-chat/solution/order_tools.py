"""The agent's one tool. It is made anew for each message, from the asker's orders and no others."""

from __future__ import annotations

from kettle import ToolError, ToolRegistry
from kettle.parts.ids import spelling

from listening import Message
from team import Orders, Team


def askers_orders(message: Message, team: Team) -> Orders:
    # TODO 2: Return team.orders_of(name) for whoever really wrote the message. team.names is a
    # dict of names by user id. A guest, whose id is not in it, has no orders: return {}.
    # BEGIN ANSWER
    name = team.names.get(message.user)
    return team.orders_of(name) if name else {}
    # END ANSWER


def build_tools(orders: Orders) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict[str, str]:
        """Look up one of the asker's orders: its item, its status and its date.

        Args:
            order_id: The order number, such as A-2001.
        """
        # It could not tell a missing order from a colleague's if it tried: it has neither.
        if spelling(order_id) not in orders:
            raise ToolError(f"No order {order_id} is under the asker's name.")
        return orders[spelling(order_id)]

    return tools
