"""A cap on what all of a day's runs cost together. It is on disk, so a restart cannot reset it."""

from __future__ import annotations

import argparse
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ..billing import dollars, usd_text
from ..clock import timestamp
from ..loop import Agent
from ..prices import ZERO, is_free
from .state import Database

VERSIONS = ["CREATE TABLE days (day TEXT PRIMARY KEY, spent_usd TEXT NOT NULL)"]
DEFAULT_USD = Decimal(5)


class Hold(NamedTuple):
    """Money that counts as spent until its run is settled."""

    day: str
    amount: Decimal


class DailyTotal:
    def __init__(self, path: Path, limit: Decimal = DEFAULT_USD) -> None:
        self.limit = limit
        self._db = Database(path, VERSIONS)

    def spent(self, day: str | None = None) -> Decimal:
        rows = self._db.rows("SELECT spent_usd FROM days WHERE day = ?", day or today())
        return Decimal(rows[0][0]) if rows else ZERO

    def reserve(self, amount: Decimal) -> Hold | None:
        """Count `amount` as spent today, or return None if it does not fit."""
        hold = Hold(today(), amount)
        if amount:
            with self._db.transaction():
                if self.spent(hold.day) + amount > self.limit:
                    return None
                self._add(hold.day, amount)
        return hold

    def settle(self, hold: Hold, cost: Decimal) -> None:
        """Swap a hold for the real cost. One that a crash left unsettled stays spent."""
        if cost != hold.amount:
            with self._db.transaction():
                self._add(hold.day, cost - hold.amount)

    def _add(self, day: str, amount: Decimal) -> None:
        self._db.rows("REPLACE INTO days VALUES (?, ?)", day, usd_text(self.spent(day) + amount))

    def close(self) -> None:
        self._db.close()


def worst_cost(agent: Agent) -> Decimal:
    """The most that one run can cost, which is its cap.

    A free model's tool could still start an agent that costs money, so a run is sure to be free
    only if `max_depth` is 0 as well.
    """
    return ZERO if is_free(agent.model) and agent.max_depth == 0 else agent.budget_usd


def today() -> str:
    """In UTC, so that no day is longer than another."""
    return timestamp()[:10]


def add_daily_flag(parser: argparse.ArgumentParser) -> None:
    about = f"the cap on all of a day's runs (default {DEFAULT_USD})"
    parser.add_argument(
        "--daily-budget", type=dollars, default=DEFAULT_USD, metavar="USD", help=about
    )
