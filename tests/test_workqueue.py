"""The parts under an agent that nobody watches: the queue, the day's total and a fresh file."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from kettle import InputError
from kettle.parts import daily, fresh
from kettle.parts.daily import DailyTotal
from kettle.parts.fresh import FreshFile
from kettle.parts.workqueue import Job, Later, WorkQueue

from support import ROOT


@pytest.fixture
def queue(tmp_path):
    with closing(WorkQueue(tmp_path / "queue.db")) as queue:
        yield queue


def drain(queue):
    jobs = []
    while queue.work_next(jobs.append):
        pass
    return jobs


def test_a_key_is_taken_once_even_after_its_job_is_finished(queue):
    assert [queue.add("a", n) for n in (1, 1, 2)] == ["new", "repeat", "conflict"]
    assert queue.is_waiting("a") and drain(queue) == [Job("a", 1, {})]
    assert [queue.add("a", 1), queue.add("a", 2, meaning=1)] == ["repeat", "repeat"]
    assert not queue.is_waiting("a") and drain(queue) == []


@pytest.mark.parametrize(
    "trouble, sequence",
    [(KeyboardInterrupt(), "ab"), (Later("."), "ab"), (Later(".", True), "ba"), (KeyError(), "ba")],
)
def test_an_unfinished_job_comes_back_with_its_notes(queue, trouble, sequence):
    def fail(job):
        queue.note(job, step=1)
        raise trouble

    queue.add("a", 1), queue.add("b", 2)
    with pytest.raises((KeyboardInterrupt, Later)):
        queue.work_next(fail)
    jobs = drain(queue)
    assert "".join(job.key for job in jobs) == sequence and Job("a", 1, {"step": 1}) in jobs


def test_several_workers_do_each_job_once(tmp_path):
    def add_and_work(_):
        with closing(WorkQueue(tmp_path / "queue.db")) as queue:
            for number in range(20):
                queue.add(str(number), number)
            return [job.content for job in drain(queue)]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(sum(pool.map(add_and_work, range(4)), [])) == list(range(20))


def test_a_waiting_worker_says_why_once_and_slows_down(queue, monkeypatch):
    pauses, told = [], []

    def put_off(job):
        raise Later("No room.") if len(pauses) < 8 else KeyboardInterrupt

    monkeypatch.setattr(time, "sleep", pauses.append)
    queue.add("a", 1)
    with pytest.raises(KeyboardInterrupt):
        queue.work_forever(put_off, told.append)
    assert (pauses, told) == ([1, 2, 4, 8, 16, 32, 60, 60], ["No room."])


def test_the_day_is_never_overbooked_and_the_next_starts_empty(tmp_path, monkeypatch):
    def reserve(_):
        with closing(DailyTotal(tmp_path / "daily.db", Decimal(1))) as total:
            return total.reserve(Decimal("0.25"))

    monkeypatch.setattr(daily, "today", lambda: "2027-01-02")
    with ThreadPoolExecutor(4) as pool:
        holds = list(filter(None, pool.map(reserve, range(9))))
    assert len(holds) == 4
    monkeypatch.setattr(daily, "today", lambda: "2027-01-03")
    with closing(DailyTotal(tmp_path / "daily.db")) as total:
        total.settle(holds[0], Decimal("0.01"))
        assert (total.spent("2027-01-02"), total.spent()) == (Decimal("0.76"), 0)


def test_the_first_formats_still_open(tmp_path):
    for name in ("workqueue", "daily"):
        shutil.copy(ROOT / "tests/formats" / name / "v1.db", tmp_path / name)
    with closing(WorkQueue(tmp_path / "workqueue")) as queue:
        assert queue.add("A-1", {"LT-101": 2}) == "repeat"
        assert drain(queue) == [Job("A-2", {"LT-102": 5}, {"lines": ["A-2 LT-102 short by 2"]})]
    with closing(DailyTotal(tmp_path / "daily")) as total:
        assert total.spent("2027-01-02") == Decimal("0.25")


@pytest.mark.parametrize("clock_seconds", [3, -1], ids=["just saved", "saved long ago"])
def test_a_fresh_file_is_parsed_once_for_each_change(tmp_path, monkeypatch, clock_seconds):
    def parse(data, name):
        parsed.append(data)
        if data == b"bad":
            raise InputError(name)
        return data

    monkeypatch.setattr(fresh, "COARSEST_CLOCK_SECONDS", clock_seconds)
    path, parsed = tmp_path / "stock.csv", []
    path.write_bytes(b"10")
    file, stat = FreshFile(path, parse), path.stat()
    assert file.read() == file.read() == b"10"
    time.sleep(0.02)
    path.write_bytes(b"20")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # the same size and the same date
    assert file.read() == file.read() == b"20" and parsed == [b"10", b"20"]
    for spoil in (lambda: path.write_bytes(b"bad"), lambda: None, path.unlink):
        spoil()
        with pytest.raises(InputError, match="stock.csv"):
            file.read()


def test_a_file_that_is_being_saved_is_waited_for(tmp_path, monkeypatch):
    path = tmp_path / "stock.csv"
    path.write_bytes(b"old")
    file = FreshFile(path, lambda data, name: data)
    path.write_bytes(b"ha")
    monkeypatch.setattr(time, "sleep", lambda seconds: path.write_bytes(b"half and half"))
    assert file.read() == b"half and half"
