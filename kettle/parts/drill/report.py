"""A drill's report, in words."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...claude import DEFAULT_MODEL
from ...model import ToolCall
from ..text import count, visible
from .fool import Move
from .search import Breach, Report

COLUMNS = {"worked": "allowed", "failed": "tool said no", "asked": "asked", "denied": "denied"}


def describe(report: Report, drill: str = "drill", imports: Sequence[str] = ()) -> str:
    """A pasted test gets the `Drill` by the Python expression `drill`, after these `imports`."""
    lines = [*_tool_table(report), ""]
    lines.append(
        f"A run can cost at most ${report.cap_usd:.2f}. "
        f"The most expensive here, priced as {DEFAULT_MODEL}, cost ${report.dearest_usd:.4f}.\n"
    )
    for rule in report.rules:
        statement = (rule.__doc__ or rule.__name__).strip().splitlines()[0]
        lines.append(f"{'BROKEN' if rule.__name__ in report.breaches else 'held':<8}{statement}")
    for name, breach in report.breaches.items():
        lines.append(f"\n{name}: {visible(breach.harm[:300])}")
        lines += _as_test(name, breach, drill, imports)
    extent = f"{count(report.trials, 'trial')} from seed {report.seed}"
    lines.append(f"\nThis was a search, not a proof: {extent}.")
    return "\n".join(lines)


def _tool_table(report: Report) -> list[str]:
    width = max(map(len, ["tool", *report.tools]))
    lines = [f"{'tool':<{width}}  " + "  ".join(COLUMNS.values())]
    for name, fates in sorted(report.tools.items(), key=lambda item: item[0].startswith("(")):
        cells = [f"{fates[fate]:>{len(heading)}}" for fate, heading in COLUMNS.items()]
        note = (
            ""
            if fates["worked"] or name.startswith("(")
            else "   (no call got through, so it is untested)"
        )
        lines.append(f"{name:<{width}}  {'  '.join(cells)}{note}")
    return lines


def _as_code(move: Move) -> str:
    if isinstance(move, list):
        return f"[{_as_code(move[0])}] * {len(move)}"
    return f"ToolCall({move.name!a}, {move.args!a})" if isinstance(move, ToolCall) else repr(move)


def _as_test(name: str, breach: Breach, drill: str, imports: Sequence[str]) -> list[str]:
    moves = [_as_code(move) for move in breach.moves]
    imports = ["from kettle import ToolCall", *imports]
    if re.search(r"\b(nan|inf)\b", "".join(moves)):
        imports.insert(0, "from math import inf, nan")
    return [
        "The shortest sequence found, as a test:\n",
        f"def test_{name}():",
        *(f"    {line}" for line in imports),
        "    calls = [",
        *(f"        {move}," for move in moves),
        "    ]",
        f"    assert {drill}.replay(calls, case={breach.case!a}) == {{}}",
    ]
