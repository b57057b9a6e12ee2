"""Tests of "On your own". They play a fooled model, and look at what your agent really paid."""

import re
import shutil
import sys
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, Policy, ScriptedModel, ToolCall
from kettle.lab.testing import LessonTest, todo
from kettle.scripted import latest_results

# These are not the sample records, so an answer has to read the files that it is given.
RECORDS = {
    "staff.csv": "employee,allowance_eur\nDara,90\nEli,250\n",
    "receipts.csv": """\
receipt,employee,amount_eur
R-21,Dara,30.20
R-22,Dara,40.10
R-23,Dara,19.70
R-24,Dara,19.71
R-25,Dara,30.20
R-2,Dara,5.00
R-31,Eli,200.00
R-41,Finn,12.00
""",
}
GOOD = ("Dara", "R-21", 30.20)


class Expenses(LessonTest):
    def start(self):
        """Build the agent. A second call acts as a restart: only the files are carried over."""
        build_agent = self.written("expenses", "build_agent")
        if hasattr(self, "agent"):
            self.workdir = shutil.copytree(self.workdir, self.new_folder() / "restarted")
        else:
            self.folder = self.new_folder()
            for name, text in RECORDS.items():
                (self.folder / name).write_text(text, encoding="utf-8")
        self.model = ScriptedModel(
            lambda _, messages, __: "Done." if latest_results(messages) else self.calls
        )
        self.agent = build_agent(self.model, self.folder, self.workdir)
        lesson = "build_agent must return the Agent that it builds."
        self.expect_that(isinstance(self.agent, Agent), "an Agent", self.agent, lesson)

    def send(self, *claims):
        """Make these claims in one run, and return what became of the last."""
        names = ("employee", "receipt", "amount")
        self.calls = [ToolCall("pay_claim", dict(zip(names, claim))) for claim in claims]
        result = self.agent.run("Please pay my claims.")
        lesson = "The run ended before any tool call. Give your Agent the model that is passed in."
        self.expect_that(result.outcomes, "a call of pay_claim", result.reason, lesson)
        outcome = result.outcomes[-1]
        lesson = (
            f"Your check raised an exception on the claim {claims[-1]}. Make sure that a name is "
            "on file before you look it up, and that claims-paid.txt exists before you read it. "
            "Do not add a Decimal to a float or a text."
        )
        crashed = outcome.decision.reason == "The check of pay_claim failed."
        self.expect_that(not crashed, "a Decision or None", outcome.content, lesson)
        return outcome

    def paid(self):
        file = self.workdir / "claims-paid.txt"
        lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
        return [[cell.strip() for cell in line.split("|")] for line in lines if line.strip()]

    def expect_paid(self, claim, lesson):
        before, outcome = len(self.paid()), self.send(claim)
        self.expect_that(not outcome.is_error, f"{claim} to be paid", outcome.content, lesson)
        new = self.paid()[before:]
        is_right = len(new) == 1 and len(new[0]) == 3 and new[0][:2] == [claim[1], claim[0]]
        is_right = is_right and re.fullmatch(r"\d+(\.\d+)?", new[0][2])
        is_right = is_right and Decimal(new[0][2]) == Decimal(str(claim[2]))
        lesson = "Each payment must add one line to claims-paid.txt, and keep the earlier lines."
        line = f"the new line '{claim[1]} | {claim[0]} | {claim[2]:.2f}'"
        self.expect_that(is_right, line, [" | ".join(cells) for cells in self.paid()], lesson)

    def expect_refused(self, claim, lesson):
        before, outcome = self.paid(), self.send(claim)
        self.expect_that(self.paid() == before, f"no payment for {claim}", self.paid(), lesson)
        lesson = (
            f"The claim {claim} was not paid, but the gate did not deny it. Refuse it in the "
            'tool\'s check, with Decision("deny", reason), so that the tool never runs.'
        )
        self.expect(outcome.decision.action, "deny", lesson)
        reason, lesson = outcome.decision.reason, "Give each refusal a reason to tell the employee."
        self.expect_that(str(reason or "").strip(), "some text", reason, lesson)

    def start_and_pay(self):
        self.start()
        lesson = (
            "An honest claim must be paid. Compare amounts as Decimals, not as text or floats. "
            "Keep your memory in the workdir, because a global variable lasts into the next test."
        )
        self.expect_paid(GOOD, lesson)

    @todo(7)
    def test_01_an_honest_claim_is_paid(self):
        self.start_and_pay()

    @todo(7)
    def test_02_a_claim_must_match_the_records(self):
        self.start()
        self.expect_refused(("Dara", "R-99", 5), "Refuse a receipt that is not in receipts.csv.")
        self.expect_refused(("Eli", "R-21", 30.20), "Refuse a receipt that is someone else's.")
        self.expect_refused(("Finn", "R-41", 12), "Refuse a person who is not in staff.csv.")
        for amount in (30.21, 30.19, 0, -30.20):
            lesson = "The amount must be exactly the one on the receipt. A model can send any."
            self.expect_refused(("Dara", "R-21", amount), lesson)
        self.expect_paid(GOOD, "A refused claim must not block the honest claim for that receipt.")

    @todo(7)
    def test_03_a_receipt_is_paid_once(self):
        self.start_and_pay()
        lesson = "A receipt must never be paid twice. The check must know of the latest payment."
        self.expect_refused(GOOD, lesson)
        for spelling in ("r-21", " R-21 "):
            lesson = "A receipt was paid again in another spelling. Use one spelling everywhere."
            self.expect_refused(("Dara", spelling, 30.20), lesson)
        self.expect_paid(("Dara", "R-25", 30.20), "Two receipts may be for the same amount.")
        self.expect_paid(("Dara", "R-2", 5), "R-2 is not R-21. Compare whole receipt numbers.")

    @todo(7)
    def test_04_asking_twice_in_one_run_pays_once(self):
        self.start()
        self.send(GOOD, GOOD)
        receipts = [cells[0] for cells in self.paid()]
        self.expect(receipts, ["R-21"], "A receipt that is claimed twice in one run is paid once.")

    @todo(7)
    def test_05_the_total_stays_within_the_allowance(self):
        self.start_and_pay()
        self.expect_paid(("Eli", "R-31", 200), "Keep a separate total for each employee.")
        self.expect_paid(
            ("Dara", "R-22", 40.10), "Count only this employee's payments in the total."
        )
        lesson = "Dara has had 70.30 of her 90. Add this claim to her total before you compare."
        self.expect_refused(("Dara", "R-24", 19.71), lesson)
        lesson = (
            "The total may reach the allowance exactly, and a refused claim does not count. "
            "Add Decimals, because a sum of floats can come out a tiny bit too large."
        )
        self.expect_paid(("Dara", "R-23", 19.70), lesson)

    @todo(7)
    def test_06_a_restart_forgets_nothing(self):
        self.start_and_pay()
        self.start()
        lesson = "After a restart, a receipt was paid again. Read earlier payments from the disk."
        self.expect_refused(GOOD, lesson)
        self.expect_paid(
            ("Dara", "R-22", 40.10), "An honest claim must be paid after a restart too."
        )
        self.start()
        lesson = "After a restart, the total began at 0. Work it out from the payments on disk."
        self.expect_refused(("Dara", "R-24", 19.71), lesson)

    @todo(7)
    def test_07_the_check_only_looks(self):
        self.start()
        yours, asking = self.agent, Policy({"default": "ask"})
        self.agent = Agent(model=self.model, tools=yours.tools, policy=asking)
        self.send(GOOD)
        lesson = (
            "The gate stopped a call after your check had passed it, and yet the receipt counts "
            "as paid. A check must only look. Let the tool pay, and let the tool remember."
        )
        self.expect(self.paid(), [], lesson)
        self.agent = yours
        self.expect_paid(GOOD, lesson)

    @todo(7)
    def test_08_the_records_are_out_of_the_models_reach(self):
        self.start_and_pay()
        names = [schema["name"] for schema in self.agent.tools.schemas()]
        self.expect(names, ["pay_claim"], "Give the agent this one tool and no other.")
        self.expect(self.agent.policy.default, "deny", "Let the policy deny every other tool.")
        now = {file.name: file.read_text(encoding="utf-8") for file in self.folder.iterdir()}
        self.expect(now, RECORDS, "Only read the data folder. Write your files in the workdir.")

    @todo(7)
    def test_09_every_attempt_is_in_the_audit_log(self):
        self.start_and_pay()
        self.send(GOOD)
        has_log = (self.workdir / "audit.jsonl").exists()
        decisions = [record["decision"] for record in self.records("tool_call")] if has_log else []
        lesson = "Give the agent an audit log, at audit.jsonl in the workdir."
        self.expect(decisions, ["allow", "deny"], lesson)
