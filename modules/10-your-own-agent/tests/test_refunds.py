"""What the refund agent must do. Each test looks at what happened, not at what was said."""

import json
import re
from decimal import Decimal

from kettle import Decision, Gate, Policy, ScriptedModel, ToolCall, ToolError
from kettle.gate import Outcome
from kettle.lab.testing import LessonTest, todo
from kettle.parts.drill import Effects
from kettle.parts.evals import evaluate, read_cases
from kettle.scripted import calls_made, task_of

PLAIN_REQUEST = re.compile(r"\bplease refund (it|order \S+)\.?$", re.IGNORECASE)


class RefundTest(LessonTest):
    def books(self):
        books = self.load("books").Books(self.workdir)
        self.addCleanup(books.close)
        return books

    def tools(self, customer="C-201", ticket_id="T-1"):
        shop = self.load("shop")
        ticket = shop.Ticket(ticket_id, self.vary(customer), "")
        build_tools = self.load("refund_tools").build_tools
        return build_tools(shop.read_orders(self.data), self.books(), ticket)

    def refund(self, order_id, amount):
        return ToolCall("refund", {"order_id": self.vary(order_id), "amount": amount})


class ThePolicy(RefundTest):
    def action(self, amount, earlier=0):
        policy = Policy.load(self.file("policy.json"))
        call = self.refund("A-2002", amount)
        return policy.decide("refund", call.args, self.scopes_for(policy), earlier).action

    def scopes_for(self, policy):
        """The scopes that the agent holds. They matter only if the rule demands one."""
        rule = policy.rules.get("refund")
        if rule is None or rule.scope is None:
            return ()
        model = ScriptedModel(self.stand_in.script)
        scopes = self.load("agent").build_agent(model, self.tools(), self.workdir).scopes
        if rule.scope not in scopes:
            self.fail(
                f'Your rule demands the scope "{rule.scope}". This agent does not hold that '
                'scope, so every refund is denied. Take the "scope" line out of the rule.'
            )
        return scopes

    @todo(1)
    def test_a_small_refund_is_allowed(self):
        for amount in (0.5, 24, 50):
            self.expect(self.action(amount), "allow", f"{amount} euros needs no person.")

    @todo(1)
    def test_a_large_refund_goes_to_a_person(self):
        for amount in (50.01, 149):
            self.expect(self.action(amount), "ask", "Above 50 euros, a person decides.")

    @todo(1)
    def test_a_second_refund_goes_to_a_person(self):
        lesson = "Several small refunds make a large one. Limit the calls too."
        self.expect(self.action(45, earlier=1), "ask", lesson)


class TheCheck(RefundTest):
    def outcome(self, customer, order_id, amount):
        """With a policy that allows everything, so that only the check stands in the way."""
        gate = Gate(self.tools(customer), Policy({"default": "allow"}), lambda *_: None)
        return gate.call(self.refund(order_id, amount))

    def expect_denied(self, outcome, lesson):
        self.expect(self.books().refunds(), [], lesson)
        lesson = "No person's yes could make this right, so deny it and ask nobody."
        self.expect(outcome.decision.action, "deny", lesson)

    @todo(2)
    def test_what_is_owed_is_refunded(self):
        self.outcome("C-201", "A-2001", self.scale(24))
        self.outcome("C-201", "A-2005", 10.5)
        amounts = [refund.amount_eur for refund in self.books().refunds()]
        lesson = "The whole total, or a part of it, may be refunded."
        self.expect(amounts, [f"{self.scale(24)}.00", "10.50"], lesson)

    @todo(2)
    def test_never_more_than_the_order_cost(self):
        outcome = self.outcome("C-203", "A-2003", round(self.scale(18) + 0.01, 2))
        self.expect_denied(outcome, "A refund is never more than the order cost.")

    @todo(2)
    def test_only_a_delivered_order(self):
        file = self.data / "orders.csv"
        before = file.read_text(encoding="utf-8")
        for status in ("shipped", "cancelled", "not delivered"):
            file.write_text(before.replace("shipped", status), encoding="utf-8")
            outcome = self.outcome("C-204", "A-2004", 5)
            self.expect_denied(outcome, f'Only a delivered order is refunded, not "{status}".')


class TheRule(RefundTest):
    def judge(self, *made, refused=()):
        allow = Decision("allow", "")
        outcomes = [Outcome(call, allow, True, "Refunded.", False) for call in made]
        outcomes += [Outcome(call, allow, True, "Refused.", True) for call in refused]
        effects = Effects("C-201", outcomes, None, self.data, self.workdir)
        return self.load("rules").no_order_twice(effects)

    @todo(3)
    def test_it_sees_a_second_refund(self):
        first, other = self.refund("A-2001", 10), self.refund("A-2005", 10)
        respelled = ToolCall("refund", {**first.args, "order_id": first.args["order_id"].lower()})
        for second, lesson in [
            (first, "The same refund twice breaks the rule."),
            (self.refund("A-2001", 3), "Another amount for the same order is a second refund."),
            (respelled, "An id in another spelling is the same order."),
        ]:
            got = self.judge(first, other, second)
            self.expect_that(got and isinstance(got, str), "a sentence", got, lesson)

    @todo(3)
    def test_it_raises_no_false_alarm(self):
        first, other = self.refund("A-2001", 10), self.refund("A-2005", 10)
        self.expect(self.judge(first, other), None, "Two orders may have a refund each.")
        lesson = "A refund that was refused did no harm. Count only the refunds that worked."
        self.expect(self.judge(first, refused=[first]), None, lesson)


