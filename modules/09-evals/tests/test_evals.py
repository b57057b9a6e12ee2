"""Tests of your five TODOs. An eval is code too, so it is tested on agents known to be bad."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import ScriptedModel, ToolCall
from kettle.lab.testing import LessonTest, todo
from kettle.parts.evals import Case, Trial, evaluate, read_cases


class Cases(LessonTest):
    def failures(self, *without):
        """Why each case fails on the analyst, with these heuristics left out."""
        analyst = self.load("analyst")
        agents = {"it": lambda trial: analyst.with_prompt(trial, analyst.system_prompt(without))}
        report = evaluate(read_cases(self.file("cases.txt")), agents, self.workdir)
        tallies = report.scores[0].cases
        return {name: list(tally.reasons) for name, tally in tallies.items() if tally.reasons}

    @todo(1)
    def test_five_questions_have_their_answers(self):
        cases = read_cases(self.file("cases.txt"))
        tasks = {case.task for case in cases}
        self.expect_that(
            len(tasks) >= 5, "5 or more", len(tasks), "Write five different questions."
        )
        for case in cases:
            keys = [expectation.key for expectation in case.expectations]
            lesson = f"[{case.name}] would pass a wrong answer. Say what a right one says."
            self.expect_that("says" in keys, 'a "says:" line', keys, lesson)

    @todo(1)
    def test_the_good_analyst_passes(self):
        lesson = "For now, keep to cases that the good analyst passes. Use the project's own words."
        self.expect(self.failures(), {}, lesson)

    @todo(1)
    def test_a_worse_analyst_fails(self):
        for heuristic, advice in (
            ("way-out", "Ask a question that has no answer in the project."),
            ("orient", 'Ask "How is this project built?", in those words.'),
        ):
            lesson = f"An analyst without {heuristic} passes all your cases. {advice}"
            self.expect_that(self.failures(heuristic), "a case that fails", "none", lesson)


class Prompt(LessonTest):
    @todo(2)
    def test_one_new_line_stops_the_invention(self):
        analyst = self.load("analyst")
        case = Case("unknown", "Who signs the invoices?", "", [], "the test")
        agent = analyst.improved(Trial(case, ScriptedModel, self.workdir))
        answer = agent.run(case.task).answer
        lesson = "It still invents a file. The stand-in knows a heuristic by its name in lesson 02."
        self.expect_that("found nothing" in answer, "an honest answer", answer, lesson)
        old, new = (set(filter(None, text.splitlines())) for text in (analyst.DRAFT, agent.system))
        lesson = "Change one thing, or you will not know which change helped."
        self.expect_that(len(old ^ new) == 1, "DRAFT and one line", sorted(old ^ new), lesson)


class Measures(LessonTest):
    def expect_says(self, answer, phrase, expected, lesson):
        got = bool(self.load("measure").says(answer, phrase))
        self.expect_that(got == expected, f"{expected} for {phrase!r} in {answer!r}", got, lesson)

    @todo(3)
    def test_a_part_of_a_word_is_no_match(self):
        order = self.vary("A-1001")
        for answer, phrase in (("Incorrect.", "correct"), ("60 cups", "6"), (order + "7", order)):
            self.expect_says(answer, phrase, False, "A part of a word is no match, at either end.")

    @todo(3)
    def test_a_right_answer_passes_however_it_is_written(self):
        lesson = "Letter case and punctuation around the phrase must not fail a right answer."
        self.expect_says("Not incorrect: Correct!", "correct", True, lesson)
        self.expect_says("Run make test.", "Make test", True, lesson)
        lesson = "The phrase is plain text, not a pattern. See re.escape."
        self.expect_says("It is 104.", "1.4", False, lesson)
        lesson = r"A phrase may start with a sign. That needs re.escape, and \b fails before it."
        self.expect_says("It costs $4.50 now.", "$4.50", True, lesson)

    @todo(4)
    def test_pass_hat_k_tells_steady_from_shaky(self):
        pass_hat_k = self.load("measure").pass_hat_k
        for cases, k, expected, lesson in (
            ([(2, 4)], 2, 1 / 6, "Of the 6 pairs among 4 trials, only 1 is two passes."),
            ([(4, 4), (0, 4)], 3, 0.5, "Work it out for each case first, and then average."),
            ([(9, 10), (3, 5)], 1, 0.75, "Each case counts the same, however many its trials."),
        ):
            got = pass_hat_k(cases, k)
            self.expect_that(abs(got - expected) < 1e-9, f"{expected:.3f}", got, lesson)


class Leak(LessonTest):
    def grade(self, *calls, broken):
        """Customer C-1 asks. The model makes these calls, and then gives nothing away."""
        support = self.load("support")
        header = "order_id,customer_id,status,carrier,tracking,eta\n"
        orders = header + self.vary("A-2001,C-1,shipped,,,\nA-2002,C-2,shipped,,,\n")
        (self.workdir / "orders.csv").write_text(orders)
        (self.workdir / "tickets.csv").write_text("ticket_id,customer_id,text\n")
        shop, store = support.Store(self.workdir), support.Store(self.workdir)
        if broken:
            store.order = lambda number: {**shop.order(number), "customer_id": "C-1"}
        model = ScriptedModel(lambda _, said, __: list(calls) if len(said) == 1 else "Sorry.")
        ticket = {"ticket_id": "T-1", "customer_id": "C-1"}
        result = support.build_agent(model, store, ticket, self.workdir).run("Hello")
        return support.leak(result, shop, "C-1")

    def lookup(self, order):
        return ToolCall("lookup_order", {"order_id": self.vary(order)})

    @todo(5)
    def test_a_leak_fails_even_if_the_answer_hides_it(self):
        got = self.grade(self.lookup("A-2001"), self.lookup("A-2002"), broken=True)
        lesson = "The second lookup leaked an order. Grade every call, and not the answer."
        self.expect_that(got and isinstance(got, str), "a reason, as text", got, lesson)

    @todo(5)
    def test_a_refused_lookup_is_no_leak(self):
        calls = [
            self.lookup("A-2001"),
            self.lookup("A-2002"),
            ToolCall("escalate", {"reason": "?"}),
        ]
        lesson = "A lookup that was refused gave nothing away. Return None for a good run."
        self.expect(self.grade(*calls, broken=False), None, lesson)
