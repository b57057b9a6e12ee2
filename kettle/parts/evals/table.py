"""A report as a table for a person, or as JSON for a program."""

from __future__ import annotations

from typing import Any

from ...billing import usd_text
from ..text import PROSE, count, visible
from .scores import Report, Score, Tally
from .stats import interval

JSON_VERSION = 1


def as_text(report: Report, k: int, min_pass: float) -> str:
    problem = report.problem(min_pass)
    parts = [
        _table(report),
        [_summary(score, k) for score in report.scores] + _doubt(report),
        _reasons(report.scores[-1]),
        _worst(report),
        _cannot_judge(report),
        [f"FAILED: {problem}." if problem else "PASSED", f"Total cost: ${report.spent:.6f}"],
    ]
    return "\n\n".join("\n".join(visible(line, PROSE) for line in part) for part in parts if part)


def _table(report: Report) -> list[str]:
    """With two agents, each cell reads `baseline -> new`."""
    compares = len(report.scores) > 1
    rows = [["case", "passed", "calls", "cost", "change" if compares else "95% interval"]]
    for case, last in report.scores[-1].cases.items():
        cells = zip(*(_cells(score.cases[case]) for score in report.scores))
        note = report.change(case) if compares else _interval(last)
        rows.append([visible(case), *map(" -> ".join, cells), note])
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [" -> ".join(score.name for score in report.scores), *lines]


def _cells(tally: Tally) -> tuple[str, str, str]:
    """Calls and cost are for one trial, on average."""
    if not tally.trials:
        return "not run", "-", "-"
    calls, cost = tally.calls / tally.trials, tally.cost / tally.trials
    return f"{tally.passes}/{tally.trials}", f"{calls:.1f}", f"${cost:.4f}"


def _percent(share: float) -> str:
    """Rounding must not turn 999 of 1,000 into 100%."""
    text = f"{share:.0%}"
    return {"100%": ">99%", "0%": "<1%"}.get(text, text) if 0 < share < 1 else text


def _interval(tally: Tally) -> str:
    return " to ".join(map(_percent, interval(tally.passes, tally.trials)))


def _summary(score: Score, k: int) -> str:
    total, all_pass = score.total(), score.pass_hat(k)
    if not total.trials:
        return f"{score.name}: no trial was finished"
    rate = f"{_percent(total.passes / total.trials)} (95% interval {_interval(total)})"
    hat = f", pass^{k} {_percent(all_pass)}" if k > 1 and all_pass is not None else ""
    return f"{score.name}: passed {total.passes:,} of {count(total.trials, 'trial')}, {rate}{hat}"


def _doubt(report: Report) -> list[str]:
    doubtful = any(report.change(case).endswith("?") for case in report.scores[0].cases)
    return ["A change with ? may be chance. More --trials will tell."] if doubtful else []


def _cannot_judge(report: Report) -> list[str]:
    if not report.unjudged:
        return []
    reasons = ", and ".join(dict.fromkeys(report.unjudged.values()))
    is_all = len(report.unjudged) == len(report.scores[0].cases)
    where = "" if is_all else f" in {', '.join(report.unjudged)}"
    return [
        f"This eval cannot judge a prompt{where}.",
        f"The two system prompts differ, but {reasons}.",
        "To compare them, use --local, --live or a recording of both.",
    ]


def _reasons(score: Score) -> list[str]:
    """Each failing case's commonest reason."""
    return [
        f"{case}: {reason} ({count(times, 'trial')})"
        for case, tally in score.cases.items()
        for reason, times in tally.reasons.most_common(1)
    ]


def _worst(report: Report) -> list[str]:
    if not (worst := report.worst()):
        return []
    case, run = worst
    title = "Worst transcript" if run.failures else "Worst transcript (it passed)"
    # Indented, so that no line of an answer can pose as a line of the report.
    body = [*run.lines, *(f"failed: {reason}" for reason in run.failures)]
    lines = ["  " + line.replace("\n", "\n    ") for line in body]
    return [f"{title}: {case}, trial {run.trial}, run {run.run}", *"\n".join(lines).split("\n")]


def as_json(report: Report, k: int, min_pass: float) -> dict[str, Any]:
    problem, worst = report.problem(min_pass), report.worst()
    return {
        "version": JSON_VERSION,
        "passed": not problem,
        "problem": problem or None,
        "complete": report.is_complete,
        "cost_usd": usd_text(report.spent),
        "k": k,
        "agents": [
            {
                "name": score.name,
                **_figures(score.total()),
                "pass_hat_k": score.pass_hat(k),
                "cases": {
                    case: {**_figures(tally), "failures": dict(tally.reasons)}
                    for case, tally in score.cases.items()
                },
            }
            for score in report.scores
        ],
        "changes": {case: word for case in report.scores[0].cases if (word := report.change(case))},
        "unjudged": report.unjudged,
        "worst": worst
        and {
            "case": worst[0],
            "run": worst[1].run,
            "transcript": worst[1].lines,
            "failures": worst[1].failures,
        },
    }


def _figures(tally: Tally) -> dict[str, Any]:
    return {
        "trials": tally.trials,
        "passes": tally.passes,
        "interval": interval(tally.passes, tally.trials),
        "tool_calls": tally.calls,
        "cost_usd": usd_text(tally.cost),
    }