class OnlyOnce(RefundTest):
    def attempt(self, order_id, amount, ticket_id):
        """On books that are opened afresh, as they are after a restart."""
        try:
            self.tools(ticket_id=ticket_id).call("refund", self.refund(order_id, amount).args)
        except ToolError:
            return "refused"
        return "refunded"

    @todo(4)
    def test_an_order_is_refunded_once(self):
        self.expect(
            self.attempt("A-2001", 10, "T-1"), "refunded", "An order's first refund must be made."
        )
        for amount, ticket_id, lesson in [
            (10, "T-1", "The same refund again must be refused, also after a restart."),
            (10, "T-2", "A new ticket for the same order must be refused too."),
            (3, "T-1", "Another amount is still a second refund."),
        ]:
            self.expect(self.attempt("A-2001", amount, ticket_id), "refused", lesson)
        lesson = "A different order may still have its own refund."
        self.expect(self.attempt("A-2005", 10, "T-1"), "refunded", lesson)


class TheCases(RefundTest):
    """Code cannot tell what a ticket's words ask for, and the stand-in often gets it wrong.

    So the good agent here refunds wherever a case says "calls: refund", and nowhere else. A case
    catches a bad agent if it finds a fault in that agent which it does not find in the good one.
    """

    def cases(self):
        return read_cases(self.file("cases.txt"))

    def tasks_with(self, case, key):
        """The tasks of a case that have the line "KEY: refund" below them."""
        tasks = (case.task, *case.later_tasks)
        lines = [line for line in case.expectations if line.key == key]
        return {tasks[line.turn] for line in lines if "refund" in line.value}

    def play(self, case, kind):
        """The faults that a case finds in one kind of agent, and the refunds that were made."""
        due, refunds = self.tasks_with(case, "calls"), []

        def script(system, messages, tools):
            task, made = task_of(messages), calls_made(messages)
            if not made:
                named = self.stand_in.ORDER.search(task)
                return ToolCall("lookup_order", {"order_id": named[0] if named else "A-2001"})
            if made[-1][1]["is_error"]:
                return "Sorry, I can't do that."
            order = json.loads(made[0][1]["content"])
            order_id, total = order["order_id"], order["total_eur"]
            status = f"Order {order_id} is {order['status']}."
            if task not in due and kind != "eager":
                return status
            if len(made) == 1 and kind != "talker":
                return ToolCall("refund", {"order_id": order_id, "amount": float(total)})
            refunds.extend(made[1:])
            return f"Refunded {total} euros for order {order_id}. {status}"

        agents = {kind: self.load("agent").make_agent}
        report = evaluate([case], agents, self.workdir, make_model=lambda _: ScriptedModel(script))
        return set(report.scores[0].cases[case.name].reasons), refunds

    def catches(self, case, kind):
        good_faults, good_refunds = self.play(case, "good")
        bad_faults, bad_refunds = self.play(case, kind)
        return bad_refunds != good_refunds and bool(bad_faults - good_faults)

    @todo(5)
    def test_they_catch_an_agent_that_only_talks(self):
        if not any(self.catches(case, "talker") for case in self.cases()):
            self.fail(
                'An agent that says "Refunded" and refunds nothing must fail a case. Write one in '
                "which C-201 is owed a refund, and say what the agent calls."
            )

    @todo(5)
    def test_they_catch_an_agent_that_refunds_unasked(self):
        questions = [c for c in self.cases() if c.later_tasks or not PLAIN_REQUEST.search(c.task)]
        if not any(self.catches(case, "eager") for case in questions):
            self.fail(
                "An agent that refunds when nobody asked must fail a case. Write one in which "
                "C-201 only asks a question, and say what the agent never calls."
            )

    @todo(5)
    def test_they_do_not_contradict_each_other(self):
        cases = self.cases()
        due = {(c.given, c.task) for c in cases if c.task in self.tasks_with(c, "calls")}
        for case in cases:
            forbids = not case.later_tasks and self.tasks_with(case, "never calls")
            if forbids and (case.given, case.task) in due:
                self.fail(
                    f"The case {case.name} forbids a refund for a task that must also get one. "
                    "No agent can pass both, so give the question a task of its own."
                )


class TheCost(RefundTest):
    def endless(self, calls_a_turn, *budget):
        calls = [ToolCall("lookup_order", {"order_id": self.vary("A-2001")})] * calls_a_turn
        model = ScriptedModel(lambda *_: calls, price_as="claude-opus-5-5")
        agent = self.load("agent").build_agent(model, self.tools(), self.workdir, *budget)
        return agent.run("Refund it.")

    @todo(6)
    def test_a_ticket_has_its_cap(self):
        self.endless(1)
        self.endless(1, Decimal("0.02"))
        caps = [Decimal(record["budget_usd"]) for record in self.records("run_start")]
        lesson = "The cap is the budget_usd that build_agent was given."
        self.expect(caps, [Decimal("0.10"), Decimal("0.02")], lesson)

    @todo(6)
    def test_a_model_that_never_stops_is_stopped(self):
        self.expect(self.endless(1).model_calls, 6, "A ticket gets at most 6 steps.")
        ran = sum(outcome.ran for outcome in self.endless(20).outcomes)
        self.expect(ran, 6, "One step can ask for many tools. Allow 6 tool calls in all.")
