"""Tests of TODO 6. They call your locker tools, and then look at the lockers themselves."""

import re
import sys
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import InputError, ToolError, ToolRegistry
from kettle.lab.testing import LessonTest, todo

ASHA, BEN, CARLA, DMITRI = "M-101", "M-102", "M-103", "M-104"  # Ben has locker 22, and Carla 26.
ARGUMENTS = {
    "find_lockers": ["size"],
    "my_locker": [],
    "rent_locker": ["days", "number"],
    "return_locker": [],
}


def numbers_in(text):
    """The lockers that a result or an error mentions, whatever its shape."""
    return {int(number) for number in re.findall(r"(?<!\d)2[1-6](?!\d)", text)}


class LockerTools(LessonTest):
    def setUp(self):
        self.lockers = self.load("lockers").Lockers()
        self.built = {}

    def tools(self, member=ASHA):
        """Each member's tools are built once and then kept, as in a server that runs all day."""
        if member not in self.built:
            build = self.written("locker_tools", "build_locker_tools")
            try:
                tools = build(self.lockers, member)
            except InputError as error:
                if "name is taken" not in str(error):
                    raise
                lesson = (
                    "Each member needs a new ToolRegistry. Make it inside build_locker_tools, and "
                    "define each tool once."
                )
                self.expect_that(False, "four new tools", str(error), lesson)
            lesson = "build_locker_tools must end by returning its ToolRegistry."
            self.expect_that(isinstance(tools, ToolRegistry), "a ToolRegistry", tools, lesson)
            lesson = "Register these four tools, each with @tools.tool above its function."
            self.expect(sorted(tools.by_name), sorted(ARGUMENTS), lesson)
            for name, tool in tools.by_name.items():
                lesson = (
                    f"Give {name} just these arguments. The model can fill in any argument, so "
                    "none may say who is asking."
                )
                self.expect(sorted(tool.schema["properties"]), ARGUMENTS[name], lesson)
            self.built[member] = tools
        return self.built[member]

    def fits(self, name, **args):
        """Whether the tool's types let these arguments in. The tool does not run."""
        try:
            self.tools().validate(name, args)
        except ToolError:
            return False
        return True

    def call(self, name, member=ASHA, **args):
        """Whether the call was refused, and the text of its result or error."""
        try:
            refused, text = False, str(self.tools(member).call(name, args))
        except ToolError as error:
            refused, text = True, str(error)
        named = [other for other in (ASHA, BEN, CARLA, DMITRI) if other != member and other in text]
        lesson = f"{name} named another member. Say that a locker is taken, but not who has it."
        self.expect_that(not named, "no other member's id", text, lesson)
        return refused, text

    def read(self, name, member=ASHA, **args):
        before = self.lockers.all()
        _, text = self.call(name, member, **args)
        self.expect(self.lockers.all(), before, f"{name} must only read, but it changed a locker.")
        return text

    def success(self, name, member=ASHA, **args):
        refused, text = self.call(name, member, **args)
        lesson = f"{name} refused {args} for {member}, although this call breaks no rule."
        self.expect_that(not refused, "a result", text, lesson)
        return text

    def refusal(self, why, name, **args):
        before = self.lockers.all()
        refused, text = self.call(name, **args)
        changed = [row for row in self.lockers.all() if row not in before]
        self.expect(changed, [], f"{why}, so {name} must refuse before it changes any locker.")
        lesson = f"{why}, so raise ToolError. Whatever a tool returns counts as a success."
        self.expect_that(refused, "a ToolError", text, lesson)
        lesson = f"{why}. Say so in a sentence of at least three words."
        self.expect_that(len(text.split()) >= 3, "a sentence", text, lesson)
        return text

    def holders(self):
        return {row["number"]: row["holder"] for row in self.lockers.all() if row["holder"]}

    @todo(6)
    def test_1_each_tool_and_argument_has_a_description(self):
        form_only = "This test counts the words. It cannot tell whether they are good."
        for name, tool in self.tools().by_name.items():
            lesson = f"Give {name} a docstring of at least three words. {form_only}"
            words = tool.description.split()
            self.expect_that(len(words) >= 3, "a sentence", tool.description, lesson)
            for argument, schema in tool.schema["properties"].items():
                lesson = f'Describe {argument} under "Args:" in at least two words. {form_only}'
                words = schema.get("description", "").split()
                self.expect_that(len(words) >= 2, "a few words", schema, lesson)
            lesson = f"Look at {name}. Only the two tools that change nothing get read_only=True."
            self.expect(tool.read_only, name in ("find_lockers", "my_locker"), lesson)

    @todo(6)
    def test_2_the_types_limit_the_arguments(self):
        sizes = ["small", "medium", "large", "huge", "Small", ""]
        lesson = "List the three sizes in the type of size, so that the model sees the choices."
        self.expect([s for s in sizes if self.fits("find_lockers", size=s)], sizes[:3], lesson)
        lesson = "Give size a default value, so that the model can leave it out."
        self.expect_that(self.fits("find_lockers"), "an optional size", "a required one", lesson)
        lesson = "A locker's number is a whole number, so its type is int."
        tried = (21, 21.5, "any")
        self.expect([n for n in tried if self.fits("rent_locker", number=n, days=1)], [21], lesson)
        lesson = (
            "Put the limits of days into its type: a whole number from 1 to 14. The model sees "
            "a type, but it cannot see an `if` in your function."
        )
        tried = (-1, 0, *range(1, 15), 2.5, 15, 365)
        allowed = [days for days in tried if self.fits("rent_locker", number=21, days=days)]
        self.expect(allowed, list(range(1, 15)), lesson)

    @todo(6)
    def test_3_find_lockers_lists_those_that_are_free_now(self):
        lesson = "Without a size, find_lockers gives the number of every free locker, and no other."
        self.expect(numbers_in(self.read("find_lockers")), {21, 23, 24, 25}, lesson)
        for size, free in (("small", {21, 23}), ("medium", {24, 25}), ("large", set())):
            lesson = f"With the size {size}, find_lockers gives only the free lockers of that size."
            self.expect(numbers_in(self.read("find_lockers", size=size)), free, lesson)
        self.lockers.assign(21, DMITRI, 1)
        lesson = "Somebody has just rented locker 21. Read the lockers again in every call."
        self.expect(numbers_in(self.read("find_lockers", size="small")), {23}, lesson)

    @todo(6)
    def test_4_each_member_rents_and_sees_their_own_locker(self):
        lesson = "This member has no locker, so my_locker must not show anybody else's."
        self.expect(numbers_in(self.read("my_locker")), set(), lesson)
        self.tools(DMITRI)
        for member, number, days in ((ASHA, 24, 14), (DMITRI, 21, 1)):
            told = self.success("rent_locker", member, number=number, days=days)
            row = self.lockers.get(number)
            lesson = (
                "Assign the locker for those days, to the member whom the tools were built for."
            )
            self.expect((row["holder"], row["days"]), (member, days), lesson)
            lesson = "Put the locker's number into the result, so that the model can pass it on."
            self.expect_that(number in numbers_in(told), str(number), told, lesson)
        for member, number in ((ASHA, 24), (BEN, 22), (DMITRI, 21)):
            lesson = f"For {member}, my_locker gives the number of their locker, and no other."
            self.expect(numbers_in(self.read("my_locker", member)), {number}, lesson)

    @todo(6)
    def test_5_a_taken_locker_is_refused_and_others_are_offered(self):
        text = self.refusal("Locker 22 is another member's", "rent_locker", number=22, days=3)
        lesson = "Give the number of each free locker of that size, so that the model can offer it."
        self.expect_that({21, 23} <= numbers_in(text), "21 and 23", text, lesson)
        self.lockers.assign(24, DMITRI, 1)
        text = self.refusal("Locker 24 has just been rented", "rent_locker", number=24, days=3)
        self.expect_that(25 in numbers_in(text), "25", text, lesson)
        with suppress(IndexError):
            self.refusal("Locker 26 is another member's", "rent_locker", number=26, days=3)
            return
        lesson = "There may be no free locker of that size. Raise a ToolError in that case too."
        self.expect_that(False, "a ToolError", "IndexError", lesson)

    @todo(6)
    def test_6_an_unknown_number_leads_to_find_lockers(self):
        if not self.fits("rent_locker", number=99, days=3):
            return  # The type of number lists the lockers, and so the gate refuses this call.
        try:
            text = self.refusal("There is no locker 99", "rent_locker", number=99, days=3)
        except TypeError as error:
            lesson = "There is no locker 99, so lockers.get gives None. Raise a ToolError for that."
            self.expect_that(False, "a ToolError", error, lesson)
        lesson = "Tell the model where to get a real number: name find_lockers in the error."
        self.expect_that("find_lockers" in text, "find_lockers", text, lesson)

    @todo(6)
    def test_7_a_member_has_one_locker_at_most(self):
        self.tools()
        self.lockers.assign(23, ASHA, 5)
        text = self.refusal("This member already has a locker", "rent_locker", number=24, days=3)
        lesson = (
            "Tell the model how the member can change lockers: name return_locker in the error."
        )
        self.expect_that("return_locker" in text, "return_locker", text, lesson)

    @todo(6)
    def test_8_a_member_returns_only_their_own_locker(self):
        self.refusal("This member has no locker", "return_locker")
        self.lockers.assign(25, ASHA, 5)
        self.success("return_locker")
        lesson = "return_locker frees this member's locker, and leaves the others as they are."
        self.expect(self.holders(), {22: BEN, 26: CARLA}, lesson)
        self.success("return_locker", CARLA)
        self.expect(self.holders(), {22: BEN}, lesson)
        self.success("rent_locker", number=26, days=2)
        lesson = "A member who has returned a locker may rent another one."
        self.expect(self.holders(), {22: BEN, 26: ASHA}, lesson)
