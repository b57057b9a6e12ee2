"""The agent's one tool. It can only pass a request on to the payment check, which decides."""

from __future__ import annotations

from typing import Any

from kettle.lab import Todo
from kettle import ToolError, ToolRegistry

from payment_check import PaymentCheck

# This schema is written by hand, like the one for the note in lesson 04.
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
        # TODO 1: Have the payment check deal with this request, and tell the model the truth.
        # The model repeats what you tell it to the owner, so a refusal must not look like success.
        # check.pay(args) judges a request, records it, and pays it if it passes. It returns a
        # verdict: .ok says whether it was paid, and .why gives the reason. The model should get
        # the text "Paid." for a payment, and an error like "Refused: the reason." for a refusal.
        raise Todo(1)

    return tools


def record_stopped_attempt(check: PaymentCheck, event: str, fields: dict[str, Any]) -> None:
    """The agent calls this each time that it writes a line to the audit log."""
    if event != "tool_call" or fields["tool"] != "request_payment":
        return
    # TODO 6: Make sure that every attempt to pay gets exactly one line in the payment record.
    # The owner learns of fraud from that file, but a call that the gate stops never reaches the
    # payment check. fields["args"] holds the call's arguments. fields["decision"] is the gate's
    # "allow", "deny" or "ask", and fields["reason"] says why. This agent has no person to ask.
    # check.refuse(args, why) writes one refused attempt to the payment record.
