"""Adds a person to lesson 07's payment check. The payment rules stay in that lesson's files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kettle.lab import Todo
from kettle import Decision, ToolError, ToolRegistry, current_run
from kettle.lab import load_solution

# These two lines import from lesson 07's solution, which is in another folder.
PaymentCheck = load_solution(__file__, "07-payment-check", "payment_check").PaymentCheck
SCHEMA = load_solution(__file__, "07-payment-check", "payment_tool").SCHEMA


class SignOff:
    def __init__(self, suppliers_file: Path, workdir: Path) -> None:
        self.check = PaymentCheck(suppliers_file, workdir)
        self.tools = ToolRegistry()
        # This registers request_payment as a tool, as @tools.tool would, with decide as its check.
        self.tools.tool(schema=SCHEMA, check=self.decide)(self.request_payment)

    def decide(self, args: dict[str, Any]) -> Decision | None:
        """The gate calls this before the tool runs, and once more when a waiting run resumes.

        None lets the call run. A Decision(action, reason) can change that to "ask" or "deny".
        """
        verdict = self.check.judge(args)  # This only judges. Nothing is paid or recorded.
        if verdict.ok:
            return None
        if verdict.in_doubt:  # It may be a repeat, or a person has been asked about it before.
            return Decision("ask", verdict.why)

        # TODO 2: A person can be fooled too, so below this line, ask them only about a limit.
        # Any other refusal must be final, and must keep its reason. verdict.only_too_large
        # is True when the amount is the only thing wrong with the request.

        # TODO 1: The payment rules have refused this request, but it may be honest. A person must
        # decide, and needs to know what the rules objected to. verdict.why says that in words.
        raise Todo(1)

    def request_payment(self, **args: Any) -> str:
        """Ask for one invoice to be paid. The shop's payment check pays it, refuses it, or has
        the owner decide."""
        # The gate holds the approval while an approved call runs. The model cannot set it.
        run = current_run()  # This is None if the tool is called without an agent.
        approval = run.gate.approval if run else None
        approved_by = None

        # TODO 3: An approved invoice must be paid, and the record must say who approved it. `pay`
        # lifts its limits when it is given a person's name, so it must get one only after a yes.
        # approval.person is the name of whoever said yes. For most calls, approval is None.

        verdict = self.check.pay(args, approved_by)
        if not verdict.ok:
            raise ToolError(f"Refused: {verdict.why}.")
        return "Paid."

    def record_stopped_attempt(self, event: str, fields: dict[str, Any]) -> None:
        """Record the attempts that never reach the tool. It is given each line of the audit log."""
        if fields.get("tool") != "request_payment":
            return
        if event == "tool_call" and fields["decision"] == "deny":
            self.check.refuse(fields["args"], fields["reason"])

        # TODO 4: Every attempt needs exactly one line in the payment record. After a person's no
        # the tool never runs, so that line is missing. It must say who refused, and why.
        # A person's answer arrives as the event "approval", with the fields "args", "approved",
        # "person" and "why". self.check.refuse(args, reason) writes one line.
