"""What a download holds. `init`, the zips, grading and the course's own tests all start here."""

from __future__ import annotations

import io
import json
import zipfile
from hashlib import sha256
from pathlib import Path

from ..cli.picking import Files, is_shippable, pick
from ..jsontext import read_json
from ..lab.places import PACKAGE
from .answers import FILE as ANSWERS
from .lessons import Lesson, find_lesson
from .starters import FRESH, fresh_starter

TOP = "agentic-systems"
MANIFEST = ".kit-files.json"  # each file's hash as shipped, so `init` can tell what was edited
RUNS_README = b"Logs, outputs, backups and your progress land here. Nothing is sent anywhere.\n"


def kit_files(lessons: list[Lesson], solutions: bool = True) -> Files:
    """A whole working kit with these lessons and those that they need."""
    kit = lessons[0].kit
    syllabus = kit / TOP / "README.md"  # in a download it has become the kit's own README
    files = {
        "README.md": (syllabus if syllabus.exists() else kit / "README.md").read_bytes(),
        "runs/README.md": RUNS_README,
        **pick(PACKAGE, "kettle/"),
        **pick(kit / "docs", "docs/"),
        **module_files(lessons, solutions),
    }
    files[MANIFEST] = manifest_bytes(_hashes(files, kit))
    return files


def manifest_bytes(hashes: dict[str, str]) -> bytes:
    return json.dumps({"version": 1, "files": dict(sorted(hashes.items()))}, indent=1).encode()


def shipped_hashes(kit: Path) -> dict[str, str]:
    return dict(read_json(kit / MANIFEST).get("files", {})) if (kit / MANIFEST).exists() else {}


def _hashes(files: Files, kit: Path) -> dict[str, str]:
    hashes = {name: sha256(content).hexdigest() for name, content in sorted(files.items())}
    if not (kit / MANIFEST).exists():
        return hashes
    # We are copying a learner's own kit. What they changed in it must not pass as shipped.
    shipped = shipped_hashes(kit)
    return {name: shipped[name] for name in hashes if name in shipped}


def module_files(lessons: list[Lesson], solutions: bool = True) -> Files:
    """Everything under modules/. A lesson that is only needed comes without a starter, so that
    unzipping over an earlier download cannot overwrite the learner's work."""
    files: Files = {}
    for lesson in lessons:
        files.update(_lesson_files(lesson, solutions))
        for name, content in fresh_starter(lesson).items():
            files[f"modules/{lesson.name}/starter/{name}"] = content
    left_out = [] if solutions else [ANSWERS]
    if not any(lesson.settings.get("needs_data") for lesson in lessons):
        left_out.append("data")  # the learner may have edited theirs
    for needed in _needed_by(lessons):
        whole = _lesson_files(needed, solutions=True)
        files.update(
            {n: content for n, content in whole.items() if n.split("/")[2] not in left_out}
        )
    return files


def _needed_by(lessons: list[Lesson]) -> list[Lesson]:
    found = list(lessons)
    for lesson in found:  # grows as we go, so a need of a need is found too
        known = [other.name for other in found]
        found += [find_lesson(name, lesson.kit) for name in lesson.needs if name not in known]
    return found[len(lessons) :]


def _lesson_files(lesson: Lesson, solutions: bool) -> Files:
    named = ("README.md", "README.txt", "lesson.json", ANSWERS)
    top = [*(lesson.folder / name for name in named), *lesson.folder.glob("*.py")]
    files = {path.name: path.read_bytes() for path in top if is_shippable(path)}
    for folder in ("data", "tests"):
        files.update(pick(lesson.folder / folder, f"{folder}/"))
    if solutions and lesson.solution.is_dir():
        files.update(pick(lesson.solution, "solution/"))
    else:
        files.pop(ANSWERS, None)
        files.update({f"{FRESH}/{name}": text for name, text in fresh_starter(lesson).items()})
        if lesson.solution.is_dir():
            files["lesson.json"] = _without_last_hints(lesson)
    return {f"modules/{lesson.name}/{name}": content for name, content in files.items()}


def _without_last_hints(lesson: Lesson) -> bytes:
    todos = [{**todo, "hints": todo["hints"][:-1]} for todo in lesson.settings["todos"]]
    return json.dumps({**lesson.settings, "todos": todos}, indent=2).encode()


def pack_files(lesson: Lesson) -> Files:
    """The few data files for someone who has a coding assistant build the agent instead."""
    names = lesson.settings["pack"]["files"]
    return {Path(name).name: (lesson.folder / name).read_bytes() for name in names}


def zip_bytes(files: Files, top: str = "") -> bytes:
    """A zip whose bytes depend on the files alone: not on the clock, the system or the umask."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{top}/{name}" if top else name, (2027, 1, 1, 0, 0, 0))
            entry.create_system = 3
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
