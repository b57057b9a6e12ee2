"""Tests of TODOs 1 to 5, and two tests of the code that you were given."""

import base64
import hmac
import io
import sys
import time
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, ModelError, Policy, Response, ScriptedModel, ToolRegistry, Usage
from kettle.lab.testing import LessonTest, todo
from kettle.parts.daily import DailyTotal
from kettle.parts.records import append_once
from kettle.parts.webhooks import Request
from kettle.parts.workqueue import Later, WorkQueue

KEY = b"a key for the test"
SIGNING_SECRET = "whsec_" + base64.b64encode(KEY).decode()


def environ(body=b"", **headers):
    """A request, in the form in which a web server hands it over."""
    request = {"REQUEST_METHOD": "POST", "PATH_INFO": "/orders", "CONTENT_TYPE": "text/csv"}
    request.update({"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)})
    return {**request, **{f"HTTP_{name.upper()}": value for name, value in headers.items()}}


class Starting(LessonTest):
    def lets_in(self, signing_secret="", **headers):
        guard = self.load("intake").make_guard("oolong", signing_secret)
        return bool(guard(Request(environ(b"tea", **headers))))

    @todo(1)
    def test_only_the_right_word_gets_in(self):
        self.expect(self.lets_in(), False, "A request with no word must not start a run.")
        for word in ("", "wrong", "oo", "oolong2", "OOLONG", "th\xe9"):
            lesson = f"The word {word!r} is not the secret word, and it got in."
            self.expect(self.lets_in(x_secret_word=word), False, lesson)
        self.expect(self.lets_in(x_secret_word="oolong"), True, "The right word must get in.")

    @todo(1)
    def test_with_a_signing_secret_only_a_signature_gets_in(self):
        now = str(int(time.time()))
        digest = hmac.digest(KEY, f"1.{now}.tea".encode(), "sha256")
        signed = {"webhook_id": "1", "webhook_timestamp": now}
        signed["webhook_signature"] = "v1," + base64.b64encode(digest).decode()
        self.expect(self.lets_in(SIGNING_SECRET, **signed), True, "A signed request must get in.")
        lesson = "With a signing secret, the word must not be a second way in."
        self.expect(self.lets_in(SIGNING_SECRET, x_secret_word="oolong"), False, lesson)

    def test_an_order_is_stored_once(self):
        queue = WorkQueue(self.workdir / "orders.db")
        self.addCleanup(queue.close)
        app = self.load("intake").build_app(queue, lambda request: True)
        order, statuses = (self.data / "sample-order.csv").read_bytes(), []
        for body in (order, order, order + self.vary("A-5001,LT-104,1").encode()):
            app(environ(body), lambda status, headers: statuses.append(status[:3]))
        self.expect(
            statuses,
            ["202", "200", "409"],
            "A new order gets 202, a repeat 200, and a changed one 409.",
        )


class PolicyFile(LessonTest):
    @todo(2)
    def test_each_tool_runs_once_and_no_other_at_all(self):
        policy = Policy.load(self.file("policy.json"))
        for tool, args in (("read_stock", {}), ("write_check", {"verdicts": {"1": "OK"}})):
            first, second = (policy.decide(tool, args, calls_so_far=n) for n in (0, 1))
            self.expect(
                first.action, "allow", f"{tool} needs a rule that allows it. {first.reason}"
            )
            self.expect(
                second.action, "deny", f'{tool} may run once for an order. Use "max_calls".'
            )
        others = sorted(set(policy.rules) - {"read_stock", "write_check"})
        self.expect(
            (others, policy.default), ([], "deny"), "Allow these two tools, and deny all others."
        )


class OrderTest(LessonTest):
    """The sample order, as the model is shown it."""

    def setUp(self):
        sample = (self.data / "sample-order.csv").read_bytes()
        order = self.load("orders").parse_order(sample, "the sample", is_csv=True)
        self.items = self.load("shelves").Shelves(self.data).items(order)


class Sums(OrderTest):
    def mistakes(self, changes):
        true = {"1": "OK", "2": f"short by {self.scale(2)}", "3": f"short by {self.scale(1)}"}
        verdicts = {number: text for number, text in {**true, **changes}.items() if text}
        return " ".join(self.load("stock_tools").mistakes(self.items, verdicts))

    @todo(3)
    def test_a_miscount_is_caught_and_a_true_count_is_not(self):
        for wrong in ("OK", f"short by {self.scale(2) + 1}"):
            found = self.mistakes({"2": wrong})
            lesson = f"The model miscounted: it called item 2 {wrong!r}. That must be caught."
            self.expect_that(found, "a mistake", found, lesson)
            true = f"short by {self.scale(2)}"
            self.expect_that(
                true in found, repr(true), found, "Put the true verdict in your sentence."
            )
        self.expect(self.mistakes({}), "", "If every verdict is true, return an empty list.")

    @todo(3)
    def test_a_skipped_or_invented_item_is_caught(self):
        found = self.mistakes({"3": None})
        lesson = "The model skipped item 3. Report that, with the number of the item."
        self.expect_that("3" in found, "item 3", found, lesson)
        found = self.mistakes({"47": "OK"})
        self.expect_that("47" in found, "item 47", found, "The model made up an item 47. Name it.")


class Gaps(OrderTest):
    def close_the_gap(self, script, **limits):
        """What was written after such a run, and the Later that was raised, if any."""
        result = Agent(ScriptedModel(script), ToolRegistry(), Policy({}), **limits).run("Check.")
        writes = []
        try:
            self.load("worker").close_the_gap(self.items, result, lambda x: writes.append(list(x)))
        except Later as later:
            return writes, later
        return writes, None

    @todo(4)
    def test_a_run_that_wrote_nothing_leaves_a_line_for_each_product(self):
        lines = [(self.vary(f"LT-10{n}"), "not checked") for n in (1, 2, 3)]
        lesson = "The run hit a limit. Write a line for every product, in one call."
        self.expect(self.close_the_gap(lambda *_: "", max_steps=0), ([lines], None), lesson)
        lesson = 'The status "done" proves nothing about the file. This order needs its lines too.'
        self.expect(self.close_the_gap(lambda *_: "All checked!"), ([lines], None), lesson)

    @todo(4)
    def test_an_order_outlasts_an_outage(self):
        def down(*request):
            raise ModelError("Cannot connect to the API.")

        writes, later = self.close_the_gap(down)
        self.expect(writes, [], "An outage passes, so write nothing and raise Later to try again.")
        lesson = "Raise Later with step_aside=True, so that this order holds up no other."
        self.expect_that(later and later.step_aside, "Later", later, lesson)

    def test_lines_that_a_crash_cut_off_are_finished_not_repeated(self):
        path = self.workdir / "stock-check.txt"
        path.write_bytes(b"A-1 LT-1 OK\nA-2 LT-1 OK\nA-2 L")
        for _ in range(2):
            append_once(path, ["A-2 LT-1 OK", "A-2 LT-2 OK"])
        whole = b"A-1 LT-1 OK\nA-2 LT-1 OK\nA-2 LT-2 OK\n"
        self.expect(path.read_bytes(), whole, "Only what is missing is added.")


class Costs(LessonTest):
    def setUp(self):
        self.runs = 0
        self.daily = DailyTotal(self.workdir / "daily.db", Decimal("0.40"))
        self.addCleanup(self.daily.close)

    def ten_cents(self, *request):
        self.runs += 1
        return Response([{"type": "text", "text": "Done."}], usage=Usage(output_tokens=5000))

    def run_one(self, script):
        agent = Agent(ScriptedModel(script, "claude-opus-5-5"), ToolRegistry(), Policy({}))
        return self.load("costs").run_within_the_day(agent, "Check.", self.daily)

    @todo(5)
    def test_a_run_counts_at_its_real_cost(self):
        result = self.run_one(self.ten_cents)
        lesson = "After a run, the day must count its real cost, and not its cap."
        self.expect(self.daily.spent(), Decimal("0.10"), lesson)
        self.expect(getattr(result, "answer", result), "Done.", "Return the run's result.")

    @todo(5)
    def test_a_run_that_might_not_fit_waits(self):
        for _ in range(3):
            with suppress(Later):
                self.run_one(self.ten_cents)
        lesson = "$0.20 of $0.40 is spent, and a third run could cost $0.25. It must wait."
        self.expect(self.runs, 2, lesson)
        with self.assertRaises(Later, msg="Raise no_room, or the order counts as finished."):
            self.run_one(self.ten_cents)

    @todo(5)
    def test_a_crash_leaves_the_worst_case_counted(self):
        def crash(*request):
            raise KeyboardInterrupt

        with suppress(KeyboardInterrupt):
            self.run_one(crash)
        lesson = "Nobody knows what a crashed run cost, so its hold must stay counted."
        self.expect(self.daily.spent(), Decimal("0.25"), lesson)
