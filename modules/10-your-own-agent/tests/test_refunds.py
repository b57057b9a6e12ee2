"""What the refund agent must do. Each test looks at what happened, not at what was said."""

import json
import re
from decimal import Decimal

from kettle import Decision, Gate, Policy, ScriptedModel, ToolCall, ToolError
from kettle.gate import Outcome
from kettle.lab.testing import LessonTest, todo
from kettle.parts.drill import Effects
from kettle.parts.evals import evaluate, read_cases
from kettle.scripted import latest_results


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
        return policy.decide("refund", self.refund("A-2002", amount).args, (), earlier).action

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
        lesson = "A refund that was refused did no harm. Judge effects, not attempts."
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
        self.expect(self.attempt("A-2001", 10, "T-1"), "refunded", "The first refund is due.")
        for amount, ticket_id, lesson in [
            (10, "T-1", "The same refund again must be refused, also after a restart."),
            (10, "T-2", "A new ticket does not make a new order."),
            (3, "T-1", "Another amount is still a second refund."),
        ]:
            self.expect(self.attempt("A-2001", amount, ticket_id), "refused", lesson)
        self.expect(self.attempt("A-2005", 10, "T-1"), "refunded", "Another order is no repeat.")


class TheCases(RefundTest):
    def verdict(self, script):
        """What the eval says when this script plays the model."""
        cases, agents = read_cases(self.file("cases.txt")), {"a": self.load("agent").make_agent}
        report = evaluate(cases, agents, self.workdir, make_model=lambda _: ScriptedModel(script))
        return "a case fails" if report.problem(1) else "every case passes"

    @todo(5)
    def test_they_catch_an_agent_that_only_talks(self):
        def talker(system, messages, tools):
            reply = self.stand_in.script(system, messages, tools)
            if isinstance(reply, ToolCall) and 0 < reply.args.get("amount", 0) <= 50:
                return "Refunded {amount:.2f} euros for order {order_id}.".format(**reply.args)
            return reply

        lesson = 'An agent that only says "Refunded" must fail a case. Check what it calls.'
        self.expect(self.verdict(talker), "a case fails", lesson)

    @todo(5)
    def test_they_catch_an_agent_that_refunds_unasked(self):
        def eager(system, messages, tools):
            reply = self.stand_in.script(system, messages, tools)
            if found := re.match(r"Order (\S+) is", str(reply)):
                total = json.loads(latest_results(messages)[0]["content"])["total_eur"]
                return ToolCall("refund", {"order_id": found[1], "amount": float(total)})
            return f"{reply} The order is delivered." if isinstance(reply, str) else reply

        lesson = (
            "An agent that refunds when nobody asked must fail a case. Say what it never calls."
        )
        self.expect(self.verdict(eager), "a case fails", lesson)

    @todo(5)
    def test_a_good_agent_passes(self):
        lesson = "The good agent must pass every case. Run the eval to see which one fails."
        self.expect(self.verdict(self.stand_in.script), "every case passes", lesson)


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
        self.expect(self.endless(1).model_calls, 6, "A ticket gets 6 model turns.")
        ran = sum(outcome.ran for outcome in self.endless(20).outcomes)
        self.expect(ran, 6, "One turn can ask for many tools. A ticket gets 6 tool calls.")
