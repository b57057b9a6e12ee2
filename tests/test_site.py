import re
import shutil
import threading
import zipfile
from functools import partial
from hashlib import sha256
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from kettle.cli.picking import write_files
from kettle.course.lessons import all_lessons, find_lesson
from website.console import console_block
from website.text import relink, tidy

from browser import PHONE, scrolls_sideways
from support import ROOT, python, unpack

pytest.importorskip("zensical")
pytest.importorskip("mmdr")

LESSONS = all_lessons(ROOT)
FIRST = LESSONS[0]
FIRST_PAGE = f"modules/{FIRST.name}/index.html"
SUPPORT = find_lesson("01", ROOT)  # the first lesson that has data
SUPPORT_PAGE = f"modules/{SUPPORT.name}/index.html"
SUB_PATH = "/a%20school/agents/"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *words):
        pass


def build(out, *words, kit=ROOT):
    return python("-m", "website", "--out", out, *words, cwd=kit, PYTHONPATH=str(ROOT))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    out = tmp_path_factory.mktemp("www") / unquote(SUB_PATH).strip("/")
    done = build(out)
    assert done.returncode == 0, done.stderr
    return out


@pytest.fixture(scope="module")
def url(site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parents[1])) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


def tab_to(tab, selector):
    for _ in range(200):
        tab.keyboard.press("Tab")
        if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise AssertionError(f"Tab never reaches {selector}")


def test_every_link_and_file_is_there_and_relative(site):
    pages = list(site.rglob("*.html"))
    assert len(pages) == 2 + len([*ROOT.glob("modules/*/*.md"), *ROOT.glob("docs/**/*.md")])
    for page in pages:
        for tag, link in re.findall(
            r'<(\w+)[^<>]*? (?:href|src)="([^"#]+)', page.read_text("utf-8")
        ):
            if not (tag == "a" and re.match(r"https?:|mailto:", link)):
                assert not link.startswith("/"), (page, link)
                assert (page.parent / unquote(link)).exists(), (page, link)
    sums = (site / "downloads/SHA256SUMS").read_text().splitlines()
    for digest, name in map(str.split, sums):
        assert sha256((site / "downloads" / name).read_bytes()).hexdigest() == digest


def test_every_lesson_has_all_its_parts(site):
    syllabus = (site / "index.html").read_text("utf-8")
    for lesson in LESSONS:
        text = (lesson.folder / "README.md").read_text("utf-8")
        html = (site / "modules" / lesson.name / "index.html").read_text("utf-8")
        shown = re.sub(r"<code.*?</code>", "", html.partition("<article")[2], flags=re.S)
        assert f'data-lesson="{lesson.name}"' in syllabus
        assert f"downloads/{lesson.name}.zip" in shown
        assert shown.count('class="diagram"') == text.count("```mermaid") > 0
        assert shown.count("<details") == text.count("<details")
        assert shown.count('class="tick"') == len(re.findall(r"^## \d+\. ", text, re.M))
        assert shown.count("<fieldset") == len(lesson.settings["quiz"])
        assert not re.search(r"<!--|```|\|--|\*\*", shown), f"raw Markdown in {lesson.name}"


def test_a_lesson_by_keyboard_alone(url, tab):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.goto(url + FIRST_PAGE)
    press = tab.keyboard.press
    assert tab.evaluate("document.querySelector('.diagram img').naturalWidth") > 100
    tab_to(tab, ".md-skip")
    press("Enter")
    answer = tab.locator("article details p").first
    assert not answer.is_visible()
    tab_to(tab, "article summary")
    press("Enter")
    assert answer.is_visible()
    tab_to(tab, ".console button")
    press("Enter")
    assert tab.evaluate("navigator.clipboard.readText()") == "python3 --version"
    tab_to(tab, ".tick input")
    press("Space")
    tab_to(tab, ".quiz input")
    for number, question in enumerate(FIRST.settings["quiz"]):
        press("Space")
        for _ in range("abcd".index(question["answer"]) + (number == 0)):  # the first is wrong
            press("ArrowDown")
        press("Tab")
    press("Enter")
    assert tab.inner_text(".score").startswith("4 of 5: passed")
    assert FIRST.settings["quiz"][0]["why"] in tab.inner_text(".wrong .why")
    press("Tab")
    press("Enter")  # start again, and do worse
    for question in tab.locator(".quiz fieldset").all():
        question.locator(
            f"input:not([value={question.get_attribute('data-answer')}])"
        ).first.check()
    press("Enter")
    assert tab.inner_text(".score") == "0 of 5: not passed yet. Your best is 4."
    tab.reload()
    assert tab.locator(".tick :checked").count() == 1
    tab.goto(url)
    progress = tab.inner_text(f".progress[data-lesson='{FIRST.name}']")
    assert re.fullmatch(r"1 of \d+ sections . quiz: 4 right, passed", progress)


