"""What the site adds to the course's own text: downloads, steps to tick, and the quiz."""

from __future__ import annotations

import re
from html import escape
from typing import Any

from kettle.course.downloads import TOP
from kettle.course.lessons import Lesson
from kettle.course.progress import QUIZ_PASS

from .prompts import mark_prompts
from .text import outside_code

UNZIP = (
    "To unzip it on a Mac, double-click it. On Windows, right-click it and choose **Extract All**. "
    f"You get a folder called `{TOP}`, which may lie inside another one. It holds the folders "
    "`kettle` and `modules`. Open a terminal in that folder, and type every command there."
)
# A Mac and Windows both unzip into a new folder, so "unzip it in the same place" would not do.
ADD_A_LESSON = """<details markdown="1"><summary>If you already have that folder</summary>

Look in its folder `modules`. If `{name}` is there and holds a folder called `starter`, you need no
download. If not, add this lesson to your folder:

1. Unzip the download somewhere else, and open a terminal in the new folder.
2. Type `python3 -m kettle init` and a space, drag your old folder into the window, and press
   Enter. On Windows, type `py` in place of `python3`.
3. Carry on in your old folder. It now has this lesson, and every file that you edited is kept.

</details>"""


def lesson_page(lesson: Lesson, text: str) -> str:
    zips = {"Download this lesson": lesson.name, "The whole course": TOP}
    if pack := lesson.settings.get("pack"):
        zips["Only the data"] = pack["name"]
    title, _, rest = text.lstrip().partition("\n")
    bar = download_bar(zips, "../../", progress(lesson))
    steps = _with_ticks(f"{rest}\n## Check yourself")
    return "\n\n".join([title, bar, _setting_up(lesson), steps, _quiz(lesson)])


def no_code_page(lesson: Lesson, text: str) -> str:
    title, _, rest = text.lstrip().partition("\n")
    zips = {"Download the lesson": lesson.name}
    if pack := lesson.settings.get("pack"):
        zips = {"Download the data": pack["name"], **zips}
    return "\n\n".join([title, download_bar(zips, "../../"), mark_prompts(rest)])


def download_bar(zips: dict[str, str], way_up: str, more: str = "") -> str:
    links = "".join(
        f'<a class="md-button" href="{way_up}downloads/{name}.zip" download>{words}</a>'
        for words, name in zips.items()
    )
    return f'<div class="downloads" data-search-exclude>{links}{more}</div>'


def progress(lesson: Lesson) -> str:
    """A note of the lesson's minutes, which course.js replaces with the reader's progress."""
    text = (lesson.folder / "README.md").read_text("utf-8-sig")
    # A step gets its box at the next heading, so the last step needs one after it.
    steps = _with_ticks(f"{text}\n## End").count('class="tick"')
    facts = f'data-lesson="{lesson.name}" data-steps="{steps}" data-pass="{QUIZ_PASS}"'
    return f'<span class="progress" {facts}>{lesson.minutes} minutes</span>'


def _setting_up(lesson: Lesson) -> str:
    get = "Download this lesson or the whole course. Either one is a zip file."
    words = f"{get} {UNZIP}\n\n{ADD_A_LESSON.format(name=lesson.name)}"
    return f'<div class="setting-up" markdown="1" data-search-exclude="">\n\n{words}\n\n</div>'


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
        f'<form class="quiz" data-lesson="{lesson.name}" autocomplete="off" data-search-exclude>'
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
