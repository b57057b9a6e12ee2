"""Approvals: a pause, an answer and a resume, on a new workdir and on one with a long past"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Callable

from kettle import Agent, AuditLog, Policy, ScriptedModel, ToolCall, ToolRegistry
from kettle.parts.approvals import Approvals

from .measure import ROOT, medians, python, race, seconds, show

SCRIPT = ROOT / "modules/08-human-approval/solution/approval_agent.py"
PAST = 2000


def agent(workdir: Path, action: str) -> Agent:
    tools = ToolRegistry()
    tools.tool(name="pay")(lambda: "Paid.")
    model = ScriptedModel(lambda _, messages, __: "Ok." if messages[1:] else ToolCall("pay", {}))
    policy = Policy({"default": action})
    return Agent(model, tools, policy, audit=AuditLog(workdir / "audit.jsonl"))


def round_trips(approvals: Approvals, times: int = 20) -> None:
    """Always the very same call, which is the hardest case for finding a free id."""
    asking = agent(approvals.workdir, "ask")
    for _ in range(times):
        approvals.run(asking, "Pay.")
        request = approvals.decide(approvals.open_requests()[-1].id, True, "Ada")
        result = approvals.resume(request.id, lambda _: asking)
        assert result and result.outcomes[0].ran


def approve_g31(workdir: Path) -> float:
    python(SCRIPT, "free-test", "--workdir", workdir)
    (request,) = Approvals(workdir).open_requests()
    taken = seconds(partial(python, "-m", "kettle", "approve", request.id, "--workdir", workdir))
    assert "G-31" in (workdir / "payments.txt").read_text()
    return taken


def run(scratch: Path) -> None:
    new, old, unasked = (
        Approvals(scratch / "new"),
        Approvals(scratch / "old"),
        agent(scratch, "allow"),
    )
    round_trips(old, PAST)
    times = race(
        {
            "pause, approve and resume, in a new workdir": partial(round_trips, new),
            f"the same, after {PAST:,} others": partial(round_trips, old),
            "the same run, asking nobody": lambda: [unasked.run("Pay.") for _ in range(20)],
        }
    )
    for name, taken in times.items():
        show(name, f"{taken * 50:.2f} ms")
    fresh, aged, _ = times.values()
    show("  old / new workdir", f"{aged / fresh:.2f}x", "under 1.5x", aged / fresh < 1.5)

    asking = agent(old.workdir, "ask")
    for _ in range(1000):
        old.run(asking, "Pay.")
    listing = partial(python, "-m", "kettle", "approvals", "--workdir", old.workdir)
    commands: dict[str, Callable[[], float]] = {
        "kettle approve, until G-31 is paid": partial(approve_g31, scratch / "pottery"),
        "kettle approvals, with 1,000 waiting": lambda: seconds(listing),
        "one bare Python start": lambda: seconds(partial(python, "-c", "")),
    }
    for name, taken in medians(commands).items():
        show(name, f"{taken * 1000:.0f} ms")
