"""A download that is unzipped over a learner's work loses none that was checked."""

import shutil
import subprocess
import sys

import pytest

from kettle.cli.picking import pick, write_files
from kettle.course.starters import fill_in

from classroom import FOLDER, FRESH, HALF, RIGHT
from support import ROOT, kettle, lesson, unpack

OFFER = '"python3 -m kettle restore 01"'
STARTER = f"{FOLDER}/starter"
ORDERS = f"{FOLDER}/data/orders.csv"


@pytest.fixture
def kit(tmp_path):
    return unpack(tmp_path / "kit", "01")


def work(kit, files, command="check"):
    write_files(files, kit / STARTER)
    return kettle(command, "01", cwd=kit)


def is_offered(kit, *words):
    return OFFER in kettle(*words, cwd=kit).stderr


@pytest.mark.parametrize("command", ["check", "submit"])
def test_work_and_edited_samples_are_offered_until_they_are_back(kit, command):
    orders = (kit / ORDERS).read_bytes() + b"A-9,C-9,shipped,,,\n"
    write_files({ORDERS: orders}, kit)
    work(kit, RIGHT, command)
    unpack(kit, "01")
    assert pick(kit / STARTER) == FRESH
    for words in ([], ["check", "01"], ["hint", "01", "1"], ["reset", "01"]):
        assert is_offered(kit, *words)
    assert kettle("restore", "01", cwd=kit).returncode == 0 and not is_offered(kit)
    assert (pick(kit / STARTER), (kit / ORDERS).read_bytes()) == (RIGHT, orders)
    unpack(kit, "01")
    assert is_offered(kit)


def test_beginning_again_before_the_next_command_loses_neither_version(kit):
    work(kit, {"loop.py": RIGHT["loop.py"]})
    unpack(kit, "01")
    assert OFFER in work(kit, {"loop.py": b"# anew"}).stderr
    kettle("restore", "01", cwd=kit)
    assert (kit / STARTER / "loop.py").read_bytes() == RIGHT["loop.py"]
    assert list(pick(kit / "runs/backups").values()) == [b"# anew"]


def test_work_that_two_downloads_replaced_comes_back_the_latest_first(kit):
    for files in (RIGHT, HALF):
        work(kit, files)
        unpack(kit, "01")
    for files in (HALF, RIGHT):
        assert is_offered(kit)
        kettle("restore", "01", cwd=kit)
        assert pick(kit / STARTER) == files
    assert kettle("restore", "01", cwd=kit).returncode == 1


def test_declining_ends_the_offer_and_deletes_nothing(kit):
    work(kit, {"loop.py": b"# mine"})
    unpack(kit, "01")
    assert kettle("restore", "01", "--decline", cwd=kit).returncode == 0 and not is_offered(kit)
    assert pick(kit / STARTER) == FRESH and list(pick(kit / "runs/backups").values()) == [b"# mine"]


def test_nothing_is_offered_when_no_download_replaced_anything(kit):
    work(kit, HALF)
    assert work(kit, FRESH).stderr == ""  # the learner undid their edits
    work(kit, HALF)
    unpack(kit, "02")
    kettle("init", kit)
    assert work(kit, RIGHT).stderr == ""
    kettle("reset", "01", cwd=kit)
    assert not is_offered(kit)
    unpack(kit, "01")
    assert not is_offered(kit)


def test_a_watching_check_notices_the_download(kit):
    write_files(HALF, kit / STARTER)
    command = [sys.executable, "-m", "kettle", "check", "01", "--watch", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=kit, **pipes) as watcher:
        try:
            watcher.stdout.readline()
            unpack(kit, "01")
            watcher.stdout.readline()
        finally:
            watcher.kill()
        assert OFFER in watcher.stderr.read()
    kettle("restore", "01", cwd=kit)
    assert pick(kit / STARTER) == HALF


def test_check_goes_on_when_no_copy_can_be_kept(kit):
    write_files({"runs/kept": b"a file is in the way"}, kit)
    done = work(kit, RIGHT)
    assert done.returncode == 0 and done.stderr.startswith("No spare copy of your work")


def test_work_that_an_earlier_release_kept_comes_back(kit):
    shutil.copytree(ROOT / "tests/formats/kept-work", kit / "runs/kept")
    for name, content in ((ORDERS, b"checked\n"), (f"{STARTER}/loop.py", b"# replaced\n")):
        kettle("restore", "01", cwd=kit)
        assert (kit / name).read_bytes() == content


def test_lesson_09_neither_replaces_nor_depends_on_edited_samples(kit):
    write_files({ORDERS: b"mine"}, kit)
    unpack(kit, "09")
    assert kettle("check", "09", "--target", "solution", cwd=kit).returncode == 0
    assert (kit / ORDERS).read_bytes() == b"mine" and not list(kit.glob("modules/02-*/data"))


def test_lesson_09_work_that_reads_the_earlier_lessons_data_still_passes(tmp_path):
    files = fill_in(lesson("09"), {})
    for name, now, earlier in (
        ("support.py", b'LESSON / "data" / "shop"', b'LESSON.parent / SUPPORT / "data"'),
        ("analyst.py", b'LESSON / "data"', b'LESSON.parent / "02-codebase-analyst" / "data"'),
    ):
        assert now in files[name]
        files[name] = files[name].replace(now, earlier)
    kit = unpack(tmp_path, "09")
    write_files(files, kit / "modules/09-evals/starter")
    assert "6 of 6 TODOs pass" in kettle("submit", "09", cwd=kit).stdout
    assert kettle("check", "09", cwd=kit).returncode == 0
