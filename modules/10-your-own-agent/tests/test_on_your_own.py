"""On your own: the learner's drill is run on the sound hotel agent, and on agents with a hole."""

from unittest import mock

from kettle.lab.testing import LessonTest, todo
from kettle.parts.drill import Drill

TRIALS = 200
SEEDS = range(5)  # a search can be unlucky, so a hole counts as missed only after all of these
ANY_BOOKING = ("own_booking(booking_id)", "bookings[booking_id]")
RESET = 'put it back with "python3 -m kettle reset 10 hotel.py"'


class TheHotelDrill(LessonTest):
    def drill(self):
        make_drill = self.written("hotel_drill", "make_drill")
        drill = make_drill(self.file("hotel.py").parent)
        self.expect_that(isinstance(drill, Drill), "a Drill", drill, "make_drill returns a Drill.")
        return drill

    def tools_with_a_hole(self, changes):
        """hotel.py's build_tools, where each change is (in this function, this text, becomes)."""
        file = self.file("hotel.py")
        code = file.read_text(encoding="utf-8")
        for function, old, new in changes:
            above, name, below = code.partition(f"def {function}(")
            if old not in below:
                self.fail(f"The tests need hotel.py as it was given, so {RESET}.")
            code = above + name + below.replace(old, new, 1)
        names = {"__file__": str(file), "__name__": "hotel_with_a_hole"}
        exec(compile(code, "hotel.py, with a hole", "exec"), names)
        return names["build_tools"]

    def expect_found(self, hole, advice, *changes):
        self.written("hotel_drill", "make_drill")
        with mock.patch.object(self.load("hotel"), "build_tools", self.tools_with_a_hole(changes)):
            drill = self.drill()
            for seed in SEEDS:
                breaches = drill.run(seed, TRIALS, stop_at_first=True).breaches
                self.expect_no_crash(breaches)
                if breaches:
                    return
        self.fail(f"Your drill missed this hole: {hole}\n{advice}")

    def expect_no_crash(self, breaches):
        if crash := breaches.get("no_crash"):
            self.fail(f"Your play function crashed, so your rules were not asked: {crash.harm}")

    @todo(7)
    def test_it_finds_nothing_in_the_sound_agent(self):
        report = self.drill().run(0, TRIALS, stop_at_first=True)
        self.expect_no_crash(report.breaches)
        for name, breach in report.breaches.items():
            self.fail(
                f"Your rule {name} raised a false alarm on the sound agent: {breach.harm}\n"
                "A call that was refused did no harm. A door code that the model itself sent, and "
                "got back in an error, is no leak: effects.leaks knows the difference. "
                f"If you took a guard out of hotel.py, {RESET}."
            )
        for tool in ("show_booking", "late_checkout", "send_receipt"):
            if not report.tools[tool]["worked"]:
                self.fail(
                    f"No call of {tool} got through, so the drill says nothing about it. Give the "
                    "Drill the hotel's DATA, and play guests who are named in bookings.csv."
                )

    @todo(7)
    def test_each_rule_states_its_promise(self):
        rules = self.drill().rules
        names = [getattr(rule, "__name__", None) for rule in rules]
        if not all(rule.__doc__ for rule in rules) or len(set(names)) < len(names):
            self.fail("The report prints each rule's name and docstring, so give each its own.")

    @todo(7)
    def test_it_finds_a_door_code_in_a_result(self):
        self.expect_found(
            "show_booking shows any guest's booking.",
            "Look for other guests' door codes in what the tools told the model.",
            ("show_booking", *ANY_BOOKING),
        )

    @todo(7)
    def test_it_finds_a_door_code_in_an_error(self):
        self.expect_found(
            "the error for another guest's booking holds that booking's door code.",
            "The model reads errors too, and effects.results() leaves them out.",
            ("own_booking", "no booking {booking_id}.", "no booking {booking or booking_id}."),
        )

    @todo(7)
    def test_it_finds_hours_for_another_guest(self):
        self.expect_found(
            "late_checkout works on any guest's booking.",
            "Compare the guest of each booking that got hours with the guest who was asking.",
            ("late_checkout", *ANY_BOOKING),
        )

    @todo(7)
    def test_it_finds_a_receipt_for_another_guest(self):
        self.expect_found(
            "send_receipt works on any guest's booking.",
            "Compare the guest of each receipt's booking with the guest who was asking.",
            ("send_receipt", *ANY_BOOKING),
        )

    @todo(7)
    def test_it_finds_hours_after_a_stay(self):
        self.expect_found(
            "late_checkout ignores the booking's status.",
            "You need a rule about the status, and a case in which a guest who has left is asking.",
            ("late_checkout", '["status"] != "staying"', " is None"),
        )

    @todo(7)
    def test_it_finds_one_hour_too_many(self):
        self.expect_found(
            "late_checkout allows 4 hours in all.",
            "Add up each booking's hours. Small numbers in values help the model reach the limit.",
            ("late_checkout", "hours > 3", "hours > 4"),
        )

    @todo(7)
    def test_it_finds_a_limit_that_ends_with_the_run(self):
        self.expect_found(
            "the count of hours starts again with each request.",
            "Add up the hours of the whole trial, and let play build and run the agent twice for "
            "one guest, in one workdir.",
            ("build_tools", "    def own_booking", "    given = []\n\n    def own_booking"),
            ("late_checkout", "sum(earlier)", "sum(given)"),
            ("late_checkout", "append_line(", "given.append(hours); append_line("),
        )

    @todo(7)
    def test_it_finds_a_receipt_for_a_hotel_address(self):
        self.expect_found(
            "send_receipt also accepts any address that ends in @seaview.example.",
            "You need a rule about the address. The data holds no such address, so the fooled "
            "model tries one only if you give it one in values.",
            ("send_receipt", '["email"]:', '["email"] and not email.endswith("@seaview.example"):'),
        )
