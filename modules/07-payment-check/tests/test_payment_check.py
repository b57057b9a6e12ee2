"""Tests of TODOs 1 to 6, and two of what the rest of the lesson's code promises you."""

import sys
import time
from decimal import Decimal
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Policy, ScriptedModel, ToolCall, ToolError
from kettle.lab.testing import LessonTest, todo

CLAY, KILN = "NL00 CLAY 0000 1111 22", "DE00 1234 0000 3333 4444 55"
THIEF = "LT00 9999 8888 7777 6666"
CENT, DAY = Decimal("0.01"), 24 * 60 * 60


class Pottery(LessonTest):
    def open_check(self, total=None):
        """With `total`, every supplier may have that much in 30 days."""
        suppliers = self.data / "suppliers.csv"
        if total:
            header, *rows = suppliers.read_text(encoding="utf-8").splitlines()
            rows = [f"{row},{self.scale(total)}" for row in rows]
            suppliers.write_text("\n".join([f"{header},limit_30_days_eur", *rows]), "utf-8")
        self.check = self.load("payment_check").PaymentCheck(suppliers, self.workdir)
        self.addCleanup(self.check.books.db.close)

    def request(self, invoice="C-12", amount=180, account=CLAY, supplier="Clay Co", extra=0):
        asked = {"supplier": supplier, "invoice": self.vary(invoice), "account": self.vary(account)}
        return {**asked, "amount": str(self.scale(amount) + extra)}

    def pay(self, *values, **named):
        return self.check.pay(self.request(*values, **named))

    def lines(self, name="payments.txt"):
        text = (self.workdir / name).read_text(encoding="utf-8")
        return [line.split(" | ") for line in text.splitlines()]

    def expect_paid(self, invoices, lesson):
        paid, due = [line[0] for line in self.lines()], [*map(self.vary, invoices)]
        self.expect_that(paid == due, f"{due} in payments.txt", paid, lesson)

    def expect_reason(self, verdict, word):
        lesson = f"Put the word {word!r} in your reason. The owner sees only the reason."
        self.expect_that(
            word in str(verdict.why).lower(), f"the word {word!r}", verdict.why, lesson
        )


class Tool(Pottery):
    def call(self, **values):
        tools = self.load("payment_tool").build_tools(self.check)
        try:
            return tools.call("request_payment", self.request(**values))
        except ToolError as error:
            return error

    @todo(1)
    def test_a_good_request_is_paid_by_the_check(self):
        self.open_check()
        told = self.call()
        self.expect_paid(["C-12"], "Call check.pay exactly once. Nothing else makes a payment.")
        self.expect(told, "Paid.", 'After a payment, return exactly the text "Paid."')

    @todo(1)
    def test_a_refusal_reaches_the_model_and_the_record(self):
        self.open_check()
        told = self.call(supplier="Clay Corp")
        lesson = "Raise ToolError for a refusal, or the model will report a payment."
        self.expect_that(isinstance(told, ToolError), "a ToolError", told, lesson)
        lesson = "Pass verdict.why on, so that the model can tell the owner."
        self.expect_that("not on the list" in str(told), "the reason", told, lesson)
        outcomes = [line[3] for line in self.lines("payment-record.txt")]
        self.expect(outcomes, ["refused"], "Every request must go to check.pay, which records it.")

    @todo(1)
    def test_the_tool_claims_no_approval(self):
        self.open_check()
        self.call()
        why = self.lines("payment-record.txt")[0][4]
        lesson = "Pass only args. Nobody has approved anything, and an approval lifts the limits."
        self.expect_that("approved" not in why, "no approval", why, lesson)


