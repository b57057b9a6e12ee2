"""Pay Harbor Pottery's invoices, and have a person sign off the large ones."""

from __future__ import annotations

import argparse
import sys
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, AuditLog, Ledger, Model, Policy, lab
from kettle.gate import Approver
from kettle.lab import approving
from kettle.parts.approvals import Approvals, Terms

from sign_off import SignOff

lesson_07 = lab.load_solution(__file__, "07-payment-check", "payment_agent")
POLICY = Path(__file__).with_name("policy.json")
SYSTEM = lesson_07.SYSTEM + "Request a large invoice in full, like any other: the owner is asked.\n"


def nobody_is_here(*_: object) -> None:  # `*_` accepts any arguments, and none is used.
    """This approver returns None, which means "no answer yet", so the run pauses."""


def build_agent(
    model: Model,
    data: Path,
    workdir: Path,
    budget_usd: Decimal = Decimal("0.25"),
    approver: Approver = nobody_is_here,
) -> Agent:
    sign_off = SignOff(data / "suppliers.csv", workdir)
    return Agent(
        name="payments",
        model=model,
        tools=sign_off.tools,
        policy=Policy.load(POLICY),
        system=SYSTEM,
        budget_usd=budget_usd,
        max_tool_calls=lesson_07.MAX_INVOICES,
        max_steps=lesson_07.MAX_INVOICES + 1,
        audit=AuditLog(workdir / "audit.jsonl"),
        ledger=Ledger(path=workdir / "ledger.jsonl"),
        approver=approver,  # The gate calls this when its decision is "ask".
        watch=sign_off.record_stopped_attempt,  # It is called with each line of the audit log.
    )


def build_terms(settings: Any = None) -> Terms:
    """The terms say what happens to a request while it waits for a person."""
    return Terms(
        script=__file__,  # `approve` and `deny` start this program to resume the run.
        settings=settings,  # The run's flags, such as --data, are saved for when it resumes.
        # TODO 5: The owner wants a request to expire after two days. And if the program crashes
        # while it resumes, an approved invoice must still be paid, exactly once. Terms takes
        # `hours`, the longest wait, and `safe_to_repeat`, whether to try again after a crash.
    )


# You can skip the rest of this file. It reads the command line, and starts or resumes the runs.


def build_again(args: argparse.Namespace) -> Agent:
    """For a resumed run. It reads suppliers.csv afresh, so the check knows today's list."""
    return build_agent(lab.make_model(args), args.data, args.workdir)


def start_runs(args: argparse.Namespace) -> bool:
    model, emails, args.workdir = lesson_07.prepare(args)
    approver = approving.ask_on_terminal if args.attended else nobody_is_here
    agent = build_agent(model, args.data, args.workdir, args.budget, approver)
    approvals = Approvals(args.workdir)
    work = partial(approvals.run, agent, terms=build_terms(approving.settings_of(args)))
    if args.command == "free-test":
        approvals.clear()
    if args.command == "ask":
        went_well: bool = lesson_07.ask(work)
    else:
        books = lesson_07.Books(args.workdir)
        # First finish any earlier run whose request has expired, or whose resume was cut off.
        went_well = approving.resume_runs(args, __file__, build_again)
        went_well &= lesson_07.work_inbox(emails, work, books)
        went_well &= lesson_07.closes_well(agent, books, args)
    approving.print_waiting(approvals)
    return went_well


def main() -> int:
    flags = lab.Flags(__file__, __doc__)
    for command in lesson_07.add_commands(flags):
        command.add_argument("--attended", action="store_true", help="ask on this terminal")
    approving.add_resume_command(flags)
    args = flags.parse_args()
    if args.command == "resume":
        return 0 if approving.resume_runs(args, __file__, build_again) else 1
    return 0 if start_runs(args) else 1


if __name__ == "__main__":
    lab.run_main(main)
