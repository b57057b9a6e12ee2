"""You can skip this file. It sends a refund to a person if the model guessed its amount.

In the lesson's recording, a small real model asks to refund 15 euros for a kettle that cost 149.
No other guard objects to that. But an order is refunded only once, so the customer would lose the
rest. Telling the model not to guess made no difference. So a check in code compares the amount with
the order's total and with the numbers in the ticket.
"""

from __future__ import annotations

import re
from collections.abc import Awaitable
from decimal import Decimal
from typing import Any

from kettle import Decision, ToolRegistry
from kettle.parts.amounts import readings
from kettle.parts.ids import spelling
from kettle.parts.tables import Row

from shop import Ticket

NUMBER = re.compile(r"(?<![\d.,])(?<![A-Za-z]-)\d(?:[\d.,]{0,20}\d)?")  # not the 2001 of A-2001


def ask_about_guesses(tools: ToolRegistry, orders: dict[str, Row], ticket: Ticket) -> ToolRegistry:
    """The same tools, with one more check on `refund` after the one that it has."""
    refund = tools.by_name["refund"]
    named = {amount for text in NUMBER.findall(ticket.text) for amount in readings(text).values()}

    def check(args: dict[str, Any]) -> Decision | Awaitable[Decision | None] | None:
        if refund.check and (objection := refund.check(args)):
            return objection
        total = orders[spelling(args["order_id"])]["total_eur"]
        if Decimal(str(args["amount"])) in {total, *named}:
            return None
        return Decision("ask", f"The order cost {total:.2f}, and the ticket names no such amount.")

    tools.by_name["refund"] = refund._replace(check=check)
    return tools
