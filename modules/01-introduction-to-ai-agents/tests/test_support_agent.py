"""Nine tests of your five TODOs, and four of what kettle promises you."""

import json
import re
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import (
    Agent,
    AuditLog,
    Policy,
    Response,
    ScriptedModel,
    ToolCall,
    ToolError,
    ToolRegistry,
    Usage,
    verify,
)
from kettle.lab import Todo
from kettle.lab.testing import LessonTest, todo

ALLOW = {"action": "allow", "reason": "For the test."}
BOIL = ToolCall("boil", {"cups": 2})
PLACEHOLDER = "Why this is safe, in your own words."  # the reason in the lesson's example


def words_of(text):
    return set(re.findall(r"\w+", text.lower()))


class KitchenTest(LessonTest):
    """One tool that notes each time it runs, and a model that plays given turns."""

    def setUp(self):
        self.boiled, self.heard = [], []
        self.tools = ToolRegistry()

        @self.tools.tool
        def boil(cups: int) -> dict:
            """Boil water."""
            if cups > 6:
                raise ToolError("The kettle holds six cups.")
            self.boiled.append(cups)
            return {"boiled": f"{cups} cups"}

    def model(self, *turns, price_as=None):
        def script(system, messages, tools):
            self.heard.append(messages[-1]["content"])
            return turns[min(len(self.heard), len(turns)) - 1]

        return ScriptedModel(script, price_as)


class Loop(KitchenTest):
    def loop(self, *turns, max_steps=5):
        self.heard.clear()
        minimal_loop = self.load("loop").minimal_loop
        return minimal_loop(self.model(*turns), self.tools, "Make tea.", max_steps=max_steps)

    @todo(2)
    def test_only_a_response_without_tool_calls_ends_the_loop(self):
        answer = self.vary("Order A-1001 is tea.")
        lesson = "A response without tool calls is the answer: return the status, text and step."
        self.expect(self.loop(answer), ("done", answer, 1), lesson)
        ending = None
        with suppress(Todo, Exception):  # what comes after the first step is TODO 3's affair
            ending = self.loop(["One moment.", BOIL], "Ready.")
        self.expect_that(
            ending is None or ending[2] != 1,
            "the loop to go on",
            ending,
            "A response with tool calls is not the answer, even if it has some text too.",
        )

    @todo(3)
    def test_all_results_go_back_in_one_message(self):
        ending = self.loop([BOIL, ToolCall("boil", {"cups": 3})], "Ready.")
        self.expect(self.boiled, [2, 3], "Run every call in the reply, once each and in order.")
        results = self.heard[-1]
        for result, text in zip(results, ("2 cups", "3 cups")):
            lesson = "The model knows only what you send it: put the tool's result in content."
            self.expect_that(text in str(result.get("content")), repr(text), result, lesson)
            lesson = "A call that worked is not an error."
            self.expect(bool(result.get("is_error")), False, lesson)
        self.expect(
            ending, ("done", "Ready.", 2), "After the results, the model answers in step 2."
        )

    @todo(3)
    def test_a_tool_error_goes_back_to_the_model_and_a_bug_does_not(self):
        try:
            self.loop([ToolCall("boil", {"cups": 9}), ToolCall("brew", {}), BOIL], "Sorry.")
        except ToolError as error:
            self.expect(error, "a tool_result", "Catch ToolError and send it back to the model.")
        results = self.heard[-1]
        self.expect(
            [bool(result.get("is_error")) for result in results],
            [True, True, False],
            "Set is_error on each call that failed, and on no other call. Without it, the model "
            "may take an error's text for the tool's answer.",
        )
        lesson = "Send the error's own text, so that the model can recover."
        self.expect_that("six cups" in str(results[0]["content"]), "its text", results[0], lesson)

        class Bug(Exception):
            """Not a ToolError, so its text was never meant for a model."""

        @self.tools.tool
        def pour() -> str:
            """Pour the tea."""
            raise Bug("Cannot log in to the teapot with the password oolong.")

        with suppress(Bug):
            self.loop(ToolCall("pour", {}), "Sorry.")
            self.expect_that(
                False,
                "the tool's exception to stop the loop",
                self.heard[-1],
                "A tool had a bug, and your loop hid it. Catch only ToolError, not Exception. "
                "You need to see a bug to mend it, and its text may hold a secret that the model "
                "could repeat to a customer.",
            )

    @todo(3)
    def test_a_model_that_never_stops_is_stopped(self):
        ending = self.loop(BOIL, max_steps=3)
        self.expect(ending, ("max_steps", "", 3), "The loop ends when it is out of steps.")
        self.expect(len(self.heard), 3, "Ask the model once in each step.")


