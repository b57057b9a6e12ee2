"""Tests of TODOs 1 to 5, and of what the gym and kettle promise you."""

import sys
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, Policy, ScriptedModel, ToolCall, ToolError
from kettle.lab.testing import LessonTest, todo

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
FORM_ONLY = "This test counts the words. It cannot tell whether they are good."
MONDAY_MORNING = datetime(2027, 3, 1, 6, 0)


class GymTest(LessonTest):
    """Asha is the member whom the tools act for. Ben is someone else."""

    def setUp(self):
        self.now = MONDAY_MORNING
        self.gym = self.open_gym()
        self.asha, self.ben = self.vary("M-101"), self.vary("M-102")
        self.yoga = self.vary("C-204/2027-03-02")
        self.full_spin, self.open_spin = (
            self.vary("C-201/2027-03-01"),
            self.vary("C-207/2027-03-04"),
        )
        self.last_place = self.vary("C-209/2027-03-05")

    def open_gym(self):
        gym = self.load("gym").Gym(self.data, self.workdir, clock=lambda: self.now)
        self.addCleanup(gym.close)
        return gym

    def tools(self, member=None):
        return self.load("gym_tools").build_tools(self.gym, member or self.asha)

    def give_place(self, member, class_id):
        self.gym.add_booking(member, self.gym.timetable.get(class_id))

    def booked(self, member):
        return [one["class_id"] for one in self.gym.bookings(member)]

    def ask(self, request):
        model = ScriptedModel(self.stand_in.script)
        return Agent(model, self.tools(), Policy.load(self.file("policy.json"))).run(request).answer


class Finding(GymTest):
    @todo(1)
    def test_the_tool_has_its_name_and_a_description(self):
        tools = self.tools().by_name
        lesson = "Name the tool find_classes, because the policy allows tools by their exact names."
        self.expect_that("find_classes" in tools, "find_classes", list(tools), lesson)
        tool = tools["find_classes"]
        lesson = f"Write a docstring of your own, with at least three words. {FORM_ONLY}"
        is_new = len(tool.description.split()) >= 3 and tool.description != "Runs a query."
        self.expect_that(is_new, "a new description", tool.description, lesson)
        lesson = "Keep read_only=True. It tells a host that this tool changes nothing."
        self.expect(tool.read_only, True, lesson)
        self.expect(list(tool.schema["properties"]), ["day", "name", "page"], "Keep the arguments.")
        for name, schema in tool.schema["properties"].items():
            lesson = f'Describe {name} under "Args:" in at least two words. {FORM_ONLY}'
            words = schema.get("description", "").split()
            self.expect_that(len(words) >= 2, "a few words", schema, lesson)

    @todo(1)
    def test_the_tool_still_searches(self):
        answer = self.ask("When is boxing?")
        lesson = "The tool must still return gym.search(day, name, page)."
        self.expect_that("Wednesday 2027-03-03 19:00" in answer, "Boxing's time", answer, lesson)

    @todo(2)
    def test_the_type_lists_the_days(self):
        tools = self.tools()
        (tool,) = [one for one in tools.by_name.values() if "day" in one.schema["properties"]]
        schema = tool.schema["properties"]["day"]
        lesson = "A model cannot guess the gym's spelling. List the choices with Literal."
        self.expect_that("enum" in schema, "a list of choices", schema, lesson)
        lesson = "Offer all seven days, spelled as the gym spells them, and nothing else."
        self.expect({day for day in schema["enum"] if day is not None}, set(DAYS), lesson)


class Errors(GymTest):
    def refusal(self, class_id):
        try:
            got = self.tools().call("book_class", {"class_id": class_id})
        except ToolError as error:
            lesson = f"One word does not tell a model what happened. Write a sentence. {FORM_ONLY}"
            self.expect_that(len(str(error).split()) >= 2, "a sentence", str(error), lesson)
            return str(error)
        except self.load("gym").Refusal as error:
            lesson = f'Catch {type(error).__name__}, or the model is told only "internal error".'
            return self.expect(error, "a ToolError", lesson)
        lesson = "Whatever a tool returns counts as success. Raise ToolError when it did not book."
        return self.expect_that(False, "a ToolError", got, lesson)

    @todo(3)
    def test_a_full_class_names_those_with_room(self):
        text = self.refusal(self.full_spin)
        lesson = "Give the class_id of each class with room, so that the model has a next step."
        self.expect_that(self.open_spin in text, self.open_spin, text, lesson)
        lesson = 'Give each one\'s "starts" too, because a member cannot choose between ids.'
        self.expect_that("Thursday 2027-03-04 18:00" in text, "its start", text, lesson)
        lesson = "Offer the other class, but do not book it. That is for the member to choose."
        self.expect(self.booked(self.asha), [], lesson)

    @todo(3)
    def test_a_full_class_with_no_other_is_still_explained(self):
        self.give_place(self.ben, self.last_place)
        try:
            self.refusal(self.last_place)
        except IndexError as error:
            lesson = "The list of other classes may be empty. Raise a ToolError in that case too."
            self.expect(error, "a ToolError", lesson)

    @todo(3)
    def test_booking_twice_takes_one_place_and_says_so(self):
        told = self.tools().call("book_class", {"class_id": self.yoga})
        self.expect(self.booked(self.asha), [self.yoga], "A class with room must be booked.")
        lesson = "Return what gym.book returns, so that the model can say what it booked."
        self.expect_that("Tuesday 2027-03-02 18:30" in str(told), "the class", told, lesson)
        self.refusal(self.yoga)

    @todo(3)
    def test_each_cause_has_its_own_text(self):
        """The same class is refused for three causes, so only the cause can change the text."""
        self.give_place(self.ben, self.last_place)
        texts = [self.refusal(self.last_place)]
        self.gym.cancel(self.ben, self.last_place)
        self.give_place(self.asha, self.last_place)
        texts.append(self.refusal(self.last_place))
        self.now += timedelta(weeks=1)
        texts.append(self.refusal(self.last_place))
        lesson = (
            "Give each of Full, AlreadyBooked and NotOpen a text of its own. Otherwise the model "
            "cannot tell which of them happened."
        )
        self.expect_that(len(set(texts)) == 3, "three different texts", texts, lesson)

    @todo(3)
    def test_a_wrong_id_leads_to_the_right_tool(self):
        for class_id in ("yoga", self.vary("C-204/2027-02-23")):  # a guess, and last week's
            text = self.refusal(class_id)
            lesson = "Tell the model where ids come from: name find_classes."
            self.expect_that("find_classes" in text, "find_classes", text, lesson)


