"""Lesson 04's `desk.py run` on a Maildir of the 12 sample messages, and of 100 times as many"""

from __future__ import annotations

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from kettle.cli.picking import write_files

from .measure import ROOT, peak_megabytes, python, race, show

LESSON = ROOT / "modules" / "04-two-agents-one-inbox"
DESK = LESSON / "solution" / "desk.py"


def maildir(folder: Path, copies: int) -> Path:
    """Each copy of the sample has its own year, which makes its messages new ones."""
    files = {
        f"new/{copy}.{path.stem}": path.read_bytes().replace(b"Jan 2027", b"Jan %d" % (2027 + copy))
        for path in (LESSON / "data" / "inbox").glob("*.eml")
        for copy in range(copies)
    }
    write_files(files, folder)
    return folder


def work(inbox: Path, workdir: Path) -> str:
    return python(DESK, "run", "--inbox", inbox, "--workdir", workdir)


def afresh(inbox: Path, copies: int, workers: int = 1) -> None:
    workdir = Path(tempfile.mkdtemp(dir=inbox.parent))
    with ThreadPoolExecutor(workers) as pool:
        printed = "".join(pool.map(partial(work, inbox), [workdir] * workers))
    assert printed.count("[drafted]") == len(list(workdir.glob("drafts/*"))) == 8 * copies


def run(scratch: Path) -> None:
    small, medium, large = (maildir(scratch / f"inbox-{n}", n) for n in (1, 10, 100))
    words = (DESK, "run", "--inbox", large, "--workdir", scratch / "full")
    memory = peak_megabytes(*words)
    times = race(
        {
            "12 messages": partial(afresh, small, 1),
            "120 messages": partial(afresh, medium, 10),
            "1,200 messages": partial(afresh, large, 100),
            "1,200 messages, two workers": partial(afresh, large, 100, workers=2),
            "1,200 messages, all handled before": partial(python, *words),
        },
        rounds=3,
    )
    for name, time in times.items():
        show(name, f"{time * 1000:.0f} ms")
    show("peak memory on 1,200", f"{memory:.0f} MB")
    ratio = times["1,200 messages"] / times["12 messages"]
    show("  time for 100 times the mail", f"{ratio:.1f}x", "100x at most", ratio <= 100)
    # Starting Python hides growth in that ratio, so also compare what one more message costs.
    early = (times["120 messages"] - times["12 messages"]) / 108
    late = (times["1,200 messages"] - times["120 messages"]) / 1080
    show("  one more message, late / early", f"{late / early:.2f}x", "1.5x", late <= 1.5 * early)
