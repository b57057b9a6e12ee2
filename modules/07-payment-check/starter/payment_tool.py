"""The agent's one tool. It can ask for a payment, and it has no way to make one itself."""

from __future__ import annotations

from typing import Any

from kettle.lab import Todo
from kettle import ToolError, ToolRegistry

from payment_check import PaymentCheck

SCHEMA = {
    "properties": {
        "supplier": {
            "type": "string",
            "description": "The business that sent the invoice. It is never our own shop.",
        },
        "invoice": {"type": "string", "description": "The invoice number alone, such as A-10."},
        "amount": {
            "type": ["string", "number"],
            "description": 'The total in euros, with no thousands mark, such as "1250.50". '
            'If the invoice is in another currency, add its code: "90 USD".',
        },
        "account": {
            "type": "string",
            "description": "The bank account number in the email, or an empty text if it has none.",
        },
    },
    "required": ["supplier", "invoice", "amount", "account"],
    "additionalProperties": False,
}


def build_tools(check: PaymentCheck) -> ToolRegistry:
    tools = ToolRegistry()

    @tools.tool(schema=SCHEMA)
    def request_payment(**args: Any) -> str:
        """Ask for one invoice to be paid. The shop's payment check pays it or refuses it."""
        # TODO 1: check.pay(args) returns a verdict, with .ok and .why. Tell the model the truth:
        # "Paid.", or a ToolError of the form "Refused: why."
        raise Todo(1)

    return tools


def record_stopped_attempt(check: PaymentCheck, event: str, fields: dict[str, Any]) -> None:
    """The agent calls this with each audit record. A call that the gate stops never reaches
    the tool, so the check would not hear of it."""
    if event != "tool_call" or fields["tool"] != "request_payment":
        return
    # TODO 6: fields has the call's "args", the gate's "decision" (allow, deny or ask) and its
    # "reason". check.refuse(args, why) records an attempt. Each must end up with one line.
