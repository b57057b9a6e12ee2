"""`kettle new` and `rubric`, and a refund on books that already hold much"""

from __future__ import annotations

import itertools
from contextlib import closing
from functools import partial
from pathlib import Path

from kettle.lab import load

from .measure import ROOT, python, race, show

SOLUTION = ROOT / "modules/10-your-own-agent/solution"
REFUNDS = 200_000


def fill_books(workdir: Path) -> None:
    rows = ((f"b-{number}", f"B-{number}", "1.00", "T-1") for number in range(REFUNDS))
    with closing(load(SOLUTION, "books").Books(workdir)) as books, books.db.transaction() as db:
        db.executemany("INSERT INTO refunds VALUES (?, ?, ?, ?)", rows)


def run(scratch: Path) -> None:
    kettle, numbers = partial(python, "-m", "kettle"), itertools.count()
    ticket = partial(python, SOLUTION / "agent.py", "run", "T-203", "--workdir")
    fill_books(scratch / "full")
    times = race(
        {
            "kettle --version": partial(kettle, "--version"),
            "kettle new": lambda: kettle("new", scratch / f"agent-{next(numbers)}"),
            "kettle rubric": partial(kettle, "rubric", scratch / "agent-0", exit_code=1),
            "a ticket, on empty books": partial(ticket, scratch / "empty"),
            "a ticket, on full books": partial(ticket, scratch / "full"),
        }
    )
    for name, time in times.items():
        show(name, f"{time * 1000:.0f} ms")
    ratio = times["a ticket, on full books"] / times["a ticket, on empty books"]
    show(f"  {REFUNDS:,} refunds / none", f"{ratio:.2f}x", "1.5x", ratio <= 1.5)
