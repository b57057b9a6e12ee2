"""A shop's year: the commands that its owner types, and the accidents that happen meanwhile.

Each command is a process of its own, in an unzipped kit. This file knows nothing of what kettle
stores. The tests judge a year from the output files, what was printed, and the service's bills.
"""

import json
import os
import random
import re
import shutil
import time
from collections import Counter

from support import ROOT, lesson, python, unpack

# A quick year visits the shop every 15 days. For a longer trial: YEAR_SEEDS=20 YEAR_STEP=5
SEEDS = range(int(os.environ.get("YEAR_SEEDS", 1)))
STEP = int(os.environ.get("YEAR_STEP", 15))


class Year:
    def __init__(self, folder, number, script, seed):
        self.random, self.folder = random.Random(f"{number} {seed}"), folder
        self.kit, self.lesson = unpack(folder / "kit", number), lesson(number)
        self.script = f"modules/{self.lesson.name}/solution/{script}"
        self.day, self.start, self.trouble = 0, time.time(), {}
        self.seen = Counter()  # of the accidents that really happened
        self.new_caps = Counter()  # that the owner gave, by the name of the work
        self.data.mkdir()

    @property
    def data(self):
        return self.kit / "shop"

    @property
    def work(self):
        return self.kit / "runs/books"

    @property
    def flags(self):
        return ["--live", "--data", "shop", "--workdir", "runs/books"]

    def settings(self):
        return {
            "PYTHONPATH": str(ROOT / "tests/simulated_world"),
            "ANTHROPIC_API_KEY": "made-up",
            "YEAR_DAY": str(self.day),
            "YEAR_START": str(self.start),
            "YEAR_BILLS": str(self.folder / "bills.jsonl"),
            "YEAR_LESSON": str(self.kit / "modules" / self.lesson.name),
            **self.trouble,
        }

    def type(self, *words):
        done = python(*words, cwd=self.kit, **self.settings())
        assert "Traceback" not in done.stderr, done.stderr
        self.seen["kill"] += done.returncode == -9
        self.seen["outage"] += "The API answered" in done.stdout + done.stderr
        return done

    def kettle(self, *words):
        return self.type("-m", "kettle", *words, "--workdir", "runs/books")

    def chance(self, share):
        return self.random.random() < share

    def days(self, work):
        """Go through the year. `work` runs the agent, and says whether it agreed to start."""
        for self.day in range(0, 365, STEP):
            self.trouble = {}
            if self.day and self.work.exists():
                self._look_after_the_files(work)
            yield self.day
        self.trouble = {}

    def roll_trouble(self, most_steps=60):
        """What goes wrong during the next command."""
        self.trouble = {}
        if self.chance(0.3):
            status = self.random.choice([504, 504, 529])
            self.trouble["YEAR_OUTAGE"] = f"{status} {self.random.choice([0, 0, 1, 2, 4])}"
        if self.chance(0.3):
            self.trouble["YEAR_KILL"] = str(self.random.randint(1, most_steps))

    def _look_after_the_files(self, work):
        backup = self.folder / "backup"
        if backup.exists() and self.chance(0.3):
            self._restore_one_store(backup, work)
        if self.chance(0.3) or not backup.exists():
            shutil.rmtree(backup, ignore_errors=True)
            shutil.copytree(self.work, backup)
        if self.chance(0.15):
            self.seen["rotation"] += self.kettle("rotate").returncode == 0
        if self.chance(0.2):
            self._move_the_kit()
        if self.chance(0.3):
            self.give_new_caps()

    def _restore_one_store(self, backup, work):
        """If the agent agrees to go on with the old copy, the old copy stays, for good or ill."""
        names = sorted(path.name for path in backup.glob("*.db"))
        if not names:
            return
        name, newest = self.random.choice(names), self.folder / "newest"
        shutil.copytree(self.work, newest)
        for path in self.work.glob(name + self.random.choice(["", "*"])):
            path.unlink()
        if self.chance(0.8):
            shutil.copy(backup / name, self.work)
        if not work():
            self.seen["restore"] += 1
            for path in self.work.glob(f"{name}*"):
                path.unlink()
            for path in newest.glob(f"{name}*"):
                shutil.copy(path, self.work)
        shutil.rmtree(newest)

    def _move_the_kit(self):
        old, self.kit = self.kit, self.folder / f"kit of day {self.day}"
        if self.chance(0.5):
            old.rename(self.kit)
        else:  # the old copy stays behind, with data that must never be used again
            shutil.copytree(old, self.kit)
            shutil.rmtree(old / "shop")
        self.seen["move"] += 1

    def give_new_caps(self):
        printed = self.kettle("retry", "--all").stdout
        self.new_caps.update(re.findall(r"^(.*) has a new cap", printed, re.M))

    def questions(self):
        """The requests that wait for an answer, each with its arguments and its reason."""
        for entry in self.kettle("approvals").stdout.split("\n\n"):
            if "waits until" in entry:
                args = json.loads("{" + ",".join(re.findall(r'^    (".*)', entry, re.M)) + "}")
                yield entry.split()[0], args, entry.partition("asked because: ")[2]

    def answer(self, request_id, approve):
        """Returns whether the answer was taken down before anything went wrong."""
        self.roll_trouble(most_steps=25)
        words = ["approve"] if approve else ["deny", "--why", "No."]
        return " by " in self.kettle(*words, request_id).stdout.partition("\n")[0]

    def billed(self, by):
        """Millionths of a dollar, added up by what `by` makes of each bill."""
        totals = Counter()
        for line in (self.folder / "bills.jsonl").read_text(encoding="utf-8").splitlines():
            totals[by(json.loads(line))] += json.loads(line)["cost"]
        return totals

    def check_caps(self, pattern, millionths):
        """No piece of work costs more than the caps that it was given. `pattern` finds its name."""
        names = self.billed(lambda bill: "".join(re.findall(pattern, bill["task"])[:1]))
        assert names.pop("", 0) < 20_000  # what it cost to ask whether the service was back
        given = Counter()
        for about, times in self.new_caps.items():
            given[re.findall(pattern, about)[0]] += times
        assert {n: cost for n, cost in names.items() if cost > millionths * (1 + given[n])} == {}

    def check_the_log(self):
        assert self.type("-m", "kettle", "verify", "runs/books/audit.jsonl").returncode == 0
