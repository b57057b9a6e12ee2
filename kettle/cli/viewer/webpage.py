"""Runs as one web page. They travel as JSON, and viewer.js draws only those that are in view."""

from __future__ import annotations

import json
from html import escape
from pathlib import Path

from ...parts.text import PARAGRAPHS, count, visible
from ..pages import page
from .steps import TONES, Step
from .timeline import Run, Timeline


def webpage(timeline: Timeline, runs: list[Run], name: str, verdict: str) -> str:
    data = {"runs": [_run(run) for run in runs], "badLine": timeline.verdict.line, "tones": TONES}
    children = sum(bool(run.parents) for run in timeline.by_id.values())
    body = _asset("viewer.html").format(
        name=escape(visible(name)),
        tone={"intact": "good", "torn": "warn"}.get(timeline.verdict.state, "bad"),
        verdict=escape(verdict[0].upper() + verdict[1:]),
        caveat=_caveat(timeline),
        runs=len(timeline.by_id) - children,
        children=f" <small>+ {count(children, 'child run')}</small>" if children else "",
        model_calls=timeline.counts["model calls"],
        tool_calls=timeline.counts["tool calls"],
        denied=timeline.counts["denied"],
        cost=timeline.cost,
        # With no "<" in it, no text of the log can close the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page(f"Runs in {visible(name)}", body, _asset("viewer.css"), _asset("viewer.js"))


def _caveat(timeline: Timeline) -> str:
    verdict = timeline.verdict
    if verdict.state != "intact":
        return "Nothing from that line on is verified."
    head = f'Head <code class="hash">{verdict.hash}</code>'
    return head if verdict.has_head else f"With no head file, a lost tail would not show. {head}"


def _run(run: Run) -> dict[str, object]:
    return {
        "id": visible(run.id),
        "time": visible(run.time),
        "agent": visible(run.agent),
        "task": visible(run.task[:300], PARAGRAPHS),
        "parent": "" if run.parents else visible(run.parent_id),
        "status": visible(run.status),
        "cost": f"{run.cost:.6f}",
        "items": [_run(item) if isinstance(item, Run) else _step(item, run) for item in run.items],
    }


def _step(step: Step, run: Run) -> tuple[object, ...]:
    """A list, not an object: there may be a million of them."""
    text, note = visible(step.text, PARAGRAPHS), visible(step.note, PARAGRAPHS)
    time = visible(step.time.removeprefix(run.time[:11]))  # the date, only once it has changed
    return step.line, step.kind, visible(step.label), visible(step.tool), text, note, time


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("ascii")
