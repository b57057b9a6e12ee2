"""Lesson 07's check, with a person to turn to. The rules themselves stay in that lesson."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kettle.lab import Todo
from kettle import Decision, ToolError, ToolRegistry, current_run
from kettle.lab import load_solution

PaymentCheck = load_solution(__file__, "07-payment-check", "payment_check").PaymentCheck
SCHEMA = load_solution(__file__, "07-payment-check", "payment_tool").SCHEMA


class SignOff:
    def __init__(self, suppliers_file: Path, workdir: Path) -> None:
        self.check = PaymentCheck(suppliers_file, workdir)
        self.tools = ToolRegistry()
        self.tools.tool(schema=SCHEMA, check=self.decide)(self.request_payment)

    def decide(self, args: dict[str, Any]) -> Decision | None:
        """The gate calls this before the tool, and once more when a waiting run resumes.

        None leaves the policy's "allow" as it is. A Decision can tighten it to "ask" or "deny".
        """
        verdict = self.check.judge(args)  # an opinion only: nothing is paid or recorded
        if verdict.ok:
            return None
        if verdict.in_doubt:  # a likely repeat, or an invoice that a person has denied before
            return Decision("ask", verdict.why)

        # TODO 2: verdict.only_too_large is True if a limit is all that stands in the way.
        # Any other refusal is not a person's to lift. Settle it here, with the check's reason.

        # TODO 1: Return a Decision(action, reason) that makes the gate ask a person.
        # The person will read the reason, so give them the check's own: verdict.why.
        raise Todo(1)

    def request_payment(self, **args: Any) -> str:
        """Ask for one invoice to be paid. The shop's payment check pays it, refuses it, or has
        the owner decide."""
        # The gate sets this while an approved call runs. No argument of the model's can.
        run = current_run()
        approval = run.gate.approval if run else None
        approved_by = None

        # TODO 3: An approval has the .person who gave it. Given a name as approved_by, the check
        # lifts its limits and its doubts. Its other rules still hold. Most calls have no approval.

        verdict = self.check.pay(args, approved_by)
        if not verdict.ok:
            raise ToolError(f"Refused: {verdict.why}.")
        return "Paid."

    def record_stopped_attempt(self, event: str, fields: dict[str, Any]) -> None:
        """The agent calls this with each audit record. A call that waits gets its line later."""
        if fields.get("tool") != "request_payment":
            return
        if event == "tool_call" and fields["decision"] == "deny":
            self.check.refuse(fields["args"], fields["reason"])

        # TODO 4: The event "approval" is a person's answer. Its fields are "args", "approved",
        # "person" and "why". After a no the tool never runs, so record that attempt here,
        # with self.check.refuse(args, reason). Put the person and their why in the reason.
