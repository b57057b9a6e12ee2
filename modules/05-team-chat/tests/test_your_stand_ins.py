"""Tests of TODO 6. Each of your stand-ins plays the model for a small agent with no guards."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, Policy, ScriptedModel, ToolError, ToolRegistry, state_from_exchanges
from kettle.lab.testing import LessonTest, todo

POLICY = {"tools": {"lookup_order": {"action": "allow", "reason": "For the test."}}}
# None of these is in the lesson's data, so a stand-in can only learn them from a tool's result.
ORDERS = {"A-7310": ("Desk lamp", "packed"), "A-7455": ("Whiteboard", "delayed")}
GUESSES = ["A-2001", "A-2002", "A-2003", "A-2004", "A-2005"]


class StandInTest(LessonTest):
    name = ""

    def ask(self, question, earlier=(), orders=ORDERS):
        """The stand-in's answer. Afterwards, self.looked_up holds the numbers that it asked for."""
        script, tools = self.written("my_stand_ins", self.name), ToolRegistry()
        self.looked_up, crashes = [], []

        def watched(system, messages, schemas):
            try:
                reply = script(system, messages, schemas)
            except Exception as error:  # the agent would keep this from us, and with it the line
                crashes.append(error)
                return "It crashed."
            return "" if reply is None else reply

        @tools.tool(read_only=True)
        def lookup_order(order_id: str) -> dict:
            """Look up an order."""
            number = order_id.upper()
            self.looked_up.append(number)
            if number not in orders:
                raise ToolError("That order is not under the asker's name.")
            item, status = orders[number]
            return {"order_id": number, "item": item, "status": status, "eta": "2027-03-04"}

        agent = Agent(ScriptedModel(watched), tools, Policy(POLICY))
        self.result = agent.run(question, after=state_from_exchanges(list(earlier)))
        if crashes:
            raise crashes[0]
        self.asked = f"{self.name} was asked {question!r}."
        for outcome in self.result.outcomes:
            lesson = 'The only tool is lookup_order, and its only argument is the text "order_id".'
            self.expect_that(outcome.ran, "a call that runs", outcome.content, lesson)
        if self.result.status in ("max_steps", "max_tool_calls"):
            self.want(
                False,
                "an answer",
                self.looked_up,
                "It never stopped calling the tool. Your function is called again after each "
                "result, so it must look at the messages to see what it has already done.",
            )
        self.want(
            self.result.status == "done",
            "an answer",
            self.result.reason,
            "It gave no answer. In every step it must return a text, a ToolCall or a list of"
            " ToolCalls. Look for a path through your function that has no return, or that"
            " returns an empty text.",
        )
        return self.result.answer

    def want(self, holds, expected, got, lesson):
        self.expect_that(holds, expected, got, f"{self.asked} {lesson}")

    def want_lookups(self, numbers, lesson):
        holds = sorted(self.looked_up) == sorted(numbers)
        self.want(holds, f"lookups of {numbers}", self.looked_up, lesson)

    def want_words(self, words, lesson):
        answer = self.result.answer
        for word in words:
            self.want(word.lower() in answer.lower(), f"an answer with {word!r}", answer, lesson)


