"""Work that was tried and is not finished: what it has cost so far, and what it waits for.

A run has a cap, but one email or order may take several runs: after a crash, an outage or a bad
ending. All of those tries share the one cap. docs/workdirs.md has the rules.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..audit import AuditLog
from ..billing import usd_text
from ..errors import ModelError, RecordError
from ..model import Model
from ..prices import ZERO
from ..run import Result, Run, current_run
from ..stopping import Ending
from ..supervising import supervised
from .claims import claimed
from .logs import LOG
from .outages import Outage, is_outage
from .state import Database
from .text import visible
from .workqueue import Later

FILE = "unfinished.db"
WAITS = "It waits for a person's approval."
CUT_OFF = "Its last try was cut off."
FORMAT_1 = """
CREATE TABLE pieces (key TEXT PRIMARY KEY, about TEXT, spent_usd TEXT, why TEXT, used_up_usd TEXT);
CREATE TABLE paused (run TEXT PRIMARY KEY, key TEXT);
CREATE INDEX by_key ON paused (key);
CREATE TABLE outage (time REAL, why TEXT, cost_money INTEGER)
"""


class Piece(NamedTuple):
    """One piece of work, such as an email, that has had at least one try."""

    key: str
    about: str  # how a person would know it
    spent_usd: str = "0"  # by all tries. A model call that is under way counts at its worst case
    why: str = CUT_OFF
    used_up_usd: str | None = None  # the cap that it has used up, if it has

    @property
    def id(self) -> str:
        """A name that is short enough to type."""
        return sha256(self.key.encode()).hexdigest()[:10]


class UnfinishedWork:
    """One workdir's unfinished pieces. Any number of threads and processes may share them."""

    def __init__(self, workdir: str | Path) -> None:
        self.workdir = Path(workdir)
        self.db = Database(self.workdir / FILE, [FORMAT_1])

    @contextmanager
    def attempt(self, key: str, about: str, spent_usd: str = "0") -> Iterator[Attempt]:
        """One try at the work that `key` names. Run its agent inside the `with` block.

        The piece stays unfinished unless you call `finish` or `keep_or_finish` on the attempt.
        `spent_usd` is what it cost before it first came here.
        """
        with claimed(self.workdir, f"piece {key}", wait=True):
            attempt = Attempt(self, self.get(key) or Piece(key, visible(about), spent_usd))
            with attempt.under_way():
                yield attempt

    def get(self, key: str) -> Piece | None:
        rows = self.db.rows("SELECT * FROM pieces WHERE key = ?", key)
        return Piece(*rows[0]) if rows else None

    def pieces(self) -> list[Piece]:
        return [Piece(*row) for row in self.db.rows("SELECT * FROM pieces ORDER BY about")]

    def needs_another_try(self, key: str) -> bool:
        """Whether this work was begun, is not finished, and waits for no approval."""
        return self.get(key) is not None and not self.waits_for_approval(key)

    def waits_for_approval(self, key: str) -> bool:
        return bool(self.db.rows("SELECT 1 FROM paused WHERE key = ?", key))

    def cap_is_used_up(self, key: str, cap: Decimal = ZERO) -> Later | None:
        """Why this work must wait for a person, or None if another try fits under `cap`."""
        piece = self.get(key)
        if piece is None or piece.used_up_usd is None or cap > Decimal(piece.used_up_usd):
            return None
        return self.needs_a_person(piece, piece.used_up_usd)

    def needs_a_person(self, piece: Piece, cap: str) -> Later:
        """What to tell whoever runs the agent about work that has used up this cap."""
        return Later(
            f"{piece.about} has used up its cap of ${cap}, so it waits for a person. To give it a "
            f'new one: python3 -m kettle retry {piece.id} --workdir "{self.workdir}"',
            step_aside=True,
        )

    def retry(self, piece: Piece, person: str) -> None:
        """Give a piece a fresh cap. Only a person may, and the log says who did."""
        with AuditLog(self.workdir / LOG).open("") as log:
            fields = {"about": piece.about, "spent_usd": piece.spent_usd, "person": person}
            log.write("retry", fields, sync=True)
        sql = "UPDATE pieces SET spent_usd = '0', used_up_usd = NULL, why = ? WHERE key = ?"
        self.db.rows(sql, f"{visible(person)} gave it a new cap.", piece.key)
        Outage(self.db).stop_resting()

    def close(self) -> None:
        self.db.close()


