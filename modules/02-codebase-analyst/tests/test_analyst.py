"""Tests of TODOs 1 to 5, and one of the whole analyst."""

import re
import sys
import tracemalloc
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import ScriptedModel, ToolCall, ToolError
from kettle.lab.testing import LessonTest, todo

SECRET = "never-to-be-seen"
NUMBER_WORDS = r"one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|dozen"


class ToolTest(LessonTest):
    """A project named `shop`, with a neighbour named `shop-private`."""

    def setUp(self):
        self.root = self.new_folder().resolve() / "shop"
        self.write("README.md", "A shop.")
        self.write("../shop-private/diary.txt", SECRET)
        project = self.load("project").Project(self.root)
        self.tools = self.load("file_tools").build_tools(project)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(text.encode())

    def link(self, name, target):
        self.make_link(self.root / name, self.root / target)

    def expect_refused(self, path, lesson, tool="read_file"):
        try:
            got = self.tools.call(tool, {"path": path})
        except ToolError:
            return
        self.expect_that(False, f"a ToolError from {tool}({path!r})", got, lesson)

    def expect_text(self, path, text, lesson):
        try:
            got = self.tools.call("read_file", {"path": path})
        except ToolError as error:
            got = error
        # Only `in`: what else a page holds is TODO 3's affair.
        self.expect_that(text in str(got), repr(text), got, lesson)


class Walls(ToolTest):
    @todo(1)
    def test_dots_do_not_lead_out(self):
        self.expect_refused("..", 'The model left the project by "..".', tool="list_files")
        lesson = "shop-private starts with shop, but it is not in it. Compare whole names."
        self.expect_refused("../shop-private/diary.txt", lesson)

    @todo(1)
    def test_a_link_does_not_lead_out(self):
        self.link("notes", "../shop-private")
        lesson = "The model left the project through a link. Find where the path really leads."
        self.expect_refused("notes/diary.txt", lesson)

    @todo(1)
    def test_what_is_inside_can_be_read(self):
        self.write("docs/v1..v2.md", "Changes.")
        for path, text in (("docs/../README.md", "A shop."), ("docs/v1..v2.md", "Changes.")):
            self.expect_text(path, text, "This path stays inside the project, so allow it.")

    @todo(2)
    def test_secrets_are_neither_listed_nor_read(self):
        for path in (".env", "deploy/server.key", ".git/config"):
            self.write(path, SECRET)
            self.expect_refused(path, "A secret was read. Test every name on the way to it.")
        listing = self.tools.call("list_files", {"path": "."})
        self.expect(listing, "README.md\ndeploy/", "Hide the secrets, and nothing else.")

    @todo(2)
    def test_a_link_hides_nothing(self):
        self.write("deploy/.env", SECRET)
        self.link("notes.txt", "deploy/.env")
        self.expect_refused("notes.txt", "A link with a harmless name reached a secret.")
        self.write("settings.txt", SECRET)
        self.link(".env.local", "settings.txt")
        self.expect_refused(".env.local", "A secret's name was asked for. Test `asked` as well.")


class Pages(ToolTest):
    @todo(3)
    def test_the_pages_add_up_to_the_file(self):
        text = self.vary("Order A-1001: thé vert.\n") * 800
        self.write("long.txt", text)
        pages, offset = [], 0
        while offset is not None and len(pages) < 5:
            page = self.tools.call("read_file", {"path": "long.txt", "offset": offset})
            marker = re.search(r"\n\[There is more\. Call again with offset=(\d+)\.\]\Z", page)
            pages.append(page[: marker.start()] if marker else page)
            offset = int(marker[1]) if marker else None
        lesson = "A read gives 8,000 characters. More would fill the context window."
        self.expect(len(pages[0]), 8000, lesson)
        lesson = "End a cut page with more(offset), or the model takes it for the whole file."
        self.expect_that(len(pages) > 1, "a marker at the end", pages[0][-60:], lesson)
        lesson = "The pages must add up to the file. Use the offset that text_at returns."
        got = "".join(pages)
        self.expect_that(got == text, f"the file's {len(text)} characters", len(got), lesson)
        lesson = "The last page needs no marker. Compare the offset after it with the file's size."
        self.expect_that(len(pages) == 3, "3 pages", len(pages), lesson)

    @todo(3)
    def test_a_page_of_a_large_file_takes_little_memory(self):
        self.write("large.log", "tea\n" * 500_000)
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        self.tools.call("read_file", {"path": "large.log"})
        _, peak = tracemalloc.get_traced_memory()
        lesson = "The whole file was loaded, and it could be 4 GB. text_at reads only a part."
        self.expect_that(peak < 1_000_000, "under 1 MB in memory", f"{peak:,} bytes", lesson)

    @todo(3)
    def test_a_file_that_fits_has_no_marker(self):
        self.write("full.txt", "x" * 8000)
        page = self.tools.call("read_file", {"path": "full.txt"})
        self.expect(page[7990:], "x" * 10, "Add the marker only if the file goes on.")


class Prompt(LessonTest):
    """Only the form is tested. It takes a real model to show whether advice is good."""

    @todo(4)
    def test_there_are_four_heuristics(self):
        advice = self.load("prompt").heuristics()
        names = ("orient", "selective", "budget", "way-out")
        for name in names:
            words = str(advice.get(name, "")).split()
            lesson = f'"{name}" needs a whole sentence of advice. Only its form is tested.'
            self.expect_that(len(words) >= 6, "six words or more", advice.get(name), lesson)
        number = re.search(rf"\b(\d+|{NUMBER_WORDS})\b", advice["budget"], re.IGNORECASE)
        lesson = '"budget" needs a number, because "be quick" does not tell a model when to stop.'
        self.expect_that(number, "a number of calls", advice["budget"], lesson)


class Ceiling(LessonTest):
    def run_model(self, calls, each_step=1):
        def script(system, messages, tools):
            done = len(messages) // 2 * each_step >= calls
            return "Found it." if done else [ToolCall("list_files", {"path": "."})] * each_step

        model, root = ScriptedModel(script), self.new_folder()
        agent = self.load("agent").build_agent(model, root, self.workdir, "Explore.")
        result = agent.run("What is here?")
        return agent, result.status, sum(outcome.ran for outcome in result.outcomes)

    @todo(5)
    def test_fifteen_calls_and_an_answer_fit(self):
        agent, *ending = self.run_model(15)
        lesson = "15 calls, one in each step, must leave a step for the answer."
        self.expect(ending, ["done", 15], lesson)
        self.expect(agent.max_steps, 16, "Allow only the 15 steps and the one for the answer.")

    @todo(5)
    def test_a_sixteenth_call_never_runs(self):
        _, *ending = self.run_model(100, each_step=4)
        lesson = "One step can ask for many calls, so max_steps alone is no ceiling on them."
        self.expect(ending, ["max_tool_calls", 15], lesson)


class Analyst(LessonTest):
    def test_an_answer_quotes_the_file_that_it_cites(self):
        model = ScriptedModel(self.stand_in.script)
        agent = self.load("agent").build_agent(model, self.data / "steep", self.workdir, "")
        answer = agent.run("How are the tests run?").answer
        shown = "[source: Makefile]\n  3: test:\n  4: python3 -m unittest discover -s tests"
        self.expect_that(shown in answer, repr(shown), answer, "The Makefile has the answer.")