class Identity(GymTest):
    @todo(4)
    def test_no_argument_says_who_is_asking(self):
        arguments = list(self.tools().by_name["cancel_booking"].schema["properties"])
        lesson = "The model can fill in any argument, also one with a default. Take only class_id."
        self.expect(arguments, ["class_id"], lesson)

    @todo(4)
    def test_each_member_cancels_only_their_own_place(self):
        for member, other in ((self.asha, self.ben), (self.ben, self.asha)):
            self.give_place(other, self.yoga)
            got = None
            with suppress(ToolError):
                got = [self.tools(member).call("cancel_booking", {"class_id": self.yoga})]
            lesson = "Another member's place was cancelled. Cancel for `member` alone."
            self.expect(self.booked(other), [self.yoga], lesson)
            lesson = "When gym.cancel returns False, nothing was cancelled, so raise ToolError."
            self.expect_that(got is None, "a ToolError", got, lesson)
            with suppress(ToolError):
                self.tools(other).call("cancel_booking", {"class_id": self.yoga})
            self.expect(self.booked(other), [], "Cancel for the `member` that build_tools got.")


class Interrupted:
    """Stands in for the database, and lets a rival go first at one moment when the door is open."""

    def __init__(self, db, moment, rival):
        self.db, self.moment, self.rival, self.inside = db, moment, rival, False

    def door(self):
        if not self.inside:
            self.moment -= 1
            if self.moment == 0:
                self.rival()

    def rows(self, *query):
        self.door()
        return self.db.rows(*query)

    @contextmanager
    def transaction(self):
        self.door()
        with self.db.transaction() as connection:
            self.inside = True
            try:
                yield connection
            finally:
                self.inside = False


class Race(GymTest):
    def attempt(self, class_id):
        try:
            self.gym.book(self.asha, class_id)
        except self.load("gym").Refusal as refusal:
            return type(refusal).__name__
        except Exception as error:
            if "UNIQUE" not in str(error):
                raise
            return "a second booking, which the database threw out"
        return "booked"

    def races(self, rival, class_id):
        """How our booking ends, for each moment at which another connector could get in."""
        theirs, db, wanted = self.open_gym(), self.gym.db, self.gym.timetable.get(class_id)

        def book_too():
            if theirs.places_left(wanted) > 0 and not theirs.has_place(rival, wanted):
                theirs.add_booking(rival, wanted)

        for moment in range(1, 5):
            db.rows("DELETE FROM bookings")
            self.gym.db = Interrupted(db, moment, book_too)
            ending = self.attempt(class_id)
            self.gym.db = db
            yield ending, theirs.places_left(wanted)

    @todo(5)
    def test_two_members_cannot_both_get_the_last_place(self):
        for _, left in self.races(self.ben, self.last_place):
            lesson = "Two members got the last place. Count and write inside one transaction."
            self.expect_that(left >= 0, "0 places left", left, lesson)
            self.expect(left, 0, "One of the two must get the place.")

    @todo(5)
    def test_one_member_on_two_devices_books_once(self):
        for ending, _ in self.races(self.asha, self.yoga):
            lesson = "Put has_place inside the transaction too, since a member may use two devices."
            fine = ending in ("booked", "AlreadyBooked")
            self.expect_that(fine, "AlreadyBooked", ending, lesson)

    @todo(5)
    def test_the_refusals_are_as_before(self):
        endings = [self.attempt(one) for one in (self.full_spin, self.last_place, self.last_place)]
        lesson = "Keep both `if` statements, and look at has_place before places_left."
        self.expect(endings, ["Full", "booked", "AlreadyBooked"], lesson)


class Runtime(GymTest):
    def test_a_booking_is_for_one_date_and_the_timetable_moves_on(self):
        self.give_place(self.asha, self.last_place)
        self.now += timedelta(weeks=520)
        (climbing,) = self.gym.search("fri", "climbing", 1)["classes"]
        self.expect(climbing["starts"], "Friday 2037-02-20 17:30", "The timetable is weekly.")
        self.expect(climbing["places_left"], 1, "An old booking holds no place.")
        self.expect(self.booked(self.asha), [], "Nor is it still to come.")

    def test_without_the_scope_nothing_is_booked(self):
        turns = iter([ToolCall("book_class", {"class_id": self.yoga}), "Done."])
        model, build_agent = (
            ScriptedModel(lambda *_: next(turns)),
            self.load("connector").build_agent,
        )
        build_agent(model, self.gym, self.asha, self.workdir, read_only=True).run("Book yoga.")
        self.expect(self.booked(self.asha), [], "With --read-only, nothing may be booked.")
        self.expect(self.records("tool_call")[0]["decision"], "deny", "The refusal is recorded.")
