"""Zips, `init` and the wheel."""

import hashlib
import io
import json
import os
import re
import shutil
import zipfile

import pytest

from kettle.cli.picking import pick, pick_with_secrets, write_files
from kettle.course.downloads import MANIFEST, TOP, kit_files, module_files
from kettle.course.keeping import MARKER
from kettle.course.lessons import all_lessons
from kettle.course.manifests import is_manifest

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


def test_no_lesson_download_holds_another_lessons_starter_or_data():
    for each in all_lessons(ROOT):
        names = module_files([each])
        for part in ("starter", "data"):
            own = {each.name} if (each.folder / part).is_dir() else set()
            assert {name.split("/")[1] for name in names if f"/{part}/" in name} == own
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


@pytest.fixture
def source(tmp_path):
    """What a wheel is built from."""
    pytest.importorskip("hatchling")
    source = tmp_path / "source"
    for folder in ("kettle", "modules", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    names = ("pyproject.toml", "hatch_build.py", "README.md", f"{TOP}/README.md")
    write_files({name: (ROOT / name).read_bytes() for name in names}, source)
    return source


def build(kind, source):
    return python("-m", "hatchling", "build", "-t", kind, cwd=source)


@pytest.mark.parametrize("kind", ["wheel", "sdist"])
def test_an_edited_sample_stops_a_build(source, kind):
    write_files({f"{FIRST}/data/orders.csv": SECRET}, source)
    done = build(kind, source)
    assert done.returncode == 1 and f"real data: {FIRST}/data/orders.csv" in done.stderr
    assert "Traceback" not in done.stderr and list(source.glob("dist/*")) == []


@pytest.mark.parametrize("through_an_archive", [False, True])
def test_a_wheel_writes_the_same_kit_as_the_clone(source, tmp_path, through_an_archive):
    write_files(dict.fromkeys([*STRAYS, f"{FIRST}/data/my-orders.csv"], SECRET), source)
    if through_an_archive:
        assert build("sdist", source).returncode == 0
        shutil.unpack_archive(next(source.glob("dist/*.tar.gz")), tmp_path / "unpacked")
        [source] = (tmp_path / "unpacked").iterdir()
        assert SECRET not in b"".join(p.read_bytes() for p in source.rglob("*") if p.is_file())
    assert build("wheel", source).returncode == 0
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert [name for name in wheel.namelist() if SECRET in wheel.read(name)] == []
        wheel.extractall(tmp_path / "installed")
    done = kettle("init", cwd=tmp_path, PYTHONPATH=str(tmp_path / "installed"))
    assert done.returncode == 0, done.stderr
    expected = kit_files(all_lessons(ROOT))
    shown = {name for name in expected if not is_manifest(name) and MARKER not in name}
    assert {*pick_with_secrets(tmp_path / TOP), "runs/README.md"} == shown
    assert (tmp_path / TOP / MANIFEST).read_bytes() == expected[MANIFEST]


def test_init_from_a_learners_own_kit_does_not_make_their_edits_look_shipped(tmp_path):
    kit = unpack(tmp_path, "01")
    write_files({f"{FIRST}/data/tickets.csv": b"mine"}, kit)
    assert kettle("init", ".", cwd=kit).returncode == kettle("init", kit).returncode == 0
    assert (kit / FIRST / "data/tickets.csv").read_bytes() == b"mine"


def test_the_next_lesson_leaves_the_last_ones_data_alone():
    names = module_files([lesson("08")], solutions=False)
    assert not [name for name in names if "07-payment-check/data" in name or "answers.txt" in name]


def ship(kit, files):
    """Make it look as if an earlier release had put these files into the kit."""
    manifest = json.loads((kit / MANIFEST).read_text())
    manifest["files"].update({name: hashlib.sha256(b"# old").hexdigest() for name in files})
    write_files({**dict.fromkeys(files, b"# old"), MANIFEST: json.dumps(manifest).encode()}, kit)


def test_init_removes_what_a_release_dropped_unless_it_was_edited(tmp_path):
    kit = unpack(tmp_path / "kit", "01")
    gone = ["kettle/gone.py", "kettle/old/deep/gone.py", "docs/gone.md", f"{FIRST}/starter/gone.py"]
    ship(kit, [*gone, "kettle/mine.py", "../outside.py", "kettle/../../outside.py"])
    strays = {"kettle/mine.py": b"# mine", "kettle/new.py": b"", "kettle/old/__pycache__/a": b""}
    write_files(strays, kit)
    assert "Removed 4 files" in kettle("init", kit).stdout
    assert [name for name in [*gone, "kettle/old"] if (kit / name).exists()] == []
    assert all(
        (kit / name).exists() for name in ("kettle/mine.py", "kettle/new.py", "../outside.py")
    )


def test_init_leaves_an_edited_starter_the_files_that_it_may_import(tmp_path):
    kit = unpack(tmp_path, "01")
    ship(kit, [f"{FIRST}/starter/helper.py"])
    write_files({f"{FIRST}/starter/loop.py": b"import helper"}, kit)
    assert kettle("init", kit).returncode == 0 and (kit / FIRST / "starter/helper.py").exists()


def test_init_from_a_smaller_download_removes_nothing_and_forgets_nothing(tmp_path):
    whole = unpack(tmp_path / "whole", "01", "02")
    before = set(pick(whole)), set(json.loads((whole / MANIFEST).read_text())["files"])
    done = kettle("init", whole, cwd=unpack(tmp_path / "small", "01", solutions=False))
    assert done.returncode == 0 and "Removed" not in done.stdout
    assert set(pick(whole)) >= before[0]
    assert set(json.loads((whole / MANIFEST).read_text())["files"]) >= before[1]


@pytest.mark.parametrize("first, file", [("01", "01*/starter/store.py"), ("08", "07*/drill.py")])
def test_init_still_updates_a_lesson_after_another_was_unzipped_beside_it(tmp_path, first, file):
    kit = unpack(tmp_path, first)
    [path] = kit.glob(f"modules/{file}")
    current = path.read_bytes()
    path.write_bytes(b"# old")  # as an earlier release shipped it, and as its lists recorded it
    for manifest in kit.rglob(MANIFEST):
        listed = json.loads(manifest.read_text())
        listed["files"][path.relative_to(kit).as_posix()] = hashlib.sha256(b"# old").hexdigest()
        manifest.write_text(json.dumps(listed))
    mine = kit / "modules" / lesson(first).name / "starter/policy.json"
    mine.write_bytes(b"{}")
    unpack(kit, "02")
    assert kettle("init", kit).stdout.count("Kept your") == 1
    assert (path.read_bytes(), mine.read_bytes()) == (current, b"{}")


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_a_second_init_mends_a_kit_after_a_full_disk(tmp_path):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (5000, 5000))"
    command = f"{limit}; import runpy; runpy.run_module('kettle', run_name='__main__')"
    failed = python("-B", "-c", command, "init", tmp_path)
    assert failed.returncode == 1 and re.fullmatch(r".*\.py: File too large\n", failed.stderr)
    assert "Kept" not in kettle("init", tmp_path).stdout
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    expected = {n: c for n, c in kit_files(all_lessons(ROOT)).items() if MARKER not in n}
    assert written <= set(expected)
    assert all((tmp_path / name).read_bytes() == content for name, content in expected.items())
