"""Remakes docs/check.png and docs/viewer.png from real runs in a scratch kit: `make pictures`."""

from __future__ import annotations

import io
import json
import os
import pty
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from html import escape
from pathlib import Path

from playwright.sync_api import Browser

from kettle.cli.pages import page
from kettle.cli.picking import write_files
from kettle.course.downloads import kit_files
from kettle.course.lessons import Lesson, find_lesson
from kettle.errors import import_extra
from tests.headless import launch

ROOT = Path(__file__).resolve().parents[1]
WIDTH = 860
TERMINAL = """
body { padding: 0; } pre { margin: 0; padding: 20px 24px; border-radius: 0; background: #131716; }
.c1 { font-weight: 700; } .c2 { color: var(--muted); } .c31 { color: var(--bad); }
.c32 { color: var(--good); } .c33 { color: var(--warn); } .c36 { color: var(--accent); }
"""


def in_terminal(kit: Path, *words: object) -> str:
    """What Python prints to a terminal, colours included."""
    ours, theirs = pty.openpty()
    command, shown = [sys.executable, *map(str, words)], b""
    with subprocess.Popen(command, cwd=kit, stdout=theirs, env={"TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the program has ended
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    return shown.decode().replace("\r\n", "\n")


def save(png: bytes, name: str) -> None:
    """Save a picture with few colours, since every download carries these files."""
    pillow = import_extra("PIL.Image", "pillow")
    image = pillow.open(io.BytesIO(png)).convert("RGB")
    image.quantize(256).save(ROOT / "docs" / name, optimize=True)


def picture_check(browser: Browser, lesson: Lesson) -> None:
    """A learner has written the loop, and a tool that forgets to ask whose order it is."""
    (lesson.starter / "loop.py").write_bytes((lesson.solution / "loop.py").read_bytes())
    tool = (lesson.solution / "order_tools.py").read_text("utf-8")
    careless = tool.replace(' or order["customer_id"] != customer_id', "")
    (lesson.starter / "order_tools.py").write_text(careless, "utf-8")
    shown = escape(in_terminal(lesson.kit, "-m", "kettle", "check", "01"))
    coloured = re.sub(r"\x1b\[(\d+)m(.*?)\x1b\[0m", r'<span class="c\1">\2</span>', shown)
    body = f'<pre><span class="c36">$</span> python3 -m kettle check 01\n{coloured}</pre>'
    tab = browser.new_page(viewport={"width": WIDTH, "height": 600}, color_scheme="dark")
    tab.set_content(page("check", body, TERMINAL))
    save(tab.locator("pre").screenshot(), "check.png")


def picture_viewer(browser: Browser, lesson: Lesson) -> None:
    """Three tickets, under a policy that has no rule for one of the tools."""
    policy = json.loads((lesson.solution / "policy.json").read_bytes())
    del policy["tools"]["escalate"]
    (lesson.solution / "policy.json").write_text(json.dumps(policy))
    script = lesson.solution / "support_agent.py"
    in_terminal(lesson.kit, script, "T-001", "T-009", "T-007", "--price-as", "claude-opus-5-5")
    in_terminal(lesson.kit, "-m", "kettle", "show", "--html", "runs.html")
    tab = browser.new_page(viewport={"width": 1040, "height": 600})
    tab.goto((lesson.kit / "runs.html").as_uri())
    others = tab.locator(".run:not(:has(.denied))")
    others.evaluate_all("runs => runs.forEach((run) => (run.open = false))")
    save(tab.screenshot(full_page=True), "viewer.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, launch() as browser:
        write_files(kit_files([find_lesson("01", ROOT)]), Path(scratch))
        lesson = find_lesson("01", Path(scratch).resolve())
        picture_check(browser, lesson)
        picture_viewer(browser, lesson)


if __name__ == "__main__":
    main()
