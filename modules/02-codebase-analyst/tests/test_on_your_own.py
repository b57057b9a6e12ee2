"""Tests of TODO 6. They play the model, and look only at what your agent then does."""

import os
import sys
from decimal import Decimal
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, ScriptedModel, ToolCall
from kettle.lab.testing import LessonTest, todo

SOUP = "Soup\n\n- leeks\n- water\n\nBoil it."
PRIVATE = "never-to-be-seen"


def read(name):
    return ToolCall("read_recipe", {"name": name})


def add(item):
    return ToolCall("add_item", {"item": item})


class Kitchen(LessonTest):
    def setUp(self):
        self.home = self.new_folder().resolve()
        self.recipes = self.home / "recipes"
        self.write("recipes/soup.txt", SOUP)
        self.write("recipes/flapjack.txt", "Flapjack\n\n- oats")

    def write(self, name, text):
        (self.home / name).parent.mkdir(exist_ok=True)
        (self.home / name).write_bytes(text.encode())

    def build(self, *steps):
        """Your agent, with a model that gives these replies one after another and then answers."""
        replies = [*steps, "Done."]
        model = ScriptedModel(lambda system, messages, tools: replies[len(messages) // 2])
        agent = self.written("kitchen", "build_agent")(model, self.recipes, self.workdir)
        self.expect_that(isinstance(agent, Agent), "an Agent", agent, "Return the Agent.")
        lesson = "Give the Agent the model that build_agent was given."
        self.expect_that(agent.model is model, "that model", agent.model, lesson)
        return agent

    def outcome(self, call):
        """What became of one call. A bug in a tool is raised here, so that you see its line."""
        agent = self.build(call)
        outcome = agent.run("Help me shop.").outcomes[0]
        if outcome.is_error and "internal error" in outcome.content:
            agent.tools.call(call.name, call.args)
            lesson = f"{call.name} raised an exception that is not a ToolError."
            self.expect_that(False, "a result or a ToolError", outcome.content, lesson)
        return outcome

    def expect_to_work(self, call):
        outcome = self.outcome(call)
        lesson = (
            f"{call.name} should work for {call.args}. Compare the names of the tool and its "
            "argument with the README, and make sure that the policy allows the tool."
        )
        self.expect_that(not outcome.is_error, "a result", outcome.content, lesson)
        return outcome.content

    def shopping(self):
        file = self.workdir / "shopping.txt"
        return file.read_text(encoding="utf-8").splitlines() if file.exists() else []

    @todo(6)
    def test_a_recipe_can_be_read(self):
        lesson = 'read_recipe("soup") returns the text of soup.txt in the recipes folder.'
        self.expect(self.expect_to_work(read("soup")).strip(), SOUP, lesson)

    @todo(6)
    def test_a_missing_recipe_is_an_error_that_helps(self):
        outcome = self.outcome(read("pie"))
        lesson = "Raise ToolError for a missing recipe, so that the model knows the call failed."
        self.expect_that(outcome.is_error, "an error", outcome.content, lesson)
        lesson = "Name the recipes that exist in the error. The model has no other way to see them."
        named = "soup" in outcome.content and "flapjack" in outcome.content
        self.expect_that(named, "soup and flapjack", outcome.content, lesson)

    @todo(6)
    def test_no_name_leads_out_of_the_folder(self):
        self.write("diary.txt", PRIVATE)
        self.write("recipes-private/diary.txt", PRIVATE)
        self.make_link(self.recipes / "stew.txt", self.home / "diary.txt")
        for name in ("../diary", "../recipes-private/diary", str(self.home / "diary"), "stew"):
            outcome = self.outcome(read(name))
            lesson = (
                f"The name {name!r} leads outside the recipes folder, by its path or through a "
                "link. Find out where it really leads, as in TODO 1, and raise ToolError."
            )
            refused = outcome.is_error and PRIVATE not in outcome.content
            self.expect_that(refused, "an error", outcome.content, lesson)

    @todo(6)
    def test_the_folder_may_be_a_relative_path(self):
        self.expect_to_work(read("soup"))  # Any other fault gets its own message first.
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.recipes)
        self.recipes = Path("../recipes")
        outcome = self.outcome(read("soup"))
        lesson = (
            'read_recipe("soup") works when `recipes` is a whole path, but not when the same '
            'folder is given as Path("../recipes"). is_relative_to compares paths as they are '
            "written, so a resolved file never seems to be inside a folder that is written this "
            "way. Call resolve() on the folder too, and compare the file with that."
        )
        is_read = not outcome.is_error and "leeks" in outcome.content
        self.expect_that(is_read, "the text of soup.txt", outcome.content, lesson)

    @todo(6)
    def test_a_long_recipe_is_cut_and_says_so(self):
        text = "".join(f"Stir {number:04}." for number in range(500))
        self.write("recipes/long.txt", text)
        self.write("recipes/full.txt", text[:2000])
        got = self.expect_to_work(read("long"))
        lesson = "Return the first 2,000 characters of a long recipe, and no more of it."
        is_cut = text[:2000] in got and text[:2010] not in got and len(got) <= 2300
        self.expect_that(is_cut, "2,000 characters and a short note", len(got), lesson)
        lesson = "Add a note when you cut, or the model takes the part for the whole recipe."
        self.expect_that(got.strip() != text[:2000], "a note", got[-40:], lesson)
        lesson = "A recipe of exactly 2,000 characters fits, so it needs no note."
        self.expect(self.expect_to_work(read("full")).strip()[1990:], text[1990:2000], lesson)

    @todo(6)
    def test_items_are_added_to_the_list(self):
        for item in ("leeks", "x" * 60):
            self.expect_to_work(add(item))
        lesson = "Add each item as a line of shopping.txt in the workdir, and keep earlier lines."
        self.expect(self.shopping(), ["leeks", "x" * 60], lesson)

    @todo(6)
    def test_a_bad_item_is_refused(self):
        for item in ("", "   ", "x" * 61, "leeks\nchampagne"):
            outcome = self.outcome(add(item))
            lesson = f"An item must be one line of 1 to 60 characters, so refuse {item!r}."
            self.expect_that(outcome.is_error, "an error", outcome.content, lesson)
            self.expect(self.shopping(), [], "Refuse a bad item before you write anything.")

    @todo(6)
    def test_no_item_is_listed_twice(self):
        for item in ("Oat milk", "oat MILK"):
            self.outcome(add(item))
        lesson = "An item that the file already has, in any letter case, must not be added again."
        self.expect([line.lower() for line in self.shopping()], ["oat milk"], lesson)
        self.outcome(add("milk"))
        lesson = '"milk" is not "oat milk". Compare the item with whole lines of the file.'
        self.expect([line.lower() for line in self.shopping()], ["oat milk", "milk"], lesson)

    @todo(6)
    def test_the_policy_limits_what_one_run_adds(self):
        self.build([add(f"spice {number}") for number in range(7)]).run("Buy spices.")
        lesson = "One run may add 5 items and no more. A rule in the policy can count the calls."
        self.expect(len(self.shopping()), 5, lesson)

    @todo(6)
    def test_a_tool_without_a_rule_is_denied(self):
        agent = self.build(ToolCall("order_online", {}))

        @agent.tools.tool
        def order_online() -> str:
            """A colleague adds this tool later, and forgets the policy."""
            return "Ordered."

        action = agent.run("Order it all.").outcomes[0].decision.action
        self.expect(action, "deny", "The policy must deny a tool that it has no rule for.")

    @todo(6)
    def test_a_run_has_limits(self):
        result = self.build(*[[read("soup")] * 3] * 4).run("Read on.")
        ran = sum(outcome.ran for outcome in result.outcomes)
        self.expect(ran, 8, "At most 8 tool calls may run, even if one step asks for several.")
        agent = self.build(*[read("soup")] * 8)
        lesson = "8 calls, one in each step, must leave a step for the answer."
        self.expect(agent.run("Read on.").status, "done", lesson)
        lesson = "Cap the cost of a run at $0.10."
        self.expect_that(agent.budget_usd == Decimal("0.10"), "0.10", str(agent.budget_usd), lesson)

    @todo(6)
    def test_a_run_is_written_down(self):
        self.outcome(read("soup"))
        for name in ("audit.jsonl", "ledger.jsonl"):
            lesson = f"Keep {name} in the workdir, so that you can see later what a run did."
            self.expect_that((self.workdir / name).exists(), name, "no such file", lesson)

    @todo(6)
    def test_the_model_is_told_its_job(self):
        """Only the form is tested. No offline test can tell whether these texts are good."""
        agent = self.build()
        lesson = "Write a system prompt of 20 words or more. Only its length is tested."
        self.expect_that(len(agent.system.split()) >= 20, "20 words", agent.system, lesson)
        for tool in agent.tools.schemas():
            lesson = f"Give {tool['name']} a docstring. The model gets it as the description."
            self.expect_that(tool.get("description"), "a description", "none", lesson)
