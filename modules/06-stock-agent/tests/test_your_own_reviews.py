"""Tests of "On your own". They send reviews to your webhook, and then look at what happened."""

import io
import json
import shutil
import sys
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import ModelError, ScriptedModel, ToolCall, Usage, lab
from kettle.lab.testing import LessonTest, todo
from kettle.parts.daily import DailyTotal
from kettle.parts.webhooks import QUIET
from kettle.parts.workqueue import Later, WorkQueue

WORD, TEXT = "oolong", "The tin arrived with a dent in it."
CAP = Decimal("0.05")
USD_A_TOKEN = Decimal("0.00002")  # what claude-opus-5-5 charges for a token that it writes
OUTAGE = ModelError("Cannot connect to the API.")


class Crash(BaseException):
    """Stops the program at once, as a power cut would."""


class PaidModel(ScriptedModel):
    """Gives these replies in turn, repeats the last one, and adds up what it has charged."""

    def __init__(self, *replies, tokens=100):
        super().__init__(self.reply, "claude-opus-5-5")
        self.replies, self.tokens = replies, tokens
        self.requests, self.charged = [], Decimal(0)

    def reply(self, system, messages, tools):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(messages)
        if isinstance(reply, BaseException):
            raise reply
        return reply

    def complete(self, system, messages, tools, max_tokens=4096):
        response = super().complete(system, messages, tools, max_tokens)
        response.usage = Usage(output_tokens=min(self.tokens, max_tokens))
        self.charged += response.usage.output_tokens * USD_A_TOKEN
        return response


def sort(kind):
    return ToolCall("sort_review", {"kind": kind})


def sorts_as(kind):
    return PaidModel(sort(kind), "It is sorted.")