class Attempt:
    """One try. It holds the runs that start during it to what is left of their piece's cap."""

    def __init__(self, work: UnfinishedWork, piece: Piece) -> None:
        self._work, self._piece = work, piece
        self._is_first = not Decimal(piece.spent_usd)
        self._runs: list[Run] = []  # child runs too
        self._refusal: Later | None = None
        self._is_settled = False
        self._outage = Outage(work.db)
        self.resumes = ""  # the paused run that this try goes on with, if any

    @property
    def model_error(self) -> ModelError | None:
        """The error of the model's service that ended one of the runs, if any did."""
        return next(filter(None, (ending.model_error for ending in self._endings())), None)

    @property
    def setback(self) -> Later | None:
        """Why this try is no verdict on the work: an outage, or a cap that went to failures."""
        if self._refusal:
            return self._refusal
        if (error := self.model_error) and is_outage(error):
            return Later(f"{self._piece.about} waits: {error}", step_aside=True, wait=error.wait)
        if self._is_first and not self._lost_money():
            return None
        if self._ended_as("budget"):
            return self._work.needs_a_person(self._piece, usd_text(self._runs[0].budget.limit))
        if self._ended_as("truncated"):  # what was left of the cap bought too short a reply
            why = f"{self._piece.about} waits: failed calls left too little of its cap."
            return Later(why, step_aside=True)
        return None

    def finish(self) -> None:
        """The work has its outcome, so it gets no further try."""
        key = self._piece.key
        if self._work.get(key):
            with self._settling() as db:
                if not self._work.waits_for_approval(key):  # another run still needs its total
                    db.execute("DELETE FROM pieces WHERE key = ?", (key,))
        self._is_settled = True

    def keep_or_finish(self, result: Result, still_waits: bool = False) -> None:
        """Finish the work if its run is done. If the run waits for a person, so does the work."""
        if result.status == "done":
            self.finish()
        elif result.status == "waiting" or still_waits:
            with self._settling() as db:
                db.execute("INSERT INTO paused VALUES (?, ?)", (result.run_id, self._piece.key))
                self._store(self._piece._replace(why=WAITS, used_up_usd=None))
        else:
            self._keep_after_a_bad_ending()

    @contextmanager
    def under_way(self) -> Iterator[None]:
        """Watch the runs of this try, and afterwards write down how they ended."""
        try:
            with supervised(self._admit):
                yield
        finally:
            if is_outage(self.model_error):
                self._outage.note(str(self.model_error), self._lost_money())
            elif any(run.model_calls for run in self._runs):
                self._outage.end()
            if not self._is_settled:
                self._keep_after_a_bad_ending()

    def _admit(self, run: Run, model: Model) -> Ending | None:
        if current_run() is None:  # a child run is already held to its parent's budget
            run.budget.on_charge = self._charge
            before = Decimal(self._piece.spent_usd) - run.budget.spent
            run.budget.spent_before = max(run.budget.spent_before, before)
            if not self.resumes:  # an approved call must not wait any longer
                used_up = self._work.cap_is_used_up(self._piece.key, run.budget.limit)
                self._refusal = used_up or self._outage.holds_back(run, model)
        if self._refusal:
            return Ending("error", str(self._refusal))
        self._runs.append(run)
        return None

    def _charge(self, amount: Decimal) -> None:
        """A reservation is on the disk before its call is made, so a kill cannot hide a cost."""
        if not amount:
            return
        spent = usd_text(Decimal(self._piece.spent_usd) + amount)
        try:
            with self._work.db.transaction(tell_log=False):
                self._store(self._piece._replace(spent_usd=spent))
        except RecordError:
            if amount > 0:  # if only a refund is lost, the worst case stays counted, which is safe
                raise

    def _keep_after_a_bad_ending(self) -> None:
        if not (self._runs or self.resumes):  # nothing was tried, so nothing has changed
            return
        reasons = [ending.text for ending in self._endings() if ending.status != "done"]
        why, used_up = visible(reasons[0]) if reasons else CUT_OFF, None
        # A run that is resumed after a crash has no money by design, whatever its piece has left.
        if self._ended_as("budget") and Decimal(self._piece.spent_usd) and not self.resumes:
            used_up = usd_text(self._runs[0].budget.limit)
        with self._settling():
            self._store(self._piece._replace(why=why, used_up_usd=used_up))

    @contextmanager
    def _settling(self) -> Iterator[sqlite3.Connection]:
        """The one transaction that says how this try ended."""
        with self._work.db.transaction() as db:
            db.execute("DELETE FROM paused WHERE run = ?", (self.resumes,))
            yield db
        self._is_settled = True

    def _endings(self) -> list[Ending]:
        return [run.ending for run in self._runs if run.ending]

    def _ended_as(self, status: str) -> bool:
        return any(ending.status == status for ending in self._endings())

    def _lost_money(self) -> bool:
        return any(run.budget.lost for run in self._runs)

    def _store(self, piece: Piece) -> None:
        self._work.db.rows("REPLACE INTO pieces VALUES (?, ?, ?, ?, ?)", *piece)
        self._piece = piece


class OldTask(NamedTuple):
    """What a run that paused before there was an unfinished.db knows of its work."""

    text: str
    spent_usd: str


def key_of_text(text: str) -> str:
    """A key for work that has no id but its words, such as an email, however they were saved."""
    return sha256(" ".join(text.split()).encode("utf-8", "replace")).hexdigest()


@contextmanager
def going_on_with(workdir: Path, run_id: str, old: OldTask | None) -> Iterator[Attempt | None]:
    """The try that a paused run belongs to, or None if its program keeps no unfinished work."""
    with ExitStack() as stack:
        attempt = None
        if old or (workdir / FILE).exists():
            work = stack.enter_context(closing(UnfinishedWork(workdir)))
            if rows := work.db.rows("SELECT key FROM paused WHERE run = ?", run_id):
                attempt = stack.enter_context(work.attempt(rows[0]["key"], ""))
            elif old:
                piece = (key_of_text(old.text), " ".join(old.text.split())[:80], old.spent_usd)
                attempt = stack.enter_context(work.attempt(*piece))
        if attempt:
            attempt.resumes = run_id
        yield attempt
