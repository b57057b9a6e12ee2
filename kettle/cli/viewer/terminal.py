"""Runs as lines of text."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections.abc import Iterator
from functools import cache

from ...parts.text import count, visible
from ..screen import paint
from .steps import TONES, Step
from .timeline import NO_END, Run, Timeline

MAX_TEXT = 300
COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "": "dim"}


class Printer:
    def __init__(self, bad_line: int | None, whole: bool) -> None:
        self.bad_line = bad_line
        self.whole = whole  # or else cut long texts
        self.width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        self.paint = cache(paint)  # a few labels come up thousands of times

    def run_lines(self, run: Run, margin: str = "") -> Iterator[str]:
        yield margin + paint(self._safe(_heading(run)), "bold")
        for item in run.items:
            if isinstance(item, Run):
                yield from self.run_lines(item, margin + "        | ")
            else:
                yield from self._step_lines(item, margin)
        if run.id and run.status == NO_END:
            label = self.paint(f"{NO_END:<8}", "yellow")
            yield f"{margin}{'':8}{label}  The run is still going, or it was killed."

    def _step_lines(self, step: Step, margin: str) -> Iterator[str]:
        if step.line == self.bad_line:
            yield margin + paint(f">>>>>>  line {step.line}: not verified from here on", "red")
        label = self.paint(f"{visible(step.label):<8}", COLOURS[TONES[step.kind]])
        indent = margin + " " * 18
        first, *rest = self._wrap(f"{step.tool} {step.text}" if step.tool else step.text, indent)
        yield f"{margin}{step.line:>6}  {label}  {first}"
        yield from (indent + text for text in rest)
        note = f"at {step.time} UTC, {step.note}" if step.label == "resumed" else step.note
        if note:
            yield from (indent + self.paint(text, "dim") for text in self._wrap(note, indent))

    def _wrap(self, text: str, indent: str) -> list[str]:
        text = self._safe(text)
        if self.width is None:
            return [text]
        room = max(30, self.width - len(indent))
        return [text] if len(text) <= room else textwrap.wrap(text, room) or [""]

    def _safe(self, text: str) -> str:
        if self.whole or len(text) <= MAX_TEXT:
            return visible(text)
        return f"{visible(text[:MAX_TEXT])} [{len(text) - MAX_TEXT:,} more: see --run]"


def _heading(run: Run) -> str:
    if not run.id:
        return "about the log"
    parts = [f"run {run.id}", run.agent, f"{run.time} UTC", f"${run.cost:.6f}"]
    if run.parent_id and not run.parents:
        parts.append(f"child of {run.parent_id}")
    return "  ".join(filter(None, parts))


def totals(timeline: Timeline) -> str:
    counts = timeline.counts
    return (
        f"{count(len(timeline.by_id), 'run')}, {count(counts['model calls'], 'model call')}, "
        f"{count(counts['tool calls'], 'tool call')}, {counts['denied']:,} denied, "
        f"${timeline.cost:.6f}"
    )
