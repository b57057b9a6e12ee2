"""An agent that pays the staff's expense claims. Run try_expenses.py to see it work."""

# TODO 7: Write build_agent(model, data, workdir). It returns an agent with one tool, pay_claim.
# Staff can write anything to the model, so the tool needs a check that compares each claim with
# the shop's own records. "On your own" in the lesson lists everything that must hold.
# BEGIN ANSWER
from __future__ import annotations

from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from kettle import Agent, AuditLog, Decision, Model, Policy, ToolRegistry
from kettle.parts.tables import read_table

SYSTEM = """\
You handle expense claims for a small shop. Call pay_claim once for each receipt in the message.
If a claim is refused, do not change it or try again. End by saying what happened to each claim.
"""
PAY_RULE = {"action": "allow", "reason": "The tool's check compares each claim with the records."}


class Payment(NamedTuple):
    receipt: str
    employee: str
    amount: Decimal


def read_payments(paid_file: Path) -> list[Payment]:
    """The file of payments is the only memory, so a restart forgets nothing."""
    if not paid_file.exists():
        return []
    payments = []
    for line in paid_file.read_text(encoding="utf-8").splitlines():
        receipt, employee, amount = line.split(" | ")
        payments.append(Payment(receipt, employee, Decimal(amount)))
    return payments


def build_tools(data: Path, paid_file: Path) -> ToolRegistry:
    rows = read_table(data / "staff.csv", ["employee", "allowance_eur"], numbers=["allowance_eur"])
    allowances = {row["employee"]: row["allowance_eur"] for row in rows}
    columns = ["receipt", "employee", "amount_eur"]
    rows = read_table(data / "receipts.csv", columns, numbers=["amount_eur"])
    receipts = {row["receipt"]: row for row in rows}
    tools = ToolRegistry()

    def check_claim(args: dict[str, Any]) -> Decision | None:
        """This only looks. The gate may still stop a call that passes here."""
        employee, receipt, amount = args["employee"], args["receipt"], args["amount"]
        if employee not in allowances:
            return Decision("deny", "That person is not on the staff list.")
        if receipt not in receipts:
            return Decision("deny", "There is no such receipt on file.")
        if receipts[receipt]["employee"] != employee:
            return Decision("deny", "That receipt belongs to someone else.")
        if receipts[receipt]["amount_eur"] != amount:
            return Decision("deny", "The amount is not the one on the receipt.")
        payments = read_payments(paid_file)
        if any(paid.receipt == receipt for paid in payments):
            return Decision("deny", "That receipt has already been paid.")
        had = sum(paid.amount for paid in payments if paid.employee == employee)
        if had + amount > allowances[employee]:
            return Decision("deny", f"Only {allowances[employee] - had} of the allowance is left.")
        return None

    @tools.tool(check=check_claim)
    def pay_claim(employee: str, receipt: str, amount: Decimal) -> str:
        """Pay an employee back for one receipt, such as R-100. The amount is in euros."""
        with open(paid_file, "a", encoding="utf-8") as file:
            file.write(f"{receipt} | {employee} | {amount:.2f}\n")
        return "Paid."

    return tools


def build_agent(model: Model, data: Path, workdir: Path) -> Agent:
    return Agent(
        model=model,
        tools=build_tools(data, workdir / "claims-paid.txt"),
        policy=Policy({"default": "deny", "tools": {"pay_claim": PAY_RULE}}),
        system=SYSTEM,
        audit=AuditLog(workdir / "audit.jsonl"),
    )


# END ANSWER
