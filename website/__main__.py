"""Build the course site: lay out its pages in a scratch folder, then run the generator on them."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kettle.cli.picking import Files, pick, write_files
from kettle.course.downloads import TOP
from kettle.course.lessons import Lesson, all_lessons, find_kit
from kettle.course.publishing import FLAG, add_data_argument, cleared
from kettle.errors import InputError, KettleError
from kettle.lab.console import Parser, run_main, short_path

from .lessons import lesson_page, no_code_page
from .navigation import navigation
from .overview import downloads_page, home_page, syllabus_page
from .text import draw_diagrams, relink, tidy

HERE = Path(__file__).parent
# We treat these two as if they lay at the top of the kit, because their links start from there.
HOME, SYLLABUS = "home.md", "README.md"
NO_CODE = "no-code.md"
MARK = "assets/course.js"  # a folder that has this is an earlier build, and may be replaced


def main() -> int:
    parser = Parser(prog="make site", description=__doc__)
    parser.add_argument("--no-solutions", action="store_true", help="leave them out of the zips")
    parser.add_argument("--out", type=Path, default=Path("site"), metavar="DIR")
    add_data_argument(parser)
    args = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036
        raise InputError("The site generator needs Python 3.11 or newer.")
    if args.out.exists() and any(args.out.iterdir()) and not (args.out / MARK).exists():
        raise InputError(
            f"{args.out} holds files that are not a course site. Choose another --out."
        )
    with tempfile.TemporaryDirectory() as scratch:
        built = build(find_kit(), Path(scratch), args.no_solutions, args.with_my_data)
        _publish(built, args.out)
    folder = short_path(args.out)
    print(f"Built {folder}. To look at it: python3 -m http.server -b 127.0.0.1 -d {folder}")
    return 0


def build(kit: Path, scratch: Path, no_solutions: bool, with_my_data: bool) -> Path:
    lessons, pages = all_lessons(kit), scratch / "pages"
    flags = ["--no-solutions"] * no_solutions + [FLAG] * with_my_data
    sys.stderr.write(_python(kit, "kettle", "zip", "--out", pages / "downloads", *flags))
    sizes = {path.stem: path.stat().st_size for path in pages.glob("downloads/*.zip")}
    sources = cleared(_sources(kit, lessons), kit, with_my_data)
    sources[HOME] = home_page(lessons, (HERE / HOME).read_text("utf-8-sig")).encode()
    files = _pages(sources, lessons)
    files["downloads.md"] = downloads_page(lessons, sizes).encode()
    write_files({**files, **pick(HERE / "assets", "assets/")}, pages)
    settings = (HERE / "zensical.toml").read_text("utf-8") + navigation(lessons, files)
    (scratch / "zensical.toml").write_text(settings, "utf-8")
    _python(scratch, "zensical", "build", "--strict")
    # The links of an error page would have to know the site's address, so the host's own is better.
    (scratch / "site/404.html").unlink(missing_ok=True)
    return scratch / "site"


def _sources(kit: Path, lessons: list[Lesson]) -> Files:
    """Only texts and their pictures: no solution, test or data file becomes a page."""
    paths = [lesson.folder / "README.md" for lesson in lessons]
    paths += [path for lesson in lessons for path in lesson.folder.glob(NO_CODE)]
    paths += [*kit.glob("modules/*/*.svg"), *kit.glob("modules/*/*.png")]
    files = {path.relative_to(kit).as_posix(): path.read_bytes() for path in paths}
    return {SYLLABUS: (kit / TOP / SYLLABUS).read_bytes(), **files, **pick(kit / "docs", "docs/")}


def _pages(sources: Files, lessons: list[Lesson]) -> Files:
    by_text = {f"modules/{lesson.name}/README.md": lesson for lesson in lessons}
    by_no_code = {f"modules/{lesson.name}/{NO_CODE}": lesson for lesson in lessons}
    places = {name: name for name in sources}
    places.update({HOME: "index.md", SYLLABUS: "syllabus.md"})
    places.update({name: name.replace("README", "index") for name in by_text})
    files = {}
    for source, place in places.items():
        if not source.endswith(".md"):
            files[place] = sources[source]
            continue
        try:
            text = relink(tidy(_text(sources[source])), source, places)
            text, pictures = draw_diagrams(text)
        except ValueError as error:  # not UTF-8, or a diagram that cannot be drawn
            raise InputError(f"{source}: {error}") from None
        if source == SYLLABUS:
            text = syllabus_page(lessons, text)
        elif source in by_text:
            text = lesson_page(by_text[source], text)
        elif source in by_no_code:
            text = no_code_page(by_no_code[source], text)
        files[place] = text.encode()
        folder = posixpath.dirname(place)
        files.update({posixpath.join(folder, name): svg for name, svg in pictures.items()})
    return files


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _python(folder: Path, module: str, *words: object) -> str:
    """Run a module, and return the notices that it gave on standard error."""
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, words)],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(HERE.parent), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        # A bad link comes as a coloured report, and then a traceback that adds nothing.
        report = re.sub(r"\x1b\[[\d;]*m|Traceback(?s:.*)--strict flag is set", "", done.stderr)
        print(report.strip() or done.stdout, file=sys.stderr)
        raise KettleError(f"{module} failed, so the site was left as it was.")
    return done.stderr


def _publish(built: Path, out: Path) -> None:
    """Hidden files stay, since `out` may be a checkout of the branch that is published."""
    for old in out.glob("[!.]*"):
        if old.is_dir():
            shutil.rmtree(old)
        elif old.name != "CNAME":
            old.unlink()
    shutil.copytree(built, out, dirs_exist_ok=True)
    (out / ".nojekyll").touch()


if __name__ == "__main__":
    run_main(main)
