"""The instructor's page: how the class scored, which TODOs it failed, and how."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from html import escape
from pathlib import Path

from ...cli.pages import page
from ...parts.text import PROSE, count, visible
from ..checking import Finding
from ..lessons import Exercise, Lesson
from .feedback import notes, reason
from .grader import Grade

Row = tuple[int, Grade]  # the number is the student's anchor on the page
ASSETS = ("report.css", "report.js")
FILTERS = """<p class="filters">
<input type="search" id="name" aria-label="Find a student" placeholder="Find a student">
<label><input type="checkbox" id="flagged"> Only those to look at</label>
<span class="muted" id="shown" role="status"></span></p>"""


def report(grades: list[Grade], lesson: Lesson, setting: str) -> str:
    rows = list(enumerate(grades))
    title = f"{lesson.number} {lesson.title}"
    body = f"""<main>
<h1>{escape(title)}</h1>
<p class="muted">Class report. {escape(setting)}</p>
{_tiles(grades, len(lesson.todos))}
<h2>Scores</h2>
{_distribution(grades, len(lesson.todos))}
<h2>Where the class went wrong</h2>
{"".join(_todo(todo, rows) for todo in lesson.todos)}
<h2>Students</h2>
{FILTERS}
<div class="card list">{"".join(_student(row, lesson) for row in rows)}</div>
</main>"""
    style, script = (Path(__file__).with_name(name).read_text("ascii") for name in ASSETS)
    return page(f"Grades: {title}", body, style, script)


def _tiles(grades: list[Grade], most: int) -> str:
    scores = [grade.score for grade in grades]
    tiles = {
        "Submissions": f"{len(grades):,}",
        "Mean": f"{statistics.mean(scores):.1f} of {most}",
        "Median": f"{statistics.median(scores):g} of {most}",
        "Full marks": f"{scores.count(most):,}",
        "To look at": f"{sum(bool(grade.flag) for grade in grades):,}",
    }
    cells = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in tiles.items())
    return f'<dl class="tiles">{cells}</dl>'


def _bar(part: int, whole: int) -> str:
    return f'<svg class="bar" aria-hidden="true"><rect width="{part / whole:.1%}" rx="3"/></svg>'


def _distribution(grades: list[Grade], most: int) -> str:
    students = Counter(grade.score for grade in grades)
    rows = "".join(
        f'<tr><th scope="row">{score} of {most}</th>'
        f"<td>{_bar(students[score], max(students.values()))}</td>"
        f'<td class="number">{count(students[score], "student")}</td></tr>'
        for score in range(most, -1, -1)
    )
    return f'<div class="card"><table id="scores" aria-label="Scores">{rows}</table></div>'


def _todo(todo: Exercise, rows: list[Row]) -> str:
    ways: dict[str, list[tuple[Row, Finding]]] = defaultdict(list)
    for number, grade in rows:
        finding = next(finding for finding in grade.todos if finding.number == todo.number)
        if not finding.passed:
            ways[_how(finding, grade)].append(((number, grade), finding))
    passed = len(rows) - sum(map(len, ways.values()))
    commonest = sorted(ways, key=lambda how: -len(ways[how]))
    return f"""<section class="card todo" id="todo-{todo.number}">
<header><h3>TODO {todo.number}: {escape(todo.title)}</h3>
<span class="muted">{passed:,} of {len(rows):,} passed</span></header>
{_bar(passed, len(rows))}{"".join(_way(how, ways[how]) for how in commonest)}</section>"""


def _how(finding: Finding, grade: Grade) -> str:
    """One line that is the same for everyone who made the same mistake."""
    if finding.waits_for:
        return reason(finding)
    if place := grade.private.get(finding.number):
        return f"A private test: {place}"
    if finding.unwritten:
        return "Not written"
    if finding.cause in ("wrong result", "exception"):
        first = visible(finding.message.partition("\n")[0][:200], PROSE)
        return first.partition(":")[0] if finding.cause == "exception" else first
    return finding.cause.capitalize()


def _way(how: str, failures: list[tuple[Row, Finding]]) -> str:
    links = [f'<a href="#s{n}"><bdi>{escape(g.student)}</bdi></a>' for (n, g), _ in failures]
    (_, first), finding = failures[0]
    example = ""
    if finding.file and not finding.waits_for and not finding.unwritten:
        example = f'<p class="muted">What <bdi>{escape(first.student)}</bdi> is told:</p>'
        example += f"<pre>{escape(reason(finding))}</pre>"
    summary = f'<span class="badge">{len(failures):,}</span><span class="grow">{escape(how)}</span>'
    return f"<details><summary>{summary}</summary><p>{', '.join(links)}</p>{example}</details>"


def _student(row: Row, lesson: Lesson) -> str:
    number, grade = row
    flag = f'<span class="badge warn">{escape(grade.flag)}</span>' if grade.flag else ""
    marks = "".join(
        f'<i class="{"good" if f.passed else "bad"}">{f.number}</i>' for f in grade.todos
    )
    told = "".join(f'<p class="notice warn">{escape(note)}</p>' for note in notes(grade))
    for finding in grade.todos:
        if why := reason(finding):
            title = f"TODO {finding.number}: {lesson.todo(finding.number).title}"
            told += f"<p>{escape(title)}</p><pre>{escape(why)}</pre>"
    return f"""<details class="student"><summary id="s{number}">
<bdi class="grow">{escape(grade.student)}</bdi>{flag}
<span class="marks" aria-hidden="true">{marks}</span><b>{grade.score} of {len(grade.todos)}</b>
</summary><p class="muted">Handed in: {escape(grade.source)}</p>{told}</details>"""
