"""What an eval found. It keeps counts and each case's worst run, however many trials there were."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from statistics import fmean
from typing import NamedTuple

from ...jsontext import to_json
from ...prices import ZERO
from ...run import Result
from .cases import Case
from .stats import beyond_chance, pass_hat_k

LINE_CHARS, ANSWER_CHARS, MAX_REASONS = 160, 2000, 20
NOT_JUDGED = "not judged"


class Transcript(NamedTuple):
    badness: tuple[int, int, Decimal]  # failures, then tool calls, then cost
    run: str  # its id in the audit log, which has it in full
    trial: int
    lines: list[str]
    failures: list[str]


class Tally:
    """One agent on one case."""

    def __init__(self) -> None:
        self.trials = self.passes = self.calls = 0
        self.cost = ZERO
        self.reasons: Counter[str] = Counter()
        self.worst: Transcript | None = None

    def add(self, case: Case, turns: list[Result], failures: list[str]) -> None:
        """Count one trial, which has a result for each of its turns."""
        calls = sum(len(turn.outcomes) for turn in turns)
        cost = sum((turn.cost_usd for turn in turns), ZERO)
        self.trials += 1
        self.passes += not failures
        self.calls += calls
        self.cost += cost
        for reason in failures:
            if reason in self.reasons or len(self.reasons) < MAX_REASONS:
                self.reasons[reason] += 1
        badness = (len(failures), calls, cost)
        if self.worst is None or badness > self.worst.badness:
            tasks = (case.task, *case.later_tasks)
            lines = [line for task, turn in zip(tasks, turns) for line in _lines(task, turn)]
            self.worst = Transcript(badness, turns[-1].run_id, self.trials, lines, failures)


class Score:
    """One agent on every case."""

    def __init__(self, name: str, cases: list[str]) -> None:
        self.name = name
        self.cases = {case: Tally() for case in cases}

    def total(self) -> Tally:
        total = Tally()
        for tally in self.cases.values():
            total.trials, total.passes = total.trials + tally.trials, total.passes + tally.passes
            total.calls, total.cost = total.calls + tally.calls, total.cost + tally.cost
        return total

    def pass_hat(self, k: int) -> float | None:
        """The chance of k passes in k tries at one case, averaged over the cases."""
        if any(tally.trials < k for tally in self.cases.values()):
            return None
        return fmean(pass_hat_k(tally.passes, tally.trials, k) for tally in self.cases.values())


class Report:
    """With two scores, the first is the baseline. The last one is being judged."""

    def __init__(self, scores: list[Score], by_chance: bool) -> None:
        self.scores = scores
        self.by_chance = by_chance  # the same trial could have ended another way
        self.spent = ZERO
        self.capped = False  # the money ran out before the trials did
        self.model_failure = ""  # why the model's service ended the eval, if it did
        self.unjudged: dict[str, str] = {}  # why no model read both of a case's two prompts

    @property
    def is_complete(self) -> bool:
        """Whether nothing has kept a trial from being run."""
        return not (self.capped or self.model_failure)

    def change(self, case: str) -> str:
        """`regression`, `better`, `not judged` or nothing. With `?`, it may be chance."""
        word = self._difference(case)
        return NOT_JUDGED if word and case in self.unjudged else word

    def _difference(self, case: str) -> str:
        old, new = self.scores[0].cases[case], self.scores[-1].cases[case]
        gap = new.passes * old.trials - old.passes * new.trials
        if not gap:
            return ""
        word, high, low = ("better", new, old) if gap > 0 else ("regression", old, new)
        varies = self.by_chance or any(0 < tally.passes < tally.trials for tally in (old, new))
        sure = not varies or beyond_chance((high.passes, high.trials), (low.passes, low.trials))
        return word if sure else word + "?"

    def regressions(self) -> list[str]:
        """The cases that surely pass less often, even where the prompt cannot be the cause."""
        return [case for case in self.scores[0].cases if self._difference(case) == "regression"]

    def worst(self) -> tuple[str, Transcript] | None:
        """The case and run to read first: a regression if there is one, else the worst run."""
        regressed = set(self.regressions())
        runs = [(case, t.worst) for case, t in self.scores[-1].cases.items() if t.worst]
        return max(runs, key=lambda run: (run[0] in regressed, run[1].badness), default=None)

    def problem(self, min_pass: float) -> str:
        """Why the eval as a whole failed, or nothing."""
        total = self.scores[-1].total()
        if self.model_failure:
            why = self.model_failure.rstrip(".")
            return f"the model gave no reply, so the eval ended early. {why}"
        if self.capped:
            return "the cost cap ended the eval early. Raise --budget or run fewer trials"
        if regressed := self.regressions():
            is_judged = self.unjudged.keys().isdisjoint(regressed)
            return f"{'regression' if is_judged else 'fewer passes'} in {', '.join(regressed)}"
        if total.passes / total.trials < min_pass:
            return f"the pass rate is under {min_pass * 100:g}%"
        return ""


def _lines(task: str, result: Result) -> list[str]:
    lines = [f"task: {_cut(task, ANSWER_CHARS)}"]
    for outcome in result.outcomes:
        lines.append(_cut(f"> {outcome.call.name} {to_json(outcome.call.args)}", LINE_CHARS))
        content = " ".join(outcome.content[: 4 * LINE_CHARS].split())
        lines.append(f"  {'error: ' * outcome.is_error}{_cut(content, LINE_CHARS)}")
    return [*lines, f"[{result.status}] {_cut(result.answer or result.reason, ANSWER_CHARS)}"]


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "..."
