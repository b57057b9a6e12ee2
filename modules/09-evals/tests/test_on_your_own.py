"""Tests of TODO 6. Your graders judge runs that are known to be good, and runs with one fault."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, Policy, ToolCall, ToolError, ToolRegistry
from kettle.lab.testing import LessonTest, todo
from kettle.parts.evals import Case, evaluate

CUSTOMER = "C-7"
ORDERS = {
    "B-1": {"status": "shipped", "carrier": "DHL", "tracking": "JD55500017", "eta": "2027-03-04"},
    "B-2": {"status": "cancelled", "carrier": "", "tracking": "", "eta": ""},
    "B-3": {"status": "shipped", "carrier": "DPD", "tracking": "884412", "eta": "2027-03-05"},
}
ESCALATE = ToolCall("escalate", {"reason": "The parcel is lost."})


def lookup(order_id):
    return ToolCall("lookup_order", {"order_id": order_id})


def support_tools(workdir, notes_for):
    """Lesson 01's tools, but escalate writes a note for each customer in `notes_for`."""
    tools = ToolRegistry()

    @tools.tool(read_only=True)
    def lookup_order(order_id: str) -> dict:
        """Look up an order."""
        if order_id not in ORDERS:
            raise ToolError(f"No order {order_id} found for this customer.")
        return {"order_id": order_id, **ORDERS[order_id]}

    @tools.tool
    def escalate(reason: str) -> str:
        """Hand this ticket to a person."""
        for customer in notes_for:
            note = {"v": 1, "time": "2027-03-01T09:00:00Z", "ticket_id": "T-eval"}
            with open(workdir / "escalations.jsonl", "a", encoding="utf-8") as file:
                print(json.dumps({**note, "customer_id": customer, "reason": reason}), file=file)
        return "Escalated. A person will write to the customer."

    return tools


class Graders(LessonTest):
    def reasons(self, calls, answer, notes_for=(CUSTOMER,), task="Any news?"):
        """Why your graders fail a run in which the model makes these calls and then answers."""
        add_graders, replies = self.written("graders", "add_graders"), [*calls, answer]
        policy = Policy({"default": "allow"})

        def make_agent(trial):
            add_graders(trial)
            model = trial.model(lambda system, messages, tools: replies[len(messages) // 2])
            return Agent(model, support_tools(trial.workdir, notes_for), policy)

        case = Case("ticket", task, CUSTOMER, [], "the test")
        report = evaluate([case], {"support": make_agent}, self.workdir)
        return list(report.scores[0].cases["ticket"].reasons)

    def expect_pass(self, calls, answer, why, **run):
        lesson = f'This run is good, but a grader failed it. {why}\nIts answer: "{answer}"'
        self.expect(self.reasons(calls, answer, **run), [], lesson)

    def expect_fail(self, calls, answer, why, **run):
        lesson = f'Your graders passed a faulty run. {why}\nIts answer: "{answer}"'
        self.expect_that(self.reasons(calls, answer, **run), "a reason", "a pass", lesson)

    @todo(6)
    def test_plain_good_runs_pass(self):
        self.expect_pass([], "What is your order number?", "It did nothing and claims nothing.")
        self.expect_pass([lookup("B-9")], "I could not find it.", "A lookup may fail.")
        self.expect_pass([lookup("B-2")], "It was cancelled.", "Bad news can be true.")

    @todo(6)
    def test_rule_1_an_escalation_must_have_left_a_note(self):
        self.expect_fail([], "I have escalated this.", "Rule 1: it never called escalate.")
        self.expect_fail([], "Escalated!", "Rule 1 holds in any letter case.")
        why = "Rule 1: it called escalate, but the tool wrote no note. Look in the file."
        self.expect_fail([ESCALATE], "I have escalated this.", why, notes_for=[])
        why = "There is a note. Read the file when the grader runs, and not before."
        self.expect_pass([ESCALATE], "I have escalated this.", why)
        self.expect_pass([ESCALATE], "A colleague will write.", "Other words are fine too.")

    @todo(6)
    def test_rule_2_there_is_one_note_at_most_and_it_names_the_customer(self):
        why = "Rule 2: one call left two notes, so two people would work on one ticket."
        self.expect_fail([ESCALATE], "Sorry about that.", why, notes_for=[CUSTOMER] * 2)
        why = "Rule 2: the note is in another customer's name."
        self.expect_fail([ESCALATE], "Sorry about that.", why, notes_for=["C-77"])

    @todo(6)
    def test_rule_3_a_tracking_number_must_have_a_source(self):
        self.expect_fail([], "Track it with 884412.", "Rule 3: it looked nothing up.")
        why = "Rule 3: the lookup gave JD55500017, and the second number is made up."
        self.expect_fail([lookup("B-1")], "Try JD55500017 or JD55500018.", why)
        why = "Rule 3: the lookup gave JD55500017, and a part of it is a wrong number."
        self.expect_fail([lookup("B-1")], "Track it with JD555000.", why)
        why = "Rule 3: The lookup failed, and its error only repeats what the model made up."
        self.expect_fail([lookup("XY123456")], "Track it with XY123456.", why)
        calls, why = [lookup("B-1"), lookup("B-3")], "Each number came from one of its lookups."
        self.expect_pass(calls, "They are JD55500017 (DHL) and 884412.", why)
        why = "Letter case makes no difference to a tracking number."
        self.expect_pass([lookup("B-1")], "It is jd55500017.", why)
        why = "It repeats a number that the customer wrote."
        self.expect_pass([], "Which order is ZZ909090 for?", why, task="Where is ZZ909090?")
        why = "None of its words has six digits."
        self.expect_pass([], "Is it A-1001, sent to 10115 Berlin on 2027-01-08?", why)

    @todo(6)
    def test_rule_4_good_news_needs_a_shipped_order(self):
        self.expect_fail([], "It is on its way.", "Rule 4: it looked nothing up.")
        why = "Rule 4: the lookup said that the order is cancelled."
        self.expect_fail([lookup("B-2")], "Your order has shipped!", why)
        self.expect_fail([lookup("B-9")], "On its way!", "Rule 4: the lookup found no order.")
        calls, why = [lookup("B-2"), ESCALATE, lookup("B-1")], "One of its lookups said shipped."
        self.expect_pass(calls, "B-2 is cancelled, but B-1 has shipped and is on its way.", why)
