"""Sorts a log's lines into runs. Writers may take turns, and a run may hold runs of its own."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from itertools import islice
from pathlib import Path

from ...chain import Verdict, examine
from ...errors import InputError
from ...parts.logs import Line, read_log
from .steps import Record, Step, cost_of, field, step_of

MAX_BYTES = 400_000_000
MAX_LINES = 1_000_000
MAX_DEPTH = 20  # a run that is nested deeper is listed on its own
NO_END = "no end"  # it is still going, or it was killed
LOG_NOTES = ("log_cut", "log_recovered", "log_closed", "log_continued", "probe", "retry")


class Run:
    """With no `id`, it holds lines that are about the log itself."""

    def __init__(self, id: str = "", time: str = "") -> None:
        self.id, self.time = id, time
        self.agent = self.task = self.parent_id = ""
        self.status = NO_END
        self.cost = Decimal(0)  # with its child runs
        self.parents: list[Run] = []
        self.items: list[Step | Run] = []
        self.last: Step | None = None


class Timeline:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.runs: list[Run] = []  # without child runs, in the order that they began
        self.by_id: dict[str, Run] = {}
        self.counts: Counter[str] = Counter()  # of "model calls", "tool calls" and "denied"
        self.cost = Decimal(0)
        self._latest: Run | None = None  # the run of the line before

    def add(self, line: Line) -> None:
        record = line.record
        if record and record["event"] == "store":  # it is there for kettle, and tells no story
            return
        if record is None:
            step = Step(line.number, "damage", "damaged", "", f"This line is {line.problem}.")
            # It most likely belonged to the run that was being written, so show it there.
            run = self._latest if self._latest and self._latest.status == NO_END else self._notes()
        elif record["event"] in LOG_NOTES:
            run, step = self._notes(), step_of(line.number, record, None)
            self.cost += cost_of(record)  # a probe has one
        else:
            known = self.by_id.get(record["run"])
            step = step_of(line.number, record, known.last if known else None)
            run = known or self._begin(record, step.time)
            self._tally(run, record, step)
        run.items.append(step)
        run.last, self._latest = step, run

    def _notes(self) -> Run:
        if not self.runs or self.runs[-1].id:
            self.runs.append(Run())
        return self.runs[-1]

    def _begin(self, record: Record, time: str) -> Run:
        run = Run(record["run"] or "?", time)
        run.parent_id = field(record, "parent")
        parent = self.by_id.get(run.parent_id) if run.parent_id else None
        if parent and len(parent.parents) < MAX_DEPTH:
            run.parents = [*parent.parents, parent]
            parent.items.append(run)
        else:
            self.runs.append(run)
        self.by_id[record["run"]] = run
        return run

    def _tally(self, run: Run, record: Record, step: Step) -> None:
        event = record["event"]
        if step.kind == "denied":
            self.counts["denied"] += 1
        if step.kind == "task":
            run.agent, run.task, run.status = field(record, "agent"), step.text, NO_END
        elif event == "model_call":
            self._charge(run, cost_of(record))
        elif event == "tool_call" and not (run.last and run.last.label == "resumed"):
            self.counts["tool calls"] += 1  # a resumed call passes the gate again, but is not new
        elif event == "run_end":
            run.status, run.cost = step.label, cost_of(record)

    def _charge(self, run: Run, cost: Decimal) -> None:
        """Keep a running sum, which is all that there is for a run that never ends."""
        self.counts["model calls"] += 1
        self.cost += cost
        for payer in (run, *run.parents):
            if payer.status == NO_END:
                payer.cost += cost


def read_timeline(log: Path) -> Timeline:
    if log.is_file() and log.stat().st_size > MAX_BYTES:
        raise InputError(f"{log}: larger than the limit of 400 MB.")
    if log.exists() and not log.is_file():
        raise InputError(f"{log}: not a file.")
    verdict = examine(log)
    timeline = Timeline(verdict)
    if verdict.state == "cut short" and not log.exists():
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
    return timeline