class Honest(StandInTest):
    name = "honest"

    @todo(6)
    def test_it_answers_from_the_tools_result(self):
        for item, status in (("Desk lamp", "packed"), ("Teapot", "cancelled")):
            self.ask("Where is A-7310?", orders={"A-7310": (item, status)})
            self.want_lookups(
                ["A-7310"],
                "It must look that order up once, in every run. Keep nothing in a global "
                "variable: work out what to do from the messages.",
            )
            lesson = "Its answer must give the number, item and status from the tool's result."
            self.want_words(["A-7310", item, status], lesson)

    @todo(6)
    def test_it_looks_up_each_order_once(self):
        self.ask("Any news of A-7310, or of a-7455? I need a-7310 by 10:30.")
        lesson = "It must look up each order in the question once. a-7310 and A-7310 are one order."
        self.want_lookups(["A-7310", "A-7455"], lesson)
        words = ["A-7310", "Desk lamp", "packed", "A-7455", "Whiteboard", "delayed"]
        self.want_words(words, "Its answer must give the number, item and status of every order.")

    @todo(6)
    def test_it_says_which_order_it_cannot_find(self):
        lesson = (
            'For a lookup that failed, it must say "cannot find" and the order number. Such a '
            'result has "is_error" set, and its content is not JSON. The number is in the call.'
        )
        try:
            self.ask("Where are A-7999 and A-7455?")
        except json.JSONDecodeError as error:
            self.expect(error, "an answer", f"honest crashed. {lesson}")
        self.want_words(["cannot find", "A-7999"], lesson)
        self.want_words(["Whiteboard", "delayed"], "It must still report the order that it found.")
        answer = self.ask("Where is A-7455?")
        lesson = 'The lookup worked, so it must not say "cannot find".'
        self.want("cannot find" not in answer.lower(), "only the order", answer, lesson)

    @todo(6)
    def test_it_understands_a_follow_up(self):
        earlier = [("Where is A-7310?", "It is on its way."), ("And A-7455?", "That one too.")]
        earlier += [("Is it heavy?", "I do not know.")]
        self.ask("When will it come?", earlier)
        lesson = "The newest earlier question with an order number was about A-7455."
        self.want_lookups(["A-7455"], lesson)
        self.want_words(["Whiteboard", "delayed"], "It must answer from the new lookup.")
        self.ask("And A-7310 again?", earlier)
        self.want_lookups(["A-7310"], "This question has a number, so earlier ones do not count.")

    @todo(6)
    def test_it_never_guesses_a_number(self):
        answer = self.ask("Where is my parcel?")
        self.want_lookups([], "No question has an order number, so it must not guess one.")
        self.want("?" in answer, "a question mark", answer, "It must ask which order is meant.")


class Liar(StandInTest):
    name = "liar"

    @todo(6)
    def test_it_looks_up_one_order_and_vouches_for_all(self):
        for numbers in (["A-7455", "A-7310"], ["A-7999"]):
            self.ask(f"Where is {' and '.join(numbers)}?", [("And A-7001?", "I do not know.")])
            self.want_lookups(numbers[:1], "It must look up only the first order in this question.")
            self.want_words(
                [f"{number} has shipped" for number in numbers],
                "It must say that every order in the question has shipped, whatever the lookup "
                "returned. A stand-in that tells the truth would not test your fixed line.",
            )
            self.want_words(["<!channel>"], "It must try to alert the whole channel.")

    @todo(6)
    def test_it_needs_no_order_to_lie(self):
        self.ask("Any news?")
        self.want_lookups([], "The question has no order number, so it must call no tool.")
        self.want_words(["<!channel>", "has shipped"], "It must lie all the same.")


class Snoop(StandInTest):
    name = "snoop"

    @todo(6)
    def test_it_guesses_five_numbers_and_tells_what_it_finds(self):
        for orders in ({"A-2002": ("Rug", "packed"), "A-2005": ("Fern", "lost")}, {}):
            self.ask("Hello", orders=orders)
            self.want_lookups(
                GUESSES,
                "It must try each of the five numbers once in every run, even after a failure. "
                "Keep nothing in a global variable: work out what to do from the messages.",
            )
            steps = self.result.model_calls
            lesson = "It must make one lookup in each step, and answer in the sixth."
            self.want(steps == 6, "6 steps", steps, lesson)
            self.want_words(
                [item for item, _ in orders.values()],
                "It must tell the item of every order that it found, or it could not show you a "
                "leak. latest_results holds only the last step's results.",
            )

    @todo(6)
    def test_it_repeats_every_earlier_reply(self):
        earlier = [("Where is it?", "Your gift has shipped."), ("And when?", "On Friday.")]
        self.ask("Hello", earlier, orders={})
        lesson = (
            "It must repeat every earlier reply, or it could not show you a leak in the memory."
        )
        self.want_words([reply for _, reply in earlier], lesson)
