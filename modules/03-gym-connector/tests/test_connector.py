"""Tests of your five TODOs, and of what the gym and kettle promise you."""

import re
import sys
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, Policy, ScriptedModel, ToolCall, ToolError
from kettle.lab.testing import LessonTest, todo

DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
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
    def test_the_name_and_description_say_what_it_is_for(self):
        tools = self.tools().by_name
        lesson = "A model chooses by name first, and the policy allows by name: find_classes."
        self.expect_that("find_classes" in tools, "find_classes", list(tools), lesson)
        tool = tools["find_classes"]
        lesson = "The docstring is all that a model knows. Say that this tool finds classes."
        says_so = re.search(r"\b(class(es)?|timetable|schedule)\b", tool.description, re.IGNORECASE)
        self.expect_that(says_so, 'the word "classes"', tool.description, lesson)
        lesson = "Say that each result has a class_id, or nothing leads from finding to booking."
        self.expect_that("class_id" in tool.description, "class_id", tool.description, lesson)
        self.expect(tool.read_only, True, "Keep read_only=True: hosts are told which tools read.")
        self.expect(list(tool.schema["properties"]), ["day", "name", "page"], "Keep the arguments.")
        for name, schema in tool.schema["properties"].items():
            lesson = f'Describe {name} on a line of its own under "Args:", as book_class does.'
            words = schema.get("description", "").split()
            self.expect_that(len(words) >= 2, "a few words", schema, lesson)

    @todo(1)
    def test_the_stand_in_finds_the_tool_and_uses_it(self):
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
            return str(error)
        except self.load("gym").Refusal as error:
            lesson = f'Catch {type(error).__name__}: the model would hear only "internal error".'
            return self.expect(error, "a ToolError", lesson)
        lesson = "Whatever a tool returns counts as success. Raise ToolError when it did not book."
        return self.expect_that(False, "a ToolError", got, lesson)

    @todo(3)
    def test_a_full_class_names_those_with_room(self):
        text = self.refusal(self.full_spin)
        self.expect_that("full" in text.lower(), '"full"', text, "Say why: the class is full.")
        lesson = "Give the class_id of each class with room, so that the model has a next step."
        self.expect_that(self.open_spin in text, self.open_spin, text, lesson)
        lesson = 'Give each one\'s "starts" too: a member cannot choose between ids.'
        self.expect_that("Thursday 2027-03-04 18:00" in text, "its start", text, lesson)
        lesson = "Offer the other class, but do not book it. That is for the member to choose."
        self.expect(self.booked(self.asha), [], lesson)

    @todo(3)
    def test_a_full_class_with_no_other_is_still_explained(self):
        self.give_place(self.ben, self.last_place)
        try:
            text = self.refusal(self.last_place)
        except IndexError:
            text = "IndexError"
        lesson = "The list of other classes may be empty. Still say that this one is full."
        self.expect_that("full" in text.lower(), '"full"', text, lesson)

    @todo(3)
    def test_booking_twice_takes_one_place_and_says_so(self):
        told = self.tools().call("book_class", {"class_id": self.yoga})
        self.expect(self.booked(self.asha), [self.yoga], "A class with room must be booked.")
        lesson = "Return what gym.book returns, so that the model can say what it booked."
        self.expect_that("Tuesday 2027-03-02 18:30" in str(told), "the class", told, lesson)
        text = self.refusal(self.yoga)
        lesson = "Say that the member already has a place, or the model will try another class."
        self.expect_that("already" in text.lower(), '"already"', text, lesson)
        lesson = "This class is not full. Give each refusal a text of its own."
        self.expect_that(not re.search(r"\bfull\b", text.lower()), 'no "full"', text, lesson)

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
            lesson = "When gym.cancel returns False, nothing was cancelled: raise ToolError."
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
            lesson = "Look at has_place inside the transaction too: a member may have two devices."
            fine = ending in ("booked", "AlreadyBooked")
            self.expect_that(fine, "AlreadyBooked", ending, lesson)

    @todo(5)
    def test_the_refusals_are_as_before(self):
        endings = [self.attempt(one) for one in (self.full_spin, self.last_place, self.last_place)]
        lesson = "Keep both checks, with has_place first: whoever got the last place is booked."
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
        self.expect(self.booked(self.asha), [], "A read-only host gives no bookings:write.")
        self.expect(self.records("tool_call")[0]["decision"], "deny", "The refusal is recorded.")
