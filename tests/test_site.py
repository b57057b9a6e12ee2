"""Building the site. test_site_pages.py and test_site_progress.py use it in a browser."""

import re
import shutil
import zipfile
from hashlib import sha256
from html import unescape
from urllib.parse import unquote

from kettle.cli.picking import write_files
from website.console import console_block
from website.navigation import manual
from website.prompts import mark_prompts, prompt_block
from website.text import relink, tidy

from built_site import LESSONS, SUPPORT, SUPPORT_PAGE, build, small_kit
from support import ROOT


def test_every_link_and_file_is_there_and_relative(site):
    pages = list(site.rglob("*.html"))
    assert len(pages) == 3 + len([*ROOT.glob("modules/*/*.md"), *ROOT.glob("docs/**/*.md")])
    for page in pages:
        for tag, link in re.findall(
            r'<(\w+)[^<>]*? (?:href|src|srcset)="([^"#]+)', page.read_text("utf-8")
        ):
            if not (tag == "a" and re.match(r"https?:|mailto:", link)):
                assert not link.startswith("/"), (page, link)
                assert (page.parent / unquote(link)).exists(), (page, link)
    sums = (site / "downloads/SHA256SUMS").read_text().splitlines()
    for digest, name in map(str.split, sums):
        assert sha256((site / "downloads" / name).read_bytes()).hexdigest() == digest


def test_every_lesson_has_all_its_parts(site):
    syllabus = (site / "syllabus.html").read_text("utf-8")
    for lesson in LESSONS:
        text = (lesson.folder / "README.md").read_text("utf-8")
        html = (site / "modules" / lesson.name / "index.html").read_text("utf-8")
        shown = re.sub(r"<code.*?</code>", "", html.partition("<article")[2], flags=re.S)
        assert f'data-lesson="{lesson.name}"' in syllabus
        assert f"downloads/{lesson.name}.zip" in shown and "To unzip it" in shown
        assert shown.count('class="diagram"') == text.count("```mermaid") > 0
        assert shown.count("<details") == text.count("<details") + 1  # how to add a lesson
        assert shown.count('class="tick"') == len(re.findall(r"^## \d+\. ", text, re.M))
        assert shown.count("<fieldset") == len(lesson.settings["quiz"])
        assert not re.search(r"<!--|```|\|--|\*\*", shown), f"raw Markdown in {lesson.name}"


def test_a_rebuild_without_solutions_leaves_none_behind_and_a_failure_loses_nothing(site, tmp_path):
    kit, out = small_kit(tmp_path / "kit"), shutil.copytree(site, tmp_path / "out")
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
    kit, out = small_kit(tmp_path / "kit"), tmp_path / "out"
    strays = ["docs/invoice.txt", "docs/invoice.png", f"modules/{SUPPORT.name}/invoice.png"]
    write_files(dict.fromkeys(strays, b"real"), kit)
    done = build(out, kit=kit)
    assert done.returncode == 0 and all(f"Left out {name}" in done.stderr for name in strays)
    assert list(out.rglob("invoice*")) == []
    write_files({f"modules/{SUPPORT.name}/data/orders.csv": b"real"}, kit)
    refused = build(out, kit=kit)
    assert refused.returncode == 1 and "orders.csv" in refused.stderr
    assert build(out, "--with-my-data", kit=kit).returncode == 0
    assert len(list(out.rglob("invoice*"))) == len(strays)


def test_a_new_lesson_and_a_page_with_no_place_are_in_the_menu(tmp_path):
    kit, out = small_kit(tmp_path / "kit"), tmp_path / "out"
    shutil.copytree(kit / "modules" / SUPPORT.name, kit / "modules/42-new")
    names = ["a-new-page", "mcp-client", "guard", "mcp"]
    write_files({f"docs/{name}.md": f"# {name}".encode() for name in names}, kit)
    done = build(out, kit=kit)
    assert done.returncode == 0, done.stderr
    menu, _, home = (out / "index.html").read_text("utf-8").partition("<article")
    assert re.findall(r'<a href="(?:\./)?docs/([\w-]+)', menu) == names[::-1]
    assert "modules/42-new/index.html" in menu and "modules/42-new/index.html" in home
    assert "There are 2 lessons" in home
    assert "42-new.zip" in (out / "downloads.html").read_text("utf-8")


def test_a_route_without_code_needs_no_pack_and_counts_only_in_a_lesson(tmp_path):
    kit, out = small_kit(tmp_path / "kit"), tmp_path / "out"
    assert "pack" not in SUPPORT.settings
    folders = [f"modules/{SUPPORT.name}", "modules/not-a-lesson", "docs"]
    write_files({f"{folder}/no-code.md": b"# Without code\n\nAsk." for folder in folders}, kit)
    done = build(out, kit=kit)
    assert done.returncode == 0, done.stderr
    pages = [out / folder / "no-code.html" for folder in folders]
    assert [page.exists() for page in pages] == [True, False, True]
    assert ["Download the" in page.read_text("utf-8") for page in pages[::2]] == [True, False]


def test_the_manual_passes_over_pages_that_are_not_there():
    files = ["docs/tools.md", "docs/check.png", "docs/runtime.md", "index.md"]
    assert manual(files) == {"The basics": ["docs/runtime.md", "docs/tools.md"]}


def test_a_prompt_is_joined_only_where_a_sentence_was_broken():
    long = "word " * 15 + "<b>"
    lines = [f"1. {long}", "   goes on.", f"   {long}", "   - an item", f"     {long}", "   Out."]
    shown = re.findall(r"<span>(.*)\n", unescape(prompt_block("\n".join(lines))))
    assert shown == [f"1. {long} goes on.", *lines[2:]]
    assert "<b>" not in prompt_block(long)
    assert "a short line\n</span>" in prompt_block(f"{long}\na short line\nThe next.")
    output = "```text\nC-12 | 180.00 | ...\n```\n"
    assert mark_prompts(f"```text\nRun it.\n```\n{output}") == f"```prompt\nRun it.\n```\n{output}"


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
