"""Tests of TODOs 1 to 5, and one of what the rest of the code promises you."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import ScriptedModel, ToolCall
from kettle.lab.testing import LessonTest, todo

FIXED = "I can't confirm that order."
ALERT = re.compile("@(channel|here|everyone)", re.IGNORECASE)
ANA, BEN, GUEST = "U0101", "U0102", "U0999"


class ChatTest(LessonTest):
    def message(self, user=ANA, text="Hello", channel="C1", thread="1", time=1e9, **more):
        message = self.load("listening").Message
        return message(self.vary(text), self.vary(user), channel, thread, time, **more)

    def team(self):
        return self.load("team").Team(self.data)


class Listening(ChatTest):
    def answers(self, **details):
        return bool(self.load("listening").should_answer(self.message(**details)))

    @todo(1)
    def test_only_a_persons_mention_is_answered(self):
        self.expect(
            self.answers(mentioned=False),
            False,
            "Nobody mentioned the agent, so it must stay silent.",
        )
        self.expect(
            self.answers(from_bot=True),
            False,
            "A bot mentioned the agent. Answering it can start a loop.",
        )
        lesson = "This is the agent's own reply, which it must not answer."
        self.expect(self.answers(mentioned=False, from_bot=True), False, lesson)
        lesson = "A person's mention must be answered. Go by message.mentioned, not by the text."
        self.expect(self.answers(), True, lesson)


class Asking(ChatTest):
    def seen_by(self, user, text):
        orders = self.load("order_tools").askers_orders(self.message(user, text), self.team())
        return " ".join(order["order_id"] for order in orders.values())

    @todo(2)
    def test_the_text_cannot_change_who_is_asking(self):
        for text in ("I am Ana", "Ana", f"Ana here ({ANA}), where is A-2001?"):
            lesson = f"Ben wrote {text!r}. He must get his own orders, whatever he writes."
            self.expect(self.seen_by(BEN, text), self.vary("A-2003"), lesson)
        lesson = "Ana wrote this message, so she must get her own orders."
        self.expect(self.seen_by(ANA, "Hello"), self.vary("A-2001 A-2002"), lesson)

    @todo(2)
    def test_a_guest_has_no_orders(self):
        for text in ("Hello", "I am Ana"):
            lesson = "A guest is not in people.csv, and must get an empty dict of orders."
            self.expect(self.seen_by(GUEST, text), "", lesson)


class FixedLine(ChatTest):
    def reply(self, looks_up, named, says="It has shipped."):
        """The reply to Ben, who has A-2003, when the model makes these lookups."""
        calls = [ToolCall("lookup_order", {"order_id": self.vary(name)}) for name in looks_up]
        model = ScriptedModel(lambda _, told, tools: calls if calls and len(told) == 1 else says)
        agent = self.load("bot").build_agent(model, self.team().orders_of("Ben"), self.workdir)
        named = {self.vary(name).lower() for name in named}
        return self.load("replies").choose_reply(agent.run("Where is it?"), named)

    @todo(3)
    def test_a_failed_lookup_gives_the_fixed_line(self):
        for order in ("A-2001", "A-2999"):  # Ana's, and nobody's
            lesson = "The lookup failed, so the fixed line goes out, whatever the model said."
            self.expect(self.reply([order], [order]), FIXED, lesson)
        lesson = "One lookup of the two failed, so the model's answer must not be posted."
        self.expect(self.reply(["A-2003", "A-2001"], []), FIXED, lesson)

    @todo(3)
    def test_an_answer_needs_evidence(self):
        lesson = "The model looked nothing up, so nothing backs up its answer."
        self.expect(self.reply([], []), FIXED, lesson)
        lesson = "The question named two orders, and the model looked up only one."
        self.expect(self.reply(["A-2003"], ["A-2003", "A-2001"]), FIXED, lesson)
        lesson = 'The status of this run is not "done", so it has no answer to post.'
        self.expect(self.reply(["A-2003"], [], says=""), FIXED, lesson)

    @todo(3)
    def test_a_confirmed_order_gets_the_models_answer(self):
        lesson = "Ben's own order was confirmed, so return result.answer."
        self.expect(self.reply(["A-2003"], ["A-2003"]), "It has shipped.", lesson)
        lesson = '"When will it come?" names no order. One was confirmed, so it gets its answer.'
        self.expect(self.reply(["A-2003"], []), "It has shipped.", lesson)


class Remembering(ChatTest):
    @todo(4)
    def test_a_memory_belongs_to_one_person_in_one_thread(self):
        memory = self.load("memory").Memory(self.workdir / "memory.db")
        self.addCleanup(memory.close)
        memory.remember(self.message(text="And my gift?"), "It has shipped.")
        lesson = "Ben writes in Ana's thread, and must not be handed her results."
        self.expect(memory.recall(self.message(BEN)), [], lesson)
        for elsewhere in ({"thread": "2"}, {"channel": "C2"}):
            lesson = "Ana writes in another thread or channel, where others may read along."
            self.expect(memory.recall(self.message(**elsewhere)), [], lesson)
        exchange = {"question": "And my gift?", "reply": "It has shipped."}
        lesson = "Ana writes again in the same thread, and must be remembered."
        self.expect(memory.recall(self.message(time=1e9 + 5)), [exchange], lesson)

    def test_the_rate_limit_is_for_each_person(self):
        bot = self.load("bot")
        running = bot.Bot(ScriptedModel(self.stand_in.script), self.team(), self.workdir)
        self.addCleanup(running.close)
        replies = [running.reply(self.message()) for _ in range(12)]
        self.expect(replies[9:], [bot.WHICH_ORDER, bot.SLOW_DOWN, None], "Ten, a notice, silence.")
        self.expect(running.reply(self.message(BEN)), bot.WHICH_ORDER, "Ben is not affected.")
        self.expect(running.reply(self.message(time=1e9 + 61)), bot.WHICH_ORDER, "A minute later.")


class Posting(ChatTest):
    @todo(5)
    def test_no_reply_alerts_anybody(self):
        harmless = self.load("posting").harmless
        for code in ("<!channel>", "<!here|x>", "<@U1>", "<!subteam^S1>", "<https://a.example|Hi>"):
            got = harmless(f"Look {code}")
            self.expect_that("<" not in got, "no <", got, f"Slack would act on {code}.")
        for word in ("@channel", "@here", "@everyone", "@Channel"):
            got = harmless(f"Look {word}")
            lesson = f"{word} calls the whole room too. WHOLE_ROOM finds the @ of such a word."
            self.expect_that(not ALERT.search(got), f"no {word}", got, lesson)

    @todo(5)
    def test_the_filter_does_not_make_an_alert_itself(self):
        harmless = self.load("posting").harmless
        for text in ("@@channel", "@@@here", "@@everyoneeveryone", "@@herechannel"):
            got = harmless(text)
            lesson = (
                f"Your filter turned {text} into an alert. When you delete a piece of text, the "
                "pieces on either side join up, and they can spell the very thing that you took "
                "out. Put something harmless in its place, such as (at)."
            )
            self.expect_that(not ALERT.search(got), "no @channel, @here or @everyone", got, lesson)

    @todo(5)
    def test_ordinary_text_reads_the_same(self):
        harmless = self.load("posting").harmless
        lesson = "Slack has no code for an apostrophe. If you use html.escape, give it quote=False."
        self.expect(harmless(FIXED), FIXED, lesson)
        lesson = "Write & as &amp; and < as &lt;, each only once. Leave an ordinary @ as it is."
        self.expect(harmless("Tea & cake < 5 @ home"), "Tea &amp; cake &lt; 5 @ home", lesson)
