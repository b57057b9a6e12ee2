"""One run of a log: its steps, and what they come to."""

from __future__ import annotations

from collections import Counter
from decimal import Decimal

from .steps import Record, Step, cost_of, field, joined, labels_of, money_of

NO_END = "no end"
DROPPED = "dropped"  # it was waiting for a person when a free test started afresh
STILL_GOING = "The run is still going, or it was killed."


class Totals:
    """`counts` has "runs", "child runs", "model calls", "tool calls", "denied" and "refused"."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.spent: dict[str, Decimal] = {}  # by kind of money, since the kinds are kept apart

    def spend(self, money: str, cost: Decimal) -> None:
        self.spent[money] = self.spent.get(money, 0) + cost


class Run:
    """A run's steps and child runs. One with no `id` holds lines about the log itself."""

    def __init__(self, id: str = "", time: str = "", first_line: int = 0) -> None:
        self.id, self.time, self.first_line = id, time, first_line
        self.agent = self.task = self.parent_id = ""
        self.labels: dict[str, str] = {}
        self.status, self.outcome = NO_END, STILL_GOING
        self.refusal = ""  # what the model was told at the first denial or refusal, a child's too
        self.answers: set[tuple[bool, str]] = set()  # whether a person approved, and who
        self.is_before_reset = False
        self.cost = Decimal(0)  # with its child runs, and with what it spent in an earlier log
        self.totals = Totals()  # with its child runs, but only of this log's lines
        self.parents: list[Run] = []
        self.turns, self.turn_number = [self], 1  # the runs of its conversation, and its own place
        self.items: list[Step | Run] = []
        self.last: Step | None = None
        self._open_calls: dict[str, int] = {}  # by id: a call's place in `items`, until its result
        self._latest_call = ""  # the id in the latest line about a call or a result

    @property
    def money(self) -> str:
        return " and ".join(self.totals.spent)

    @property
    def turn(self) -> str:
        return f"turn {self.turn_number} of {len(self.turns)}" if len(self.turns) > 1 else ""

    def add(self, step: Step, record: Record | None = None) -> None:
        """Add the step that tells of a line. A damaged line has no record."""
        if record and record["event"] == "tool_result":
            step = self._end_call(step, record)
        if record:
            self._learn(step, record)
        self.items.append(step)
        self.last = step

    def add_child(self, child: Run) -> None:
        child.parents = [*self.parents, self]
        self.items.append(child)
        self._count("child runs")

    def pass_reset(self) -> None:
        self.is_before_reset = True
        if self.status == "waiting":
            self.status, self.outcome = DROPPED, "A later free test dropped the request."

    def _learn(self, step: Step, record: Record) -> None:
        event = record["event"]
        if step.kind == "task":
            self.agent, self.task = field(record, "agent"), field(record, "task")
            self.labels, self.status, self.outcome = labels_of(record), NO_END, STILL_GOING
        elif event in ("model_call", "probe"):
            self._charge(record)
        elif event == "tool_call":
            self._begin_call(step, record)
        elif event == "tool_withheld":
            self.refusal = self.refusal or f"{step.tool} {step.text}"
        elif event == "tool_accepted":
            self.answers.add((True, field(record, "person")))
        elif event in ("decision", "approval"):
            self._hear_answer(record)
        elif event == "run_end":
            self.status, self.outcome, self.cost = step.label, step.text, cost_of(record)
        elif event == "reply":  # the asker got this, whatever the model had answered
            self.outcome = step.text
        if step.kind in ("denied", "refused"):
            self._count(step.kind)

    def _charge(self, record: Record) -> None:
        money, cost = money_of(record), cost_of(record)
        if record["event"] == "model_call":
            self._count("model calls")
        for payer in (self, *self.parents):
            payer.totals.spend(money, cost)
            if payer.status == NO_END:  # a running sum is all that there is if a run never ends
                payer.cost += cost

    def _begin_call(self, step: Step, record: Record) -> None:
        # A resumed call passes the gate again, but is not new.
        if not (self.last and self.last.label == "resumed"):
            self._count("tool calls")
        self._latest_call = field(record, "id")
        self._open_calls[self._latest_call] = len(self.items)

    def _end_call(self, step: Step, record: Record) -> Step:
        """Connect a result with its call, and give the result as it should be shown."""
        self._note_refusal(step, record)
        call_id = field(record, "id")
        follows_its_call, self._latest_call = call_id == self._latest_call, call_id
        place = self._open_calls.pop(call_id, None)
        if place is None:
            return step
        call = self.items[place]
        assert isinstance(call, Step)
        # The gate's `allow` must not look like a success if the call then came to nothing.
        if call.kind == "allowed" and step.label != "result":
            self.items[place] = call._replace(kind="in vain")
        if follows_its_call:
            return step
        # Calls can run side by side, as the guard's do.
        return step._replace(note=joined(f"for {call.tool} in line {call.line}", step.note))

    def _note_refusal(self, step: Step, record: Record) -> None:
        was_denied = self.last and self.last.kind == "denied" and step.label == "not run"
        if was_denied or step.kind in ("denied", "refused"):
            for run in (self, *self.parents):
                run.refusal = run.refusal or f"{field(record, 'tool')}: {step.text}"

    def _hear_answer(self, record: Record) -> None:
        """An answer is logged when it is given and when it reaches the run, but is listed once."""
        answer = (record.get("approved") is True, field(record, "person"))
        for run in (self, *self.parents):
            run.answers.add(answer)
        if self.status == "waiting":
            self.outcome = "A person has answered, but the run has not gone on yet."

    def _count(self, what: str) -> None:
        self.totals.counts[what] += 1
        for parent in self.parents:
            parent.totals.counts[what] += 1


def totals_of(runs: list[Run]) -> Totals:
    totals = Totals()
    for run in runs:
        totals.counts["runs"] += bool(run.id)
        totals.counts.update(run.totals.counts)
        for money, cost in run.totals.spent.items():
            totals.spend(money, cost)
    return totals
