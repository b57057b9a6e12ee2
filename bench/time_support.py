"""lesson 01 and the learner's commands, from the sample up to a thousand times its size"""

from __future__ import annotations

import random
from functools import partial
from pathlib import Path

from kettle import AuditLog
from kettle.cli.picking import write_files
from kettle.course.downloads import kit_files
from kettle.course.lessons import all_lessons
from kettle.parts.tables import read_table

from .measure import ROOT, peak_megabytes, python, race, seconds, show
from .time_runtime import SCRIPT

QUESTIONS = ("Where is order {}?", "Hi, any news on {}? Thanks", "Has it been sent?")
READ_EVERY_COLUMN = "import sys, kettle.parts.tables as t; t.read_any_table(sys.argv[1])"


def run(scratch: Path) -> None:
    tickets(scratch)
    tables(scratch)
    full_workdir(scratch / "full")
    commands(scratch)


def shop(folder: Path, size: int) -> Path:
    """Ids, separators and dates unlike the sample's."""
    pick = random.Random(size)
    orders = ["Order ID;Customer ID;Status;Carrier;Tracking;ETA;Total"]
    asked = ["ticket_id;customer_id;text"]
    for n in range(size):
        eta, total = f"{pick.randint(1, 28)}.02.2027", f"{pick.randint(1, 9999)},{n % 100:02}"
        orders.append(f"#W{n:07};u{n};shipped;DHL;{pick.getrandbits(40)};{eta};{total}")
        asked.append(f"{n};u{n};{pick.choice(QUESTIONS).format(f'#W{n:07}')}")
    files = {"orders.csv": orders, "tickets.csv": asked}
    write_files({name: "\r\n".join(lines).encode() for name, lines in files.items()}, folder)
    return folder


def tickets(scratch: Path) -> None:
    times = {}
    for size in (12, 120, 12_000):
        data = shop(scratch / f"shop-{size}", size)
        times[size] = seconds(partial(python, SCRIPT, "--all", "--data", data, "--workdir", data))
        show(f"--all, {size:,} tickets and orders", f"{times[size]:.2f} s")
    ratio = times[12_000] / times[120]
    show("  12,000 / 120", f"{ratio:.0f}x", "within 100x", ratio <= 100)


def tables(scratch: Path) -> None:
    files = {size: shop(scratch / f"rows-{size}", size) / "orders.csv" for size in (2000, 200_000)}
    read = partial(read_table, columns=["order_id", "total"], key="order_id", numbers=["total"])
    times = race({str(size): partial(read, path) for size, path in files.items()}, rounds=3)
    small, large = (times[str(size)] / size * 1e6 for size in files)
    show("read_table, a row of 2,000 and of 200,000", f"{small:.1f} us, {large:.1f} us")
    small, large = (peak_megabytes("-c", READ_EVERY_COLUMN, path) for path in files.values())
    show(
        "  the memory for a row, with every column",
        f"{(large - small) * 2**20 / 198_000:.0f} bytes",
    )


def full_workdir(workdir: Path) -> None:
    with AuditLog(workdir / "audit.jsonl").open("0123456789abcdef") as log:
        for number in range(1_000_000):
            log.write("tool_result", {"id": f"call_{number}", "content": "It has shipped."})
    words = (SCRIPT, "T-001", "--workdir", workdir)
    verifying = partial(python, "-m", "kettle", "verify", workdir / "audit.jsonl")
    times = race({"ticket": partial(python, *words), "verify": verifying}, rounds=3)
    figure = f"{times['ticket']:.2f} s, {peak_megabytes(*words):.0f} MB"
    show("T-001 after a million records", figure)
    ratio = times["ticket"] / times["verify"]
    show("  against verifying them once", f"{ratio:.2f}x", "about 1x", ratio < 1.25)


def commands(scratch: Path) -> None:
    kit = scratch / "kit"
    write_files(kit_files(all_lessons(ROOT)), kit)
    for command in ("list", "hint 01 2", "diff 01", "reset 01", "init copy", "zip"):
        work = partial(python, "-m", "kettle", *command.split(), cwd=kit)
        show(f"kettle {command}", f"{race({command: work}, rounds=3)[command] * 1000:.0f} ms")