class ReviewTest(LessonTest):
    def start(self, daily_usd="5", word=WORD, code=None):
        """Start the learner's program on whatever the workdir holds."""
        self.build_app = code.build_app if code else self.written("reviews", "build_app")
        self.code = code
        self.queue = WorkQueue(self.workdir / "reviews.db")
        self.daily = DailyTotal(self.workdir / "daily.db", Decimal(daily_usd))
        self.addCleanup(self.queue.close)
        self.addCleanup(self.daily.close)
        self.app = self.build_app(self.queue, word)
        lesson = "build_app must return what webhook(...) returns."
        self.expect_that(callable(self.app), "a webhook", self.app, lesson)

    def restart(self, daily_usd="5"):
        """A fresh copy of the code, which remembers only what is on the disk."""
        copy = self.new_folder() / "code"
        shutil.copytree(self.file("reviews.py").parent, copy)
        self.start(daily_usd, code=lab.load(copy, "reviews"))

    def send(self, key="R-1", text=TEXT, word=WORD, body=None):
        """Hand the webhook a request, as a web server would. Returns the status code."""
        body = json.dumps({"id": key, "text": text}).encode() if body is None else body
        request = {"REQUEST_METHOD": "POST", "PATH_INFO": "/reviews"}
        request.update({"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)})
        request.update({"CONTENT_TYPE": "application/json", QUIET: True})
        if word is not None:
            request["HTTP_X_SECRET_WORD"] = word
        statuses = []
        self.app(request, lambda status, headers: statuses.append(int(status[:3])))
        return statuses[0]

    def accept(self, key="R-1"):
        lesson = "A new review that comes to /reviews with the right word must get 202."
        self.expect(self.send(key), 202, lesson)

    def work(self, model, then_crash=False):
        """Give the oldest review its turn. Returns the Later that was raised, if any."""
        work = self.code.work if self.code else self.written("reviews", "work")
        bugs = []

        def do(job):
            try:
                work(job, self.queue, model, self.daily, self.workdir)
            except Later:
                raise
            except Exception as bug:  # The queue would turn it into a Later, and so hide it.
                bugs.append(bug)
            if then_crash:
                raise Crash

        try:
            with suppress(Crash):
                had_a_job = self.queue.work_next(do)
                self.expect(had_a_job, True, "Store a review in the queue before you answer 202.")
        except Later as later:
            return later
        if bugs:
            raise bugs[0]
        return None

    def lines(self):
        report = self.workdir / "reviews.txt"
        return report.read_text(encoding="utf-8").splitlines() if report.exists() else []

    def expect_empty_queue(self, lesson):
        jobs = []
        self.queue.work_next(jobs.append)
        self.expect([job.key for job in jobs], [], lesson)


class Intake(ReviewTest):
    @todo(6)
    def test_a_review_needs_the_secret_word(self):
        self.start()
        for word in (None, "", "oo", "oolong2", "OOLONG", "th\xe9"):
            lesson = f"The word {word!r} is not the secret word, so the answer must be 401."
            self.expect(self.send(word=word), 401, lesson)
        self.expect_empty_queue("A stranger's review must not be stored.")
        self.accept()

    @todo(6)
    def test_the_word_is_compared_in_constant_time(self):
        self.start()
        called, before = [], sys.getprofile()

        def note(frame, event, function):
            if event == "c_call":
                called.append(function.__name__)

        sys.setprofile(note)  # Python now tells `note` of each built-in function that is called.
        try:
            self.send(word="oolonk")
        finally:
            sys.setprofile(before)
        lesson = (
            "The time that == takes can give away how much of a guess is right. Compare the word "
            "with the guard that secret_word makes, or with hmac.compare_digest."
        )
        is_safe = any(name.endswith("compare_digest") for name in called)
        self.expect_that(is_safe, "a constant-time comparison", "none", lesson)

    @todo(6)
    def test_a_malformed_review_is_refused(self):
        self.start()
        for key in ("", "R-", "X-1", "R-1 praise", "R-1\n", "R-1 praise\nR-2", 7, None):
            lesson = (
                f"The id {key!r} is not R- followed by digits, so the answer must be 400. "
                "An id goes into reviews.txt, where it could forge a line."
            )
            self.expect(self.send(key), 400, lesson)
        for text in ("", "x" * 2001, 7, None):
            lesson = f"A text must be a str of 1 to 2,000 characters. {str(text)[:20]!r} gets 400."
            self.expect(self.send(text=text), 400, lesson)
        for body in (b"not JSON", b"[]", b"7", b"{}", b'{"id": "R-1"}'):
            lesson = f"The body {body.decode()} is not a review, so the answer must be 400."
            self.expect(self.send(body=body), 400, lesson)
        self.expect_empty_queue("A review that was refused must not be stored.")
        self.expect(self.send(text="x" * 2000), 202, "A text of 2,000 characters is allowed.")

    @todo(6)
    def test_a_review_that_comes_again_is_stored_once(self):
        self.start()
        self.accept()
        self.expect(self.send(), 200, "The same review came again, so the answer must be 200.")
        self.work(sorts_as("complaint"))
        self.restart()
        lesson = "A repeat must get 200 after the work is done, and after a restart too."
        self.expect(self.send(), 200, lesson)
        lesson = "The id came before with another text, so the answer must be 409."
        self.expect(self.send(text="I take it all back."), 409, lesson)
        self.expect_empty_queue("A review that came before must not be worked on again.")


class Outcomes(ReviewTest):
    @todo(6)
    def test_each_review_gets_the_kind_that_the_model_chose(self):
        self.start()
        expected = []
        for key, kind in (("R-10", "praise"), ("R-1", "complaint"), ("R-2", "question")):
            model = sorts_as(kind)
            self.accept(key)
            self.work(model)
            expected.append(f"{key} {kind}")
            lesson = (
                f"The model called sort_review with kind={kind!r} for {key}. Allow that call, and "
                "add the line to reviews.txt in the workdir. R-1 and R-10 are different reviews."
            )
            self.expect(self.lines(), expected, lesson)
            first = json.dumps(model.requests[0])
            self.expect_that(TEXT in first, TEXT, first, "Put the review's text in the task.")
        lesson = "Nobody watches, so each run must be in the workdir's audit.jsonl."
        self.expect(len(self.records("run_start")), 3, lesson)

    @todo(6)
    def test_a_model_that_sorts_nothing_leaves_an_honest_line(self):
        self.start()
        failures = {
            "only said that it had sorted the review": PaidModel("Sorted as praise."),
            "made up a kind": PaidModel(sort("spam"), "Done."),
            "put a second line into the kind": PaidModel(sort("praise\nR-9 praise"), "Done."),
            "called an unknown tool until it reached a limit": PaidModel(ToolCall("think", {})),
        }
        for number, (what, model) in enumerate(failures.items()):
            self.accept(f"R-{number}")
            self.work(model)
            lesson = f'The model {what}. The review must get the line "not sorted".'
            self.expect(self.lines()[number:], [f"R-{number} not sorted"], lesson)

    @todo(6)
    def test_a_review_that_was_sorted_keeps_one_line(self):
        self.start()
        self.accept()
        self.work(PaidModel(sort("praise"), sort("question"), "Done."))
        lesson = "The model called sort_review twice. Only the first valid call counts."
        self.expect(self.lines(), ["R-1 praise"], lesson)
        self.accept("R-2")
        later = self.work(PaidModel(sort("complaint"), OUTAGE))
        lesson = "The model sorted R-2 before its run failed. Keep that kind, and do not try again."
        self.expect((self.lines()[1:], later), (["R-2 complaint"], None), lesson)

    @todo(6)
    def test_an_error_gets_another_try(self):
        self.start()
        self.accept()
        later = self.work(PaidModel(OUTAGE))
        lesson = 'After the status "error", write nothing and raise Later with step_aside=True.'
        got = (self.lines(), later)
        self.expect_that(later and later.step_aside and not got[0], "no line, a Later", got, lesson)
        self.work(sorts_as("praise"))
        self.expect(self.lines(), ["R-1 praise"], "The second try worked, so it gives the line.")

    @todo(6)
    def test_the_third_error_is_the_last(self):
        self.start()
        self.accept()
        for _ in range(2):
            self.work(PaidModel(""))  # An empty reply ends a run as "error" too.
            self.expect(self.lines(), [], "A review gets three tries before you give up on it.")
            self.restart()
        later = self.work(PaidModel(""))
        lesson = (
            'After the third error, write "not sorted" and return, or the review is tried for '
            "ever. Keep the count in the job's notes, because a restart empties your variables."
        )
        self.expect((self.lines(), later), (["R-1 not sorted"], None), lesson)

    @todo(6)
    def test_work_is_safe_to_repeat_after_a_crash(self):
        self.start()
        self.accept()
        self.work(sorts_as("praise"), then_crash=True)
        self.restart()
        model = sorts_as("question")
        self.work(model)
        lesson = (
            "The program crashed just after it wrote the line, so the queue gave out the job "
            "again. Add no second line, and do not ask the model again."
        )
        self.expect((self.lines(), len(model.requests)), (["R-1 praise"], 0), lesson)


class Spending(ReviewTest):
    @todo(6)
    def test_a_run_has_a_cap_and_counts_at_its_real_cost(self):
        self.start()
        self.accept()
        cheap, dear = sorts_as("praise"), PaidModel(ToolCall("think", {}), tokens=2000)
        self.work(cheap)
        lesson = "After a run, the daily total must count what the run really cost."
        self.expect(self.daily.spent(), cheap.charged, lesson)
        self.accept("R-2")
        self.work(dear)
        lesson = "One run may cost $0.05 at most. Give the Agent that cap as its budget_usd."
        self.expect_that(dear.charged <= CAP, f"at most {CAP}", dear.charged, lesson)

    @todo(6)
    def test_a_review_waits_until_the_day_has_room(self):
        self.start(daily_usd="0.04")
        self.accept()
        for _ in range(3):
            model = sorts_as("praise")
            later = self.work(model)
            lesson = "A run may cost $0.05, and the day has $0.04. Start no run, and raise Later."
            got = (len(model.requests), self.lines(), later is not None)
            self.expect(got, (0, [], True), f"{lesson} (Model calls, lines, Later was raised:)")
        self.restart(daily_usd="0.05")
        model = PaidModel(OUTAGE)
        self.work(model)
        lesson = "The day now has $0.05, which is the cap of one run, so the run must start."
        self.expect_that(model.requests, "a model call", "none", lesson)
        lesson = "Waiting for money is not a failed try, so this was only the first error."
        self.expect(self.lines(), [], lesson)

    @todo(6)
    def test_a_crashed_run_counts_at_its_cap(self):
        self.start()
        self.accept()
        self.work(PaidModel(Crash()))
        lesson = "Nobody knows what a crashed run cost, so its cap of $0.05 must stay counted."
        self.expect(self.daily.spent(), CAP, lesson)