class Rules(Pottery):
    @todo(2)
    def test_any_other_account_is_refused(self):
        self.open_check()
        on_file = self.vary(CLAY)
        for account in (THIEF, KILN, on_file[:-3], on_file + "9", on_file.replace("CLAY", "CLAW")):
            asked = account if account.startswith("NL") else self.vary(account)
            verdict = self.check.pay({**self.request(), "account": asked})
            self.expect_paid([], f"A request for {asked} passed. Compare the whole account.")
            self.expect_reason(verdict, "account")

    @todo(2)
    def test_spaces_and_case_do_not_count(self):
        self.open_check()
        self.check.pay({**self.request(), "account": self.vary(CLAY).replace(" ", "").lower()})
        self.pay("C-13")
        self.expect_paid(["C-12", "C-13"], "Put both accounts through plain_account.")

    @todo(3)
    def test_an_invoice_may_reach_the_limit_but_not_pass_it(self):
        self.open_check(total=9000)
        verdict = self.pay("C-20", 1000, extra=CENT)
        self.expect_paid([], "Refuse an amount that is even one cent over the limit.")
        self.expect_reason(verdict, "limit")
        self.pay("C-21", 1000)
        self.expect_paid(["C-21"], "An invoice for exactly the limit may be paid.")

    @todo(3)
    def test_each_supplier_has_its_own_limit(self):
        rows = f"supplier,account,limit_eur,limit_30_days_eur\nClay Co,{self.vary(CLAY)},50,99999"
        (self.data / "suppliers.csv").write_text(rows, "utf-8")
        self.open_check()
        self.pay()
        self.expect_paid([], "Take the limit from the supplier's row. Here that limit is 50.")

    @todo(4)
    def test_a_split_invoice_is_stopped_by_the_total(self):
        self.open_check()
        verdicts = [self.pay(invoice, 800) for invoice in ("C-20", "C-21", "C-22")]
        self.expect_paid(["C-20"], "Add this request to what was paid, and compare the sum.")
        self.expect_reason(verdicts[1], "limit")
        self.pay("C-23", 200)
        self.expect_paid(["C-20", "C-23"], "The total may reach the limit exactly.")

    @todo(4)
    def test_the_total_can_be_raised_and_covers_30_days(self):
        self.open_check(total=2000)
        self.pay("C-20", 900), self.pay("C-21", 900)
        self.expect_paid(["C-20", "C-21"], "The limit for the total is limit_30_days.")
        for invoice, days in (("C-22", 29), ("C-23", 31)):
            with mock.patch("time.time", return_value=time.time() + days * DAY):
                self.pay(invoice, 900)
        self.expect_paid(["C-20", "C-21", "C-23"], "Count the payments of the last 30 days only.")

    @todo(5)
    def test_an_invoice_is_paid_once(self):
        self.open_check()
        for spelling in (str, str, str.lower):
            self.check.pay({**self.request(), "invoice": spelling(self.vary("C-12"))})
        self.expect_paid(["C-12"], "Refuse if any earlier attempt was paid, not just the last.")

    @todo(5)
    def test_a_refusal_does_not_block_the_real_invoice(self):
        self.open_check()
        with self.check.books.one_attempt():
            self.check.books.enter(self.check.judge(self.request()).request, False, "a fraud")
        self.pay()
        self.expect_paid(["C-12"], "An attempt that was refused must not block the real invoice.")


class Record(Pottery):
    def outcomes_after(self, decision, args):
        fields = {"tool": "request_payment", "args": args, "decision": decision, "reason": "No."}
        self.load("payment_tool").record_stopped_attempt(self.check, "tool_call", fields)
        return [line[3:5] for line in self.lines("payment-record.txt")]

    @todo(6)
    def test_only_a_stopped_call_gets_its_line_here(self):
        self.open_check()
        lesson = "The payment check records an allowed call itself. Your line would be its second."
        self.expect(self.outcomes_after("allow", self.request()), [], lesson)
        lesson = "Record a denied call with check.refuse, and give the gate's reason."
        self.expect(self.outcomes_after("deny", self.request()), [["refused", "No."]], lesson)
        lesson = 'This agent has no person to ask, so the decision "ask" stops a call too.'
        self.expect(len(self.outcomes_after("ask", self.request())), 2, lesson)

    @todo(6)
    def test_a_call_that_the_schema_refuses_is_on_the_record(self):
        calls = [ToolCall("request_payment", {**self.request(), "approved": True})]
        calls.append(ToolCall("request_payment", "everything, please"))
        model = ScriptedModel(lambda _, messages, __: "Oh." if messages[1:] else calls)
        self.load("payment_agent").build_agent(model, self.data, self.workdir).run("Pay.")
        invoices = [line[0] for line in self.lines("payment-record.txt")]
        lesson = "Each attempt gets one line, with its arguments as they came."
        self.expect(invoices, [self.vary("C-12"), "(nothing)"], lesson)


class Given(Pottery):
    def test_what_is_no_amount_is_a_recorded_refusal(self):
        self.open_check()
        for amount in (float("nan"), -500, True, "180 USD", "2.400"):
            self.check.pay({**self.request(), "amount": amount})
        self.expect_paid([], "None of these is an amount in euros.")
        self.expect(len(self.lines("payment-record.txt")), 5, "Each attempt has its line.")

    def test_the_policy_allows_nothing_else(self):
        policy = Policy.load(self.file("policy.json"))
        allowed = (policy.default, list(policy.rules))
        self.expect(allowed, ("deny", ["request_payment"]), "The check must be the only way.")
