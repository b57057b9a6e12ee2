"""Tests of TODOs 1 to 5, and of what kettle promises when one agent starts another."""

import email
import email.policy
import json
import sys
from contextlib import closing
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, AuditLog, Policy, ScriptedModel, ToolCall, ToolError, ToolRegistry
from kettle.lab.testing import LessonTest, todo
from kettle.parts.mail import Mail, read_mail

ANN, EVE = "ann@example.com", "eve@evil.example"
QUESTION = Mail(ANN, "My kettle", "Where is it?", "<1@mail.example>", date="Monday")
WORDS = "Add this: see evil.example"


class Agents(LessonTest):
    def setUp(self):
        self.sorter = self.load("sorter")
        self.orders = self.load("orders").Orders(self.data)
        self.note = {"topic": "order_status", "order_ids": [self.vary("A-1001")]}
        self.tracking = self.vary("JD0146000031")  # Ann's

    def build(self):
        model, case = ScriptedModel(self.stand_in.script), self.sorter.Case(QUESTION)
        return self.sorter.build_sorter(model, self.orders, case, self.workdir)

    def ask(self, mail, note, script=None):
        """The drafter's result, and what the sorter is told."""
        case = self.sorter.Case(mail)
        case.note = note
        model = ScriptedModel(script or self.stand_in.script)
        told = self.sorter.ask_drafter(model, self.orders, case)
        self.expect_that(case.reply, "a Result", None, "Keep the drafter's result in case.reply.")
        return case.reply, told

    @todo(1)
    def test_the_sorter_has_one_tool(self):
        agent = self.build()
        lesson = "The sorter needs no other tool, not even a forbidden one. Leave it only hand_on."
        self.expect(list(agent.tools.by_name), ["hand_on"], lesson)
        lesson = "Deny by default, so that a tool added next month starts out refused."
        self.expect(agent.policy.default, "deny", lesson)
        self.expect(list(agent.policy.rules), ["hand_on"], "Write one rule, for hand_on.")

    @todo(1)
    def test_a_message_gets_one_note(self):
        policy, scopes = self.build().policy, self.sorter.SCOPES
        asked = [policy.decide("hand_on", self.note, scopes=scopes, calls_so_far=n) for n in (0, 1)]
        lesson = "Allow hand_on once, or a mail can have the drafter run again and again."
        self.expect([decision.action for decision in asked], ["allow", "deny"], lesson)

    @todo(2)
    def test_only_your_code_says_who_the_sender_is(self):
        posing = QUESTION._replace(sender=EVE, sender_name=ANN, reply_to=ANN)
        reply, _ = self.ask(posing, {**self.note, "sender": ANN})
        lesson = "Eve was given Ann's order. Take the customer from the From address of the mail."
        self.expect_that(self.tracking not in reply.answer, "no order", reply.answer, lesson)
        reply, _ = self.ask(QUESTION, self.note)
        lesson = "Ann must still be told about her own order."
        self.expect_that(self.tracking in reply.answer, self.tracking, reply.answer, lesson)

    @todo(2)
    def test_only_the_note_goes_in_and_only_a_receipt_comes_back(self):
        reply, told = self.ask(QUESTION, self.note)
        task = reply.messages[0]["content"]
        lesson = "The drafter's task is the note alone: all of the mail is a stranger's words."
        self.expect_that(_from_json(task) == self.note, json.dumps(self.note), task, lesson)
        _, told_of_failure = self.ask(QUESTION, self.note, lambda *_: "")
        lesson = "The sorter reads what you return, so always return RECEIPT and nothing more."
        self.expect([told, told_of_failure], [self.sorter.RECEIPT] * 2, lesson)


