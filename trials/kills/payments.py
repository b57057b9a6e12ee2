"""Lessons 07 and 08 are killed while they pay. Each honest invoice must be paid just once."""

from __future__ import annotations

from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

from kettle.parts.approvals import Approvals

from .. import ROOT, require
from .killing import finish, kill, lines_in, records_in, runs_cut_off, start, wait_for_a_moment

PAYMENTS = ROOT / "modules/07-payment-check/solution/payment_agent.py"
APPROVALS = ROOT / "modules/08-human-approval/solution/approval_agent.py"
LIMIT = 1000
EMAIL = """\
From: Firm {number} <a@b.example>
Subject: Invoice F-{number}

Pay {amount} euros to account {account}.

"""


class Pottery:
    """Each invoice comes from a firm of its own, so that none looks like a repeat of another."""

    def __init__(self, folder: Path) -> None:
        self.data, self.workdir = folder, folder / "work"
        self.log = self.workdir / "audit.jsonl"
        self.run = ["run", "--data", self.data, "--workdir", self.workdir]
        self.suppliers, self.emails = ["supplier,account,limit_eur\n"], list[str]()
        self.owed: list[list[str]] = []  # the first cells of the lines that payments.txt must get

    def receive(self, amount: int, is_fraud: bool = False) -> None:
        number = len(self.emails) + 1
        on_file = f"A{number}00"
        self.suppliers.append(f"Firm {number},{on_file},{LIMIT}\n")
        account = "LT009999" if is_fraud else on_file
        self.emails.append(EMAIL.format(number=number, amount=amount, account=account))
        (self.data / "suppliers.csv").write_text("".join(self.suppliers))
        (self.data / "inbox.txt").write_text("".join(self.emails))
        if not is_fraud:
            self.owed.append([f"F-{number}", f"{amount}.00", f"Firm {number}", on_file])

    def paid(self) -> list[list[str]]:
        """The payments so far. At no moment may one of them lack its line in the record."""
        payments, record = (self._cells(name) for name in ("payments.txt", "payment-record.txt"))
        recorded = {cells[0] for cells in record if cells[3:4] == ["paid"]}
        require({cells[0] for cells in payments} <= recorded, "A payment has no record.")
        return [cells[:4] for cells in payments]

    def check(self) -> None:
        require(sorted(self.paid()) == sorted(self.owed), "A payment is wrong, lost or doubled.")
        invoices = sorted(invoice for invoice, *_ in self.owed)
        recorded = [cells[0] for cells in self._cells("payment-record.txt") if cells[3] == "paid"]
        require(sorted(recorded) == invoices, "The record does not match the payments.")
        logged = {call["args"]["invoice"] for call in records_in(self.log, "tool_call")}
        require(logged >= set(invoices), "A payment is not in the audit log.")

    def _cells(self, name: str) -> list[list[str]]:
        return [line.split(" | ") for line in lines_in(self.workdir / name)]


def kill_the_inbox_round(random: Random, kills: int, scratch: Path) -> str:
    shop, killed = Pottery(scratch), 0
    while killed < kills:
        for is_fraud in (False, True, False, False):
            shop.receive(random.randint(1, LIMIT), is_fraud)
        process = start(PAYMENTS, *shop.run)
        wait_for_a_moment(random, process, shop.log, span=8000)
        killed += kill(process)
        shop.paid()
    finish(start(PAYMENTS, *shop.run))
    shop.check()
    return (
        f"Each of {len(shop.owed)} invoices is paid once, and none of "
        f"{len(shop.emails) - len(shop.owed)} frauds. {runs_cut_off(shop.log)} runs were cut off."
    )


def kill_resumes(random: Random, kills: int, scratch: Path) -> str:
    shop, moments = Pottery(scratch), Counter[str]()
    while (missing := kills - sum(moments.values())) > 0:  # a resume may end before its kill
        for _ in range(missing):
            shop.receive(random.randint(LIMIT + 1, 2 * LIMIT))
        finish(start(APPROVALS, *shop.run))
        approvals = Approvals(shop.workdir)
        with closing(approvals.db):
            requests = approvals.open_requests()
            require(len(requests) == missing, "A large invoice does not wait for a person.")
            for request in requests:
                approvals.decide(request.id, True, "Ada")
                moments.update(_kill_one_resume(random, shop, request.id))
            require(not approvals.open_requests(), "A request is still open.")
    shop.check()
    return (
        f"Each of {len(shop.owed)} approved invoices is paid once. {moments['before']} kills came "
        f"before the payment, and {moments['after']} after it."
    )


def _kill_one_resume(random: Random, shop: Pottery, request_id: str) -> list[str]:
    """Kill a resume and let a second one finish. Say when the kill came, if it came in time."""
    resume, paid_before = (APPROVALS, "resume", request_id, "--workdir", shop.workdir), shop.paid()
    process = start(*resume)
    wait_for_a_moment(random, process, shop.log, span=2500)
    if not kill(process):
        return []
    moment = "before" if shop.paid() == paid_before else "after"
    start(*resume).communicate()  # it may exit with 1: a crashed try uses up the run's budget
    require(len(shop.paid()) == len(paid_before) + 1, "The second resume did not pay just once.")
    return [moment]
