"""The tests of your four TODOs. They use a pretend model that notes what it was sent."""

import math
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Response, ScriptedModel, Usage
from kettle.lab.testing import LessonTest, todo

SYSTEM = "Answer briefly."
QUESTIONS = ["Is green tea hot?", "How hot?", "And black tea?"]


def text_of(message):
    """A message's content may be a text or a list of blocks. Both are right."""
    content = message["content"]
    if isinstance(content, str):
        return content
    return "".join(block.get("text", "") for block in content)


def texts_of(responses):
    return [each.text if isinstance(each, Response) else each for each in responses]


class Requests(LessonTest):
    def setUp(self):
        self.sent, self.prompts = [], []
        self.model = ScriptedModel(self.reply)

    def reply(self, system, messages, tools):
        self.sent.append([(message["role"], text_of(message)) for message in messages])
        self.prompts.append((system, tools))
        return f"Reply {len(self.sent)}."

    def ask(self, question):
        return self.load("basics").ask(self.model, SYSTEM, question)

    def converse(self, questions):
        return self.load("basics").converse(self.model, SYSTEM, list(questions))

    def expect_the_system_prompt(self):
        for system, tools in self.prompts:
            lesson = (
                "Give model.complete the system prompt as its first argument, in every request."
            )
            self.expect(system, SYSTEM, lesson)
            self.expect(tools, [], "The last argument is an empty list, because we offer no tools.")

    @todo(1)
    def test_the_question_is_sent_as_one_user_message(self):
        self.ask(QUESTIONS[0])
        self.expect(len(self.sent), 1, "Call model.complete exactly once.")
        lesson = 'Send one message. Its "role" is "user", and its "content" is the question.'
        self.expect(self.sent[0], [("user", QUESTIONS[0])], lesson)
        self.expect_the_system_prompt()

    @todo(1)
    def test_the_whole_response_is_returned(self):
        response = self.ask(QUESTIONS[1])
        self.expect_that(
            isinstance(response, Response) and response.text == "Reply 1.",
            "the Response that model.complete returned",
            response,
            "Return the whole response. It holds the token counts as well as the text.",
        )

    @todo(2)
    def test_each_request_holds_the_whole_conversation_so_far(self):
        self.converse(QUESTIONS)
        lesson = "Call model.complete once for each question. Is your return inside the loop?"
        self.expect(len(self.sent), len(QUESTIONS), lesson)
        so_far = []
        for number, (question, sent) in enumerate(zip(QUESTIONS, self.sent), 1):
            so_far.append(("user", question))
            self.expect(sent, so_far, what_is_wrong(number, sent, so_far))
            so_far.append(("assistant", f"Reply {number}."))
        self.expect_the_system_prompt()

    @todo(2)
    def test_the_responses_are_returned_in_order(self):
        responses = self.converse(QUESTIONS)
        self.expect_that(
            isinstance(responses, list) and all(isinstance(each, Response) for each in responses),
            "a list of the Responses that model.complete returned",
            responses,
            "Return a list of the whole responses, and not the messages or only the texts.",
        )
        lesson = "Return one response for each question, in the order of the questions."
        self.expect(texts_of(responses), ["Reply 1.", "Reply 2.", "Reply 3."], lesson)

    @todo(2)
    def test_a_new_conversation_starts_empty(self):
        self.converse(QUESTIONS[:1])
        self.converse(QUESTIONS[2:])
        lesson = (
            "Make a new list of messages each time that converse is called. Otherwise one person's "
            "conversation is sent along with the next person's."
        )
        self.expect(self.sent[-1], [("user", QUESTIONS[2])], lesson)


def what_is_wrong(number, sent, expected):
    if number == 1:
        return 'The first request holds one "user" message, whose "content" is the first question.'
    if len(sent) == 1:
        return (
            f"Request {number} lacks the earlier messages, so the model cannot know about them. "
            "Make the list once, before the loop, and keep adding to it."
        )
    if all(role == "user" for role, _ in sent):
        return (
            f"Request {number} lacks the model's own replies. Add each reply to the list, "
            'with the role "assistant".'
        )
    return (
        f"Request {number} must hold {len(expected)} messages: each earlier question and its "
        "reply, in order, and then the new question."
    )


class Price(LessonTest):
    def expect_cost(self, usages, prices, expected, lesson):
        cost = self.load("basics").cost_of([Usage(*usage) for usage in usages], *prices)
        self.expect_that(isinstance(cost, (int, float)), "a number", cost, "Return a number.")
        self.expect_that(math.isclose(cost, expected), f"{expected:.8g}", cost, lesson)

    @todo(3)
    def test_input_and_output_have_a_price_each(self):
        lesson = (
            "A million input tokens at $3 a million cost $3. "
            "Multiply the input tokens by input_price, and divide by a million."
        )
        self.expect_cost([(1_000_000, 0)], (3, 15), 3, lesson)
        lesson = (
            "Two million output tokens at $15 a million cost $30. "
            "The output tokens have their own price, which is output_price."
        )
        self.expect_cost([(0, 2_000_000)], (3, 15), 30, lesson)

    @todo(3)
    def test_a_small_cost_is_not_rounded_away(self):
        lesson = (
            "One request costs a small part of a cent, so do not round the cost, and divide with / "
            "and not with //. This request read 131 tokens at $0.25 a million, and wrote 17 at $4."
        )
        self.expect_cost([(131, 17)], (0.25, 4), 0.00010075, lesson)

    @todo(3)
    def test_every_request_is_paid_for(self):
        lesson = "Add up the cost of every request in the list. These three cost $7, $9 and $11."
        usages = [(1_000_000, 500_000), (2_000_000, 500_000), (3_000_000, 500_000)]
        self.expect_cost(usages, (2, 10), 27, lesson)
        self.expect_cost([], (2, 10), 0, "If there were no requests, the cost is 0.")


def text(words):
    return {"type": "text", "text": words}


def call(name, **arguments):
    return {"type": "tool_use", "id": f"call_{name}", "name": name, "input": arguments}


class ToolCalls(LessonTest):
    def expect_wanted(self, blocks, expected, lesson):
        try:
            wanted = self.load("basics").wanted_tools(Response(blocks))
        except KeyError as error:
            if error.args[0] not in ("name", "input"):
                raise
            self.fail(
                f"Your code looked for {error} in a block that has no such key. Only a block whose "
                '"type" is "tool_use" has one, so test the type first.'
            )
        if isinstance(wanted, list):  # a pair may be a tuple or a list
            wanted = [tuple(pair) if isinstance(pair, list) else pair for pair in wanted]
        self.expect(wanted, expected, lesson)

    @todo(4)
    def test_a_tool_call_becomes_a_name_and_its_arguments(self):
        lesson = 'Return a list of pairs. Each pair has a block\'s "name", and then its "input".'
        self.expect_wanted([call("boil", cups=2)], [("boil", {"cups": 2})], lesson)

    @todo(4)
    def test_a_reply_in_words_asks_for_no_tool(self):
        lesson = "A reply that has only text asks for no tool, so return an empty list."
        self.expect_wanted([text("I could use the tool boil.")], [], lesson)

    @todo(4)
    def test_a_reply_can_hold_other_blocks_and_several_calls(self):
        thinking = {"type": "thinking", "thinking": "Tea needs water.", "signature": "x"}
        blocks = [thinking, text("One moment."), call("boil", cups=2), call("pour")]
        lesson = (
            "A reply can hold text and other blocks, and more than one tool call. "
            'Look at every block, and keep each one whose "type" is "tool_use".'
        )
        self.expect_wanted(blocks, [("boil", {"cups": 2}), ("pour", {})], lesson)
