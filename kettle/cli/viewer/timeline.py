"""Sorts a log's lines into runs. Writers may take turns, and a run may hold runs of its own."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

from ...chain import Verdict, examine
from ...errors import InputError
from ...parts.logs import Line, read_log
from .runs import NO_END, Run
from .steps import Record, Step, field, labels_of, step_of

MAX_BYTES = 400_000_000
MAX_LINES = 1_000_000
MAX_DEPTH = 20  # a run that is nested deeper is listed on its own
LOG_NOTES = ("log_cut", "log_recovered", "log_closed", "log_continued", "probe", "retry", "reset")


class Timeline:
    """Give it each line with `add`, and then call `finish`."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        # These are in the order that they began, but a later turn follows the one before it.
        # A child run is not among them: it is an item of its parent.
        self.runs: list[Run] = []
        self.by_id: dict[str, Run] = {}
        self._latest: Run | None = None  # the run of the line before
        self._last_line = 0
        self._since_reset: list[Run] = []
        self._conversations: dict[tuple[str, str], list[Run]] = {}  # by agent and label

    def add(self, line: Line) -> None:
        record, self._last_line = line.record, line.number
        if record is None:
            self._add_damage(line)
        elif record["event"] in LOG_NOTES:
            self._add_note(line.number, record)
        elif record["event"] != "store":  # that is there for kettle, and tells no story
            known = self.by_id.get(record["run"])
            step = step_of(line.number, record, known.last if known else None)
            self._latest = known or self._begin(record, step)
            self._latest.add(step, record)

    def _add_damage(self, line: Line) -> None:
        step = Step(line.number, "damage", "damaged", "", f"This line is {line.problem}.")
        if self.verdict.state == "cut short" and line.number == self.verdict.line:
            self._notes().add(step._replace(label="cut", text="The log was cut in this line."))
        elif self._latest and self._latest.status == NO_END:
            self._latest.add(step)  # it most likely belonged to the run that was being written
        else:
            self._notes().add(step)

    def _add_note(self, number: int, record: Record) -> None:
        self._notes().add(step_of(number, record, None), record)
        if record["event"] == "reset":
            for run in self._since_reset:
                run.pass_reset()
            self._since_reset, self._conversations = [], {}

    def _notes(self) -> Run:
        if not self.runs or self.runs[-1].id:
            self.runs.append(Run())
        self._latest = self.runs[-1]
        return self._latest

    def _begin(self, record: Record, step: Step) -> Run:
        run = Run(record["run"] or "?", step.time, step.line)
        run.parent_id = field(record, "parent")
        parent = self.by_id.get(run.parent_id) if run.parent_id else None
        if parent and len(parent.parents) < MAX_DEPTH:
            parent.add_child(run)
        else:
            self.runs.append(run)
            self._since_reset.append(run)
            self._join_conversation(run, record)
        self.by_id[record["run"]] = run
        return run

    def _join_conversation(self, run: Run, record: Record) -> None:
        """A turn names the one before it. A program that keeps its own history gives a label."""
        before = self.by_id.get(field(record, "after")) if "after" in record else None
        if before and not before.parents:
            run.turns = before.turns
        elif label := labels_of(record).get("conversation"):
            run.turns = self._conversations.setdefault((field(record, "agent"), label), [])
        else:
            run.turns = []
        run.turns.append(run)
        run.turn_number = len(run.turns)

    def finish(self) -> None:
        """Add what no line says: where the log was cut, and which runs belong together."""
        state, bad_line = self.verdict.state, self.verdict.line or 0
        if state == "cut short" and self._last_line < bad_line:
            text = "The log was cut here. Its head file shows that more lines were written."
            self._notes().add(Step(bad_line, "damage", "cut", "", text))
        for run in self.by_id.values():
            is_hit = state == "altered" or (state == "cut short" and run.first_line < bad_line)
            if is_hit and run.status == NO_END:
                run.outcome = "The log is damaged, and this run's end may be among what it lost."
        first_turns = [run for run in self.runs if run.turn_number == 1]
        self.runs = [turn for run in first_turns for turn in run.turns]

    def latest(self, how_many: int) -> list[Run]:
        """The runs that were active last, with the notes on the log since the first one began."""
        runs = sorted((run for run in self.runs if run.id), key=lambda run: run.last or ())
        if len(runs) <= how_many:
            return self.runs
        recent = set(runs[-how_many:])
        start = min(run.first_line for run in recent)
        notes = {run for run in self.runs if not run.id and run.last and run.last.line > start}
        return [run for run in self.runs if run in recent or run in notes]


def read_timeline(log: Path) -> Timeline:
    if log.is_file() and log.stat().st_size > MAX_BYTES:
        raise InputError(f"{log}: larger than the limit of 400 MB.")
    if log.exists() and not log.is_file():
        raise InputError(f"{log}: not a file.")
    verdict = examine(log)
    timeline = Timeline(verdict)
    if verdict.state == "cut short" and not log.exists():
        timeline.finish()
        return timeline
    # An agent may be writing just now. What it adds after the verdict has not been verified.
    lines = islice(read_log(log), verdict.records if verdict.state == "intact" else None)
    for line in lines:
        if max(line.number, verdict.records) > MAX_LINES:
            raise InputError(f"{log}: longer than the limit of {MAX_LINES:,} lines.")
        timeline.add(line)
    if not timeline.by_id and not verdict.has_head:
        first = next(read_log(log), None)
        cause = f"line 1 is {first.problem or 'only a note'}" if first else "it is empty"
        raise InputError(f"{log}: no run in it; {cause}. Is it an audit log?")
    timeline.finish()
    return timeline