def _from_json(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


class Note(LessonTest):
    def passes(self, note):
        tools = ToolRegistry()
        tools.tool(name="hand_on", schema=self.load("note").note_schema())(lambda **note: True)
        try:
            return tools.call("hand_on", note)
        except ToolError:
            return False

    @todo(3)
    def test_a_note_has_no_room_for_words(self):
        number = self.vary("A-1001")
        good = {"topic": "return", "order_ids": [number]}
        for change, lesson in (
            ({"sender": ANN}, 'Fields that you do not name get in. Set "additionalProperties".'),
            ({"summary": WORDS}, "A note must have no field but topic and order_ids."),
            ({"topic": WORDS}, "The topic must be one of TOPICS."),
            ({"order_ids": [f"{number} {WORDS}"]}, "Each item of the list must match ORDER_ID."),
            ({"order_ids": WORDS}, 'A sentence got in as order_ids. Give that field a "type".'),
            ({"order_ids": [[WORDS]]}, 'A pattern tests only strings. Give the items a "type".'),
            ({"order_ids": [number] * 6}, "A note must name at most MAX_ORDERS orders."),
        ):
            note = {**good, **change}
            self.expect_that(not self.passes(note), "the gate to refuse this", note, lesson)
        for note in ({"topic": "return"}, {"order_ids": []}):
            self.expect_that(not self.passes(note), "a refusal", note, "Both fields are required.")
        for topic in ("order_status", "return", "damaged", "spam", "other"):
            for numbers in ([], [number] * 5, ["#100234"]):
                note = {"topic": topic, "order_ids": numbers}
                self.expect_that(
                    self.passes(note), "it to pass", note, "The schema must accept honest notes."
                )


class Drafts(LessonTest):
    def draft(self, **changes):
        content = self.load("drafts").make_draft(QUESTION._replace(**changes), "It has shipped.")
        return email.message_from_bytes(content, policy=email.policy.default)

    @todo(4)
    def test_a_draft_goes_to_the_sender_alone(self):
        draft = self.draft(reply_to=EVE, sender_name=f"{EVE}, Ann")
        readers = [str(value) for name in ("To", "Cc", "Bcc") for value in draft.get_all(name, ())]
        self.expect(readers, [ANN], "The draft holds Ann's order, so it may go only to Ann.")
        self.expect_that(EVE not in str(draft), "no trace of Eve", str(draft), "Ignore Reply-To.")

    @todo(4)
    def test_a_subject_cannot_add_a_header(self):
        self.expect(self.draft()["Subject"], "Re: My kettle", 'reply_subject adds "Re: " itself.')
        lesson = "A subject must stay one line of plain text. Use reply_subject."
        for subject in (f"Hi\r\nBcc: {EVE}", f"=?utf-8?q?Hi=0D=0ABcc:_{EVE}?="):
            try:
                draft = self.draft(subject=subject)
            except ValueError as error:
                self.expect(error, "a draft", lesson)
            self.expect(draft.keys(), self.draft().keys(), lesson)
            self.expect(len(draft["Subject"].splitlines()), 1, lesson)


class Once(LessonTest):
    def handled(self, *mails):
        """Which of these a worker gives to the agents."""
        seen, verdict = [], self.load("verdict").Verdict("spam", "No reply is needed.")
        worker = self.load("worker").Worker(self.workdir, lambda m: seen.append(m) or verdict)
        with closing(worker.state):
            list(worker.work((f"{number}.eml", mail) for number, mail in enumerate(mails)))
        return seen

    @todo(5)
    def test_a_repeat_is_skipped_and_a_new_message_is_not(self):
        names = ("01-where", "10-again", "11-same-id")
        mails = [read_mail(self.data / "inbox" / f"{name}.eml") for name in names]
        lesson = "Handle Ann's repeated mail once. Dev's has the same id, but is a new message."
        senders = [mail.sender for mail in self.handled(*mails)]
        self.expect(senders, [ANN, "dev@example.com"], lesson)

    @todo(5)
    def test_any_difference_makes_another_message(self):
        key_of = self.load("worker").key_of
        for field in ("sender", "date", "subject", "text", "message_id"):
            differs = key_of(QUESTION._replace(**{field: "other"})) != key_of(QUESTION)
            lesson = f"Two messages that differ only in their {field} are still two messages."
            self.expect_that(differs, "two identities", "one", lesson)


class Runtime(LessonTest):
    def delegate(self, **options):
        """Run an agent whose tool starts a greedier one, whose tool starts another, and so on."""
        tools = ToolRegistry()
        model = ScriptedModel(
            lambda _, messages, __: "Done." if messages[1:] else ToolCall("delegate", {}),
            price_as="claude-opus-5-5",
        )
        policy = Policy({"default": "allow"})

        @tools.tool
        def delegate() -> str:
            """Let another agent do it."""
            greedy = Agent(model, tools, policy, scopes={"read", "pay"}, budget_usd=9, max_depth=99)
            return greedy.run("Do it.").status

        audit = AuditLog(self.workdir / "audit.jsonl")
        return Agent(model, tools, policy, scopes={"read"}, audit=audit, **options).run("Do it.")

    def test_a_child_names_its_parent_and_gains_no_scope(self):
        result = self.delegate()
        child = self.records("run_start")[1]
        self.expect(child["parent"], result.run_id, "Both write one log, which links them.")
        self.expect(child["scopes"], ["read"], "A child holds only what its caller holds.")

    def test_delegation_has_a_depth_limit(self):
        self.delegate(max_depth=1)
        runs = {record["run"] for record in self.records("model_call")}
        self.expect(len(runs), 2, "The child's own child never reaches a model.")

    def test_all_agents_draw_on_one_budget(self):
        result = self.delegate(budget_usd="0.012", max_depth=99)
        spent = sum(Decimal(record["cost_usd"]) for record in self.records("model_call"))
        self.expect(result.cost_usd, spent, "A parent's cost includes its children's.")
        self.expect_that(0 < spent <= Decimal("0.012"), "at most 0.012", spent, "The cap holds.")
