"""What the site adds to the course's own text: downloads, steps to tick, and the quiz."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from kettle.course.downloads import TOP
from kettle.course.lessons import Lesson
from kettle.course.progress import QUIZ_PASS

from .text import outside_code


def lesson_page(lesson: Lesson, text: str) -> str:
    zips = {"Download this lesson": lesson.name, "The whole course": TOP}
    if pack := lesson.settings.get("pack"):
        zips["Only the data"] = pack["name"]
    title, _, rest = text.lstrip().partition("\n")
    bar = _download_bar(zips, "../../", _progress(lesson))
    return "\n\n".join([title, bar, _with_ticks(f"{rest}\n## Check yourself"), _quiz(lesson)])


def no_code_page(lesson: Lesson, text: str) -> str:
    title, _, rest = text.lstrip().partition("\n")
    zips = {
        "Download the data": lesson.settings["pack"]["name"],
        "Download the lesson": lesson.name,
    }
    return "\n\n".join([title, _download_bar(zips, "../../", ""), rest])


def syllabus_page(lessons: list[Lesson], text: str) -> str:
    """Each lesson's name becomes a link. One that the syllabus lacks is added at its end."""
    for lesson in lessons:
        link = f"[{_name(lesson)}](modules/{lesson.name}/index.md) {_progress(lesson)}"
        named = rf"\[[^][]+\]\(modules/{lesson.name}/index.md\)|(?<!\[)`{lesson.name}`"
        before, *after = re.split(named, text, maxsplit=1)
        text = f"{before}{link}{after[0]}" if after else f"{text}\n\n{link}"
    title, opening, rest = text.lstrip().split("\n\n", 2)
    bar = _download_bar({"Download the course": TOP}, "", "")
    unzip = f"Unzip it, and open a terminal in the folder `{TOP}`."
    return "\n\n".join([title, opening, bar, unzip, rest])


def downloads_page(sizes: dict[str, int]) -> str:
    rows = [
        f"| [{name}](downloads/{name}) | {size / 1000:,.0f} kB |" for name, size in sizes.items()
    ]
    return "\n".join(
        [
            "# Downloads\n",
            f"`{TOP}.zip` is the whole course. A lesson's zip holds all that this lesson needs.",
            "[SHA256SUMS](downloads/SHA256SUMS) has their checksums.\n",
            "| File | Size |\n|---|--:|",
            *rows,
        ]
    )


def _name(lesson: Lesson) -> str:
    return f"{lesson.number}. {escape(lesson.title)}"


def _download_bar(zips: dict[str, str], way_up: str, more: str) -> str:
    links = "".join(
        f'<a class="md-button" href="{way_up}downloads/{name}.zip" download>{words}</a>'
        for words, name in zips.items()
    )
    return f'<div class="downloads" data-search-exclude>{links}{more}</div>'


def _progress(lesson: Lesson) -> str:
    """course.js fills it in from what the browser has saved."""
    text = (lesson.folder / "README.md").read_text("utf-8-sig")
    steps = _with_ticks(f"{text}\n## End").count('class="tick"')
    facts = f'data-lesson="{lesson.name}" data-steps="{steps}" data-pass="{QUIZ_PASS}"'
    return f'<span class="progress" {facts}>{lesson.minutes} minutes</span>'


def _with_ticks(text: str) -> str:
    """A box at the end of each numbered step, which is where the next heading begins."""
    step = None

    def change(heading: re.Match[str]) -> str:
        nonlocal step
        ended, step = step, heading["step"]
        if ended is None:
            return heading[0]
        box = f'<label><input type="checkbox" value="{ended}"> Section {ended} is done</label>'
        return f'\n<div class="tick" data-search-exclude>{box}</div>\n\n{heading[0]}'

    return outside_code(r"^## (?:(?P<step>\d+)\. )?", change, text)


def _quiz(lesson: Lesson) -> str:
    questions = lesson.settings["quiz"]
    return (
        f"{QUIZ_PASS} right of {len(questions)} is a pass. Your result stays in this browser.\n\n"
        f'<form class="quiz" data-lesson="{lesson.name}" data-search-exclude>'
        + "".join(_question(number, question) for number, question in enumerate(questions, 1))
        + '<div class="downloads"><button class="md-button">Check my answers</button>'
        '<button class="md-button" type="reset">Start again</button></div>'
        '<p class="score" role="status"></p></form>\n'
    )


def _question(number: int, question: dict[str, Any]) -> str:
    choices = "".join(
        f'<label><input type="radio" name="q{number}" value="{letter}" required>'
        f"<span>{escape(choice)}</span></label>"
        for letter, choice in zip("abcd", question["choices"])
    )
    return (
        f'<fieldset data-answer="{question["answer"]}">'
        f"<legend>{number}. {escape(question['question'])}</legend>{choices}"
        f'<p class="why" hidden><b></b> {escape(question["why"])}</p></fieldset>'
    )