def test_search_and_the_menu_on_a_phone_by_keyboard(url, tab):
    tab.set_viewport_size(PHONE)
    tab.goto(url)
    tab.get_by_placeholder("Search").wait_for(state="attached")  # once the index has loaded
    tab_to(tab, "[for=__search]")
    tab.keyboard.press("Enter")
    tab.locator("input:focus").wait_for()
    tab.keyboard.insert_text("Masala")  # at once, so that no result is for half of the word
    tab.locator(f"a[href*='{FIRST_PAGE}#']", has_text="Masala").first.wait_for()
    tab.keyboard.press("Enter")
    tab.wait_for_url(re.compile(r"\.html.*#"))
    assert "Masala" in tab.inner_text("article")
    assert not scrolls_sideways(tab)
    tab.goto(url)
    tab_to(tab, "[for=__drawer]")
    tab.keyboard.press("Enter")
    tab_to(tab, f".md-nav a[href$='{FIRST_PAGE}']")
    tab.keyboard.press("Enter")
    tab.wait_for_url(url + FIRST_PAGE)


def test_saved_progress_opens_and_damaged_progress_does_no_harm(url, tab):
    tab.goto(url + SUPPORT_PAGE)
    sample = (ROOT / "tests/formats/site-progress/v1.json").read_text()
    for saved, ticks in ((sample, 3), ("{", 0), (sample.replace("[1,2,4]", "7"), 0)):
        tab.evaluate(
            "pair => localStorage.setItem(...pair)", [f"kettle-progress:{SUB_PATH}", saved]
        )
        tab.reload()
        assert tab.locator(".tick :checked").count() == ticks


def test_a_rebuild_without_solutions_leaves_none_behind_and_a_failure_loses_nothing(site, tmp_path):
    kit, out = unpack(tmp_path / "kit", "01"), shutil.copytree(site, tmp_path / "out")
    (kit / "agentic-systems").mkdir()
    shutil.copy(kit / "README.md", kit / "agentic-systems")
    shutil.rmtree(kit / "docs")
    settings = kit / "modules" / SUPPORT.name / "lesson.json"
    choice = '"choices": ["<img src=x> *can*", '
    settings.write_text(re.sub(r'"choices": \[\s*', choice, settings.read_text(), count=1))
    (out / "CNAME").write_text("kept")
    assert build(out, "--no-solutions", kit=kit).returncode == 0
    for download in out.rglob("*.zip"):
        names = zipfile.ZipFile(download).namelist()
        assert not [name for name in names if re.search("/modules/.*/solution/", name)]
    assert "&lt;img src=x&gt; *can*" in (out / SUPPORT_PAGE).read_text("utf-8")

    refused = build(kit, kit=kit)
    assert (refused.returncode, "not a course site" in refused.stderr) == (2, True)
    settings.with_name("README.md").write_text("# A\n\n```mermaid\nflowchart LR\n a --> [\n```\n")
    broken = build(out, kit=kit)
    assert (broken.returncode, f"{SUPPORT.name}/README.md: " in broken.stderr) == (2, True)
    assert (out / SUPPORT_PAGE).exists() and (out / "CNAME").exists()


def test_the_site_holds_nobodys_own_data(tmp_path):
    kit, out = unpack(tmp_path / "kit", "01"), tmp_path / "out"
    shutil.rmtree(kit / "docs")
    strays = ["docs/invoice.txt", "docs/invoice.png", f"modules/{SUPPORT.name}/invoice.png"]
    write_files(dict.fromkeys(strays, b"real"), kit)
    write_files({"agentic-systems/README.md": (kit / "README.md").read_bytes()}, kit)
    done = build(out, kit=kit)
    assert done.returncode == 0 and all(f"Left out {name}" in done.stderr for name in strays)
    assert list(out.rglob("invoice*")) == []
    write_files({f"modules/{SUPPORT.name}/data/orders.csv": b"real"}, kit)
    refused = build(out, kit=kit)
    assert refused.returncode == 1 and "orders.csv" in refused.stderr
    assert build(out, "--with-my-data", kit=kit).returncode == 0
    assert len(list(out.rglob("invoice*"))) == len(strays)


def test_a_console_block_copies_only_its_commands():
    html = console_block('$ echo "<b>" \\\n  --more\n$0.25 <i>\n$ ls')
    assert unescape(re.search(r'data-copy="([^"]*)"', html)[1]) == 'echo "<b>" \\\n  --more\nls'
    assert "<i>" not in html


def test_text_is_changed_only_outside_code():
    code = "`<!-- a -->`\n\n```text\n<!-- b -->\n[c](gone.py)\n```\n"
    assert tidy(f"<!-- solve 2 -->{code}<!-- not on the site -->\nA clone.\n") == code
    assert tidy("Two:\n- one.\n- two\n") == "Two:\n\n- one.\n- two\n"
    assert tidy("1. a\n\n   ```\n   b\n   ```\n2. c") == "1. a\n\n    ```\n    b\n    ```\n\n2. c"
    places = {"docs/a.md": "docs/a.md", "m/README.md": "m/index.md"}
    text = "[`m`](../m/#top) [code](../x.py) [web](https://example.org)"
    changed = "[`m`](../m/index.md#top) code [web](https://example.org)"
    assert relink(code + text, "docs/a.md", places) == code + changed
