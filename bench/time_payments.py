"""The payment check: an attempt on new and old books, and commands on small and large data"""

from __future__ import annotations

import itertools
import shutil
import time
from functools import partial
from pathlib import Path
from typing import Any

from kettle.lab import load
from kettle.parts.records import append_line

from .measure import ROOT, python, race, seconds, show

LESSON = ROOT / "modules" / "07-payment-check"
SCRIPT = LESSON / "solution" / "payment_agent.py"
NUMBERS = itertools.count(1)
EMAIL = "From: Firm {0} <a@b.example>\nSubject: Invoice F-{0}\n\nPay 5 euros to account A{0}00.\n\n"


def pay_100(check: Any) -> None:
    for number in itertools.islice(NUMBERS, 100):
        request = {"supplier": "Clay Co", "invoice": f"N-{number}", "amount": "0.01"}
        assert check.pay({**request, "account": "NL00CLAY0000111122"}).ok


def two_lines_100(folder: Path) -> None:
    """The least that a payment can cost: two synced lines, with no rules and no commit point."""
    for name in ("record", "payments") * 100:
        append_line(folder / name, "x" * 100)


def add_history(check: Any, attempts: int) -> None:
    """One supplier's payments, an hour apart."""
    sql = "INSERT INTO attempts VALUES (NULL, ?, 'paid', 'clay co', 'A', ?, 1, '', '', 1)"
    with check.books.db.transaction() as db:
        db.executemany(sql, ((time.time() - 3600 * n, f"OLD-{n}") for n in range(attempts)))
        load(LESSON / "solution", "likeness").file_payments(check.books.db)


def shop(folder: Path, size: int) -> Path:
    folder.mkdir()
    rows = "".join(f"Firm {n},A{n}00,1000\n" for n in range(size))
    (folder / "suppliers.csv").write_text(f"supplier,account,limit_eur\n{rows}")
    (folder / "inbox.txt").write_text("".join(map(EMAIL.format, range(size))))
    return folder


def run(scratch: Path) -> None:
    open_check = load(LESSON / "solution", "payment_check").PaymentCheck
    new, old = (open_check(LESSON / "data/suppliers.csv", scratch / n) for n in ("new", "old"))
    add_history(old, 200_000)
    times = race(
        {
            "a payment, on new books": partial(pay_100, new),
            "a payment, after 200,000 others": partial(pay_100, old),
            "two synced lines alone": partial(two_lines_100, scratch),
        }
    )
    for name, taken in times.items():
        show(name, f"{taken * 10:.2f} ms")
    fresh, aged, _ = times.values()
    show("  old / new books", f"{aged / fresh:.2f}x", "under 1.5x", aged / fresh < 1.5)

    free_test = partial(python, SCRIPT, "free-test", "--workdir", scratch / "free")
    for name, taken in race(
        {"free-test": free_test, "one bare Python start": partial(python, "-c", "")}
    ).items():
        show(name, f"{taken * 1000:.0f} ms")
    each = []
    for size in (200, 2000):
        data, work = shop(scratch / f"data-{size}", size), scratch / "real"
        command = partial(python, SCRIPT, "run", "--data", data, "--workdir", work)
        each.append(seconds(command) / size)
        assert len((work / "payments.txt").read_bytes().splitlines()) == size
        show(f"run, {size:,} suppliers and emails", f"{each[-1] * 1000:.2f} ms an email")
        show("  again, with nothing new", f"{seconds(command) * 1000:.0f} ms")
        shutil.rmtree(work)
    show(
        "  large / small, each email",
        f"{each[1] / each[0]:.2f}x",
        "under 1.5x",
        each[1] < 1.5 * each[0],
    )
