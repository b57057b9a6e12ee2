"""Zips, `init` and the wheel."""

import hashlib
import io
import json
import shutil
import zipfile

import pytest

from kettle.course.downloads import MANIFEST, TOP, kit_files, module_files
from kettle.course.lessons import all_lessons
from kettle.course.picking import pick, write_files

from support import ROOT, kettle, lesson, python, unpack

FIRST = f"modules/{lesson('01').name}"
STRAYS = [".env", "kettle/.env", f"{FIRST}/data/.env", f"{FIRST}/solution/prod.env"]
STRAYS += [f"{FIRST}/solution/audit.jsonl", f"{FIRST}/solution/runs/notes.txt"]
STRAYS += [
    f"{FIRST}/tests/__pycache__/x.py",
    f"{FIRST}/starter/loop.py",
    f"{FIRST}/starter/mine.py",
]
SECRET = b"SECRET=" + b"42"


def test_zips_are_the_same_whatever_lies_around(tmp_path):
    kit = unpack(tmp_path / "kit", "01")
    assert kettle("zip", "--out", tmp_path / "a", cwd=kit).returncode == 0
    write_files(dict.fromkeys(STRAYS, SECRET), kit)
    kettle("zip", "--out", tmp_path / "b", cwd=kit, TZ="Asia/Tokyo")
    sums = (tmp_path / "a" / "SHA256SUMS").read_text()
    assert sums == (tmp_path / "b" / "SHA256SUMS").read_text() and sums.count("\n") == 2
    content = (tmp_path / "b" / f"{TOP}.zip").read_bytes()
    assert f"{hashlib.sha256(content).hexdigest()}  {TOP}.zip" in sums
    tops = {name.split("/")[1] for name in zipfile.ZipFile(io.BytesIO(content)).namelist()}
    assert tops >= {"kettle", "modules", "runs", "README.md"}


def test_no_lesson_download_holds_another_lessons_starter():
    for each in all_lessons(ROOT):
        names = module_files([each])
        assert {name.split("/")[1] for name in names if "/starter/" in name} == {each.name}
        assert {name.split("/")[1] for name in names if "/solution/" in name} >= set(each.needs)


def test_a_download_without_solutions(tmp_path):
    kit = unpack(tmp_path, "01", solutions=False)
    everything = b"".join(pick(kit / "modules").values())
    assert b"BEGIN ANSWER" not in everything and b"!= customer_id" not in everything
    fresh = pick(kit / FIRST / "starter")
    write_files(pick(lesson("01").solution), kit / FIRST / "starter")
    assert kettle("check", "01", cwd=kit).returncode == 0
    assert kettle("reset", "01", cwd=kit).returncode == 0 and pick(kit / FIRST / "starter") == fresh
    for words in (["diff", "01"], ["check", "01", "--target", "solution"]):
        done = kettle(*words, cwd=kit)
        assert done.returncode == 2 and "left out" in done.stderr
    assert "left out" in [kettle("hint", "01", cwd=kit) for _ in range(2)][1].stdout


def test_init_updates_what_it_wrote_and_keeps_what_was_edited(tmp_path):
    kit = tmp_path / TOP
    assert kettle("init", kit).returncode == 0
    manifest = json.loads((kit / MANIFEST).read_text())
    manifest["files"]["kettle/loop.py"] = hashlib.sha256(b"# old").hexdigest()
    changes = {MANIFEST: json.dumps(manifest).encode(), "kettle/loop.py": b"# old"}
    write_files({**changes, f"{FIRST}/starter/loop.py": b"# mine"}, kit)
    for _ in range(2):
        assert f"Kept your {FIRST}/starter/loop.py" in kettle("init", kit).stdout
    assert (kit / FIRST / "starter/loop.py").read_bytes() == b"# mine"
    assert (kit / "kettle/loop.py").read_bytes() == (ROOT / "kettle/loop.py").read_bytes()


def test_a_wheel_writes_the_same_kit_as_the_clone(tmp_path):
    pytest.importorskip("hatchling")
    source = tmp_path / "source"
    for folder in ("kettle", "modules", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    names = ("pyproject.toml", "README.md", f"{TOP}/README.md")
    write_files({name: (ROOT / name).read_bytes() for name in names}, source)
    write_files(dict.fromkeys(STRAYS, SECRET), source)
    assert python("-m", "hatchling", "build", "-t", "wheel", cwd=source).returncode == 0
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert [name for name in wheel.namelist() if SECRET in wheel.read(name)] == []
        wheel.extractall(tmp_path / "installed")
    done = kettle("init", cwd=tmp_path, PYTHONPATH=str(tmp_path / "installed"))
    assert done.returncode == 0, done.stderr
    expected = kit_files(all_lessons(ROOT))
    assert {*pick(tmp_path / TOP), MANIFEST, "runs/README.md"} == set(expected)
    assert (tmp_path / TOP / MANIFEST).read_bytes() == expected[MANIFEST]


def test_init_from_a_learners_own_kit_does_not_make_their_edits_look_shipped(tmp_path):
    kit = unpack(tmp_path, "01")
    write_files({f"{FIRST}/data/tickets.csv": b"mine"}, kit)
    assert kettle("init", ".", cwd=kit).returncode == kettle("init", kit).returncode == 0
    assert (kit / FIRST / "data/tickets.csv").read_bytes() == b"mine"


def test_the_next_lesson_leaves_the_last_ones_data_alone():
    names = module_files([lesson("08")], solutions=False)
    assert not [name for name in names if "07-payment-check/data" in name or "answers.txt" in name]
