"""On your own: an agent that waives library fines, and a librarian who approves the larger ones."""

# TODO 6: Write build_agent(model, account, workdir, approver) and make_approver(person).
# Small waivers should not cost a librarian's time, larger ones need their yes, and what nobody may
# approve must never reach them. "On your own" in README.md lists all that is tested.
# BEGIN ANSWER
from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from kettle import Agent, Approval, AuditLog, Decision, Model, Policy, ToolError, current_run
from kettle.clock import timestamp
from kettle.gate import Approver
from kettle.model import ToolCall

from library import Account

SYSTEM = """\
You answer a library member's message about their fine. Call read_fine first. If they ask for the
fine to be waived, call waive_fine once, with the whole amount. If that is refused, do not split it
or try again. Tell the member what happened.
"""
RULES = {
    "read_fine": {"action": "allow", "reason": "It only reads this member's fine."},
    "waive_fine": {
        "action": "allow",
        "reason": "One waiver of up to 5 euros needs no librarian.",
        "args": {"amount": {"maximum": 5}},
        "max_calls": 1,
        "otherwise": "ask",
    },
    "erase_history": {"action": "deny", "reason": "The library must keep its record of loans."},
}


def build_agent(model: Model, account: Account, workdir: Path, approver: Approver) -> Agent:
    tools = account.standard_tools()

    def is_owed(args: dict[str, Any]) -> Decision | None:
        if not 1 <= args["amount"] <= account.owed:
            return Decision("deny", f"Waive at least 1 euro, and at most the {account.owed} owed.")
        return None

    @tools.tool(check=is_owed)
    def waive_fine(amount: int) -> str:
        """Take a whole number of euros off this member's fine."""
        refusal = is_owed({"amount": amount})  # The member may have paid during the wait.
        if refusal:
            raise ToolError(refusal.reason)
        run = current_run()
        approval = run.gate.approval if run else None
        account.waive(amount, approval.person if approval else None)
        return f"Waived {amount} euros. The member now owes {account.owed}."

    return Agent(
        name="fines",
        model=model,
        tools=tools,
        policy=Policy({"default": "deny", "tools": RULES}),
        system=SYSTEM,
        audit=AuditLog(workdir / "audit.jsonl"),
        approver=approver,
    )


def make_approver(person: str) -> Approver:
    def approver(call: ToolCall, reason: str) -> Approval | None:
        print(f"{person}, may the agent run {call.name} with {json.dumps(call.args)}?")
        print(f"You are asked because: {reason}")
        answer = input("Type yes or no: ").strip().lower()
        if answer not in ("yes", "no"):
            return None
        return Approval(answer == "yes", person, timestamp())

    return approver


# END ANSWER