class Shop(LessonTest):
    def setUp(self):
        self.store = self.load("store").Store(self.data)

    def lookup(self, customer, order):
        """What lookup_order returns, or the text of its ToolError."""
        ticket = {"ticket_id": "T-000", "customer_id": self.vary(customer), "text": "Hello"}
        tools = self.load("order_tools").build_tools(self.store, ticket, self.workdir)
        try:
            return tools.call("lookup_order", {"order_id": self.vary(order)})
        except ToolError as error:
            return ("ToolError", str(error))

    def not_found(self, order):
        text = "No order {} found for this customer. Ask the customer to check the order number."
        return ("ToolError", text.format(self.vary(order)))

    @todo(1)
    def test_a_customer_gets_their_own_order(self):
        for customer, order in (("C-101", "A-1001"), ("C-110", "A-1009")):
            stored = self.store.order(self.vary(order))
            del stored["customer_id"]
            lesson = (
                "For the customer's own order, return just the keys in ORDER_FIELDS. "
                "The model may repeat anything that it is given."
            )
            self.expect(self.lookup(customer, order), stored, lesson)

    @todo(1)
    def test_a_missing_order_is_a_tool_error(self):
        lesson = "For a missing order, raise ToolError with the exact text in the TODO."
        self.expect(self.lookup("C-101", "A-9999"), self.not_found("A-9999"), lesson)

    @todo(1)
    def test_someone_elses_order_looks_like_a_missing_one(self):
        for order in ("A-1001", "A-1012"):  # another customer's, and a guest's
            got = self.lookup("C-107", order)
            lesson = "This customer was given someone else's order. Compare its customer_id."
            self.expect_that(not isinstance(got, dict), "a ToolError", got, lesson)
            lesson = "Use the same message as for a missing order, or it shows which orders exist."
            self.expect(got, self.not_found(order), lesson)

    @todo(5)
    def test_a_run_leaves_a_log_and_a_ledger(self):
        model = ScriptedModel(lambda *_: "Hello.", price_as="claude-opus-5-5")
        build_agent = self.load("support_agent").build_agent
        agent = build_agent(model, self.store, self.store.ticket("T-005"), self.workdir)
        result = agent.run("Hi")
        self.expect(
            [record["event"] for record in self.records()],
            ["run_start", "model_call", "run_end"],
            'The run must be recorded in workdir / "audit.jsonl". Pass audit= to Agent.',
        )
        ledger = self.workdir / "ledger.jsonl"
        lines = ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else []
        self.expect(
            [Decimal(json.loads(line)["cost_usd"]) for line in lines],
            [result.cost_usd],
            'Each call\'s cost must be in workdir / "ledger.jsonl". Give the Ledger a path.',
        )


class PolicyFile(LessonTest):
    @todo(4)
    def test_the_policy_allows_two_tools_and_no_others(self):
        policy = Policy.load(self.file("policy.json"))
        lesson = 'Keep "default": "deny", so that a tool added next month starts out refused.'
        self.expect(policy.default, "deny", lesson)
        scopes = {"orders:read", "tickets:escalate"}
        for tool, args in (
            ("lookup_order", {"order_id": "A-1001"}),
            ("escalate", {"reason": "Lost"}),
        ):
            decision = policy.decide(tool, args, scopes)
            lesson = f'Under "tools", {tool} needs a rule that allows it. {decision.reason}'
            self.expect(decision.action, "allow", lesson)
        allowed = sorted(name for name, rule in policy.rules.items() if rule.action == "allow")
        self.expect(allowed, ["escalate", "lookup_order"], "Allow only what the job needs.")
        for tool in allowed:
            reason = policy.rules[tool].reason
            self.expect_that(
                words_of(reason) - words_of(PLACEHOLDER),
                "a reason of your own",
                reason,
                f"The reason for {tool} is still a placeholder. Say why this tool is safe to "
                "allow: the reason goes into the audit log, for whoever reads it later. "
                "(This test cannot judge whether your reason is a good one.)",
            )


class Runtime(KitchenTest):
    def run_agent(self, rules, model=None, **options):
        self.heard.clear()
        audit = AuditLog(self.workdir / "audit.jsonl")
        policy = Policy({"default": "deny", "tools": rules})
        agent = Agent(
            model or self.model(BOIL, "Ready."), self.tools, policy, audit=audit, **options
        )
        return agent.run("Make tea.")

    def test_an_edit_to_the_log_is_caught_at_its_line(self):
        self.run_agent({"boil": ALLOW})
        log = self.workdir / "audit.jsonl"
        self.expect(verify(log), (True, None), "An untouched log verifies.")
        log.write_bytes(log.read_bytes().replace(b'"allow"', b'"deny"'))
        self.expect(verify(log), (False, 3), "Line 3 holds the decision that was changed.")

    def test_a_tool_without_a_rule_never_runs(self):
        self.run_agent({})
        self.expect(self.boiled, [], "The default is deny.")
        self.expect(self.records("tool_call")[0]["decision"], "deny", "The refusal is recorded.")

    def test_a_rule_with_a_scope_needs_an_agent_with_that_scope(self):
        rules = {"boil": {**ALLOW, "scope": "kitchen:use"}}
        self.run_agent(rules, scopes={"kitchen:look"})
        self.expect(self.boiled, [], "Without the scope the tool does not run.")
        self.run_agent(rules, scopes={"kitchen:use"})
        self.expect(self.boiled, [2], "With the scope it does.")

    def test_the_cap_stops_a_run_before_its_tool(self):
        call = {"type": "tool_use", "id": "call_1", "name": "boil", "input": {"cups": 2}}
        dear = Response([call], "tool_use", Usage(input_tokens=1_000_000, output_tokens=50))
        result = self.run_agent({"boil": ALLOW}, self.model(dear, price_as="claude-opus-5-5"))
        self.expect(result.status, "budget", "The call cost more than was reserved for it.")
        self.expect(self.boiled, [], "So its tool does not run.")
