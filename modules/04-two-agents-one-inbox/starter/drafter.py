"""The second agent. It sees one customer's orders, and never their mail. It has no TODO."""

from __future__ import annotations

from typing import Any

from kettle import Agent, Model, Policy, ToolError, ToolRegistry

from orders import Orders

LOOKUP = {"action": "allow", "scope": "orders:read", "reason": "It reads only the sender's orders."}
SYSTEM = """\
You draft replies for Kettle & Co., a shop that sells kettles and tea things. You do not see the
customer's email, only a note in JSON with its topic and order numbers. Look up each order, and
say only what the lookup returned. If the note has no order number, ask for one. If a lookup finds
nothing, say that you couldn't find that order under this email address, without its number.
For a return or for damage, say that a colleague will write about the next step. Promise nothing.
Answer with the body of the email alone: a few plain sentences, with no subject, name or link.
"""


def build_drafter(model: Model, orders: Orders, sender: str) -> Agent:
    """It needs no log, ledger or cap of its own. It runs inside a tool, and uses the sorter's."""
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict[str, Any]:
        """Look up one of the sender's orders: its status, carrier, tracking number and date.

        Args:
            order_id: An order number from the note, such as A-1001.
        """
        order = orders.of_customer(sender, order_id)
        if order is None:
            raise ToolError("No such order under the sender's address.")
        return order

    policy = Policy({"default": "deny", "tools": {"lookup_order": LOOKUP}})
    return Agent(model, tools, policy, name="drafter", system=SYSTEM, scopes={"orders:read"})
