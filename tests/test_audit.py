"""The audit log: what `verify` catches, and how a writer goes on after damage."""

import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import AuditLog, RecordError, verify
from kettle.chain import examine

from support import ROOT, kettle, records

WRITER = """
import sys
from kettle import AuditLog
for number in range(int(sys.argv[2])):
    with AuditLog(sys.argv[1]).open("run") as log:
        log.write("note", {"number": number, "text": "x" * int(sys.argv[3])})
        log.write("note", {})
"""


def write(log, count=1, **fields):
    with AuditLog(log).open("run") as writer:
        for number in range(count):
            writer.write("note", {"number": number, **fields})
    return log


def head(log):
    return Path(f"{log}.head")


def start_writer(log, count, size):
    return subprocess.Popen([sys.executable, "-c", WRITER, log, str(count), str(size)], cwd=ROOT)


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "audit.jsonl", 6)


def rewrite(log, change):
    log.write_bytes(b"".join(change(log.read_bytes().splitlines(keepends=True))))


def test_the_chain_is_as_the_docs_describe_it(log):
    previous = "0" * 64
    for line in log.read_text().splitlines():
        body = line[: line.rindex(', "hash": ')]
        previous = hashlib.sha256((previous + body).encode()).hexdigest()
        assert json.loads(line)["hash"] == previous
    assert examine(log) == ("intact", None, 6, previous, True, log.stat().st_size)
    assert type(verify(log)) is tuple


@pytest.mark.parametrize(
    "change, line",
    [
        (lambda a: [*a[:2], a[2].replace(b"note", b"nota"), *a[3:]], 3),
        (lambda a: [*a[:2], *a[3:]], 3),
        (lambda a: a[1:], 1),
        (lambda a: [*a[:3], *a[2:]], 4),
        (lambda a: [a[0], a[2], a[1], *a[3:]], 2),
        (lambda a: [a[0], a[1].replace(b"{", b'{"seq": 9, '), *a[2:]], 2),
        (lambda a: [*a[:5], a[5].replace(b"}", b', "more": 1}')], 6),
        (lambda a: [*a[:4], b"\n", *a[4:]], 5),
        (lambda a: [*a, b"\xff\x00 junk\n"], 7),
    ],
)
def test_an_edit_is_caught_at_its_line_and_stays_caught(log, change, line):
    rewrite(log, change)
    assert verify(log) == (False, line) and examine(log).state == "altered"
    assert verify(write(log)) == (False, line)


@given(st.data())
def test_any_change_to_any_byte_is_caught(tmp_path_factory, data):
    log = write(tmp_path_factory.mktemp("log") / "audit.jsonl", 3)
    content = log.read_bytes()
    place = data.draw(st.integers(0, len(content) - 1))
    removed, added = data.draw(st.integers(0, 3)), data.draw(st.binary(max_size=3))
    changed = content[:place] + added + content[place + removed :]
    log.write_bytes(changed)
    lines = [line.removesuffix(b"\r") for line in changed.removesuffix(b"\n").split(b"\n")]
    assert verify(log)[0] == (lines == content.splitlines())


@pytest.mark.parametrize("keep", [0, 1, 5])
@pytest.mark.parametrize("half_a_line", [0, 40])
def test_a_cut_tail_stays_visible(log, keep, half_a_line):
    rewrite(log, lambda lines: [*lines[:keep], lines[keep][:half_a_line]])
    assert examine(log)[:2] == ("cut short", keep + 1)
    assert verify(write(log, 10)) == (False, keep + 1)
    assert examine(log).state == "cut short"


def test_a_deleted_log_stays_visible(log):
    log.unlink()
    assert examine(log).state == examine(write(log)).state == "cut short"


def test_the_next_writer_notes_how_many_records_a_cut_left(log):
    rewrite(log, lambda lines: lines[:2])
    assert [record["records_left"] for record in records(write(log), "log_cut")] == [2]


def test_nothing_is_not_verified(tmp_path):
    (tmp_path / "empty").touch()
    assert [verify(tmp_path / name) for name in ("empty", "missing", ".")] == [(False, 1)] * 3
    assert examine(tmp_path / "missing").state == "empty"  # without a head, nothing shows a loss


def test_a_log_ahead_of_its_head_is_intact(log):
    old_head = head(log).read_bytes()
    head(write(log, 2)).write_bytes(old_head)
    assert verify(log) == (True, None)
    assert verify(write(log)) == (True, None) and records(log)[-1]["seq"] == 9


def test_a_rewritten_chain_needs_a_head_from_elsewhere(log, tmp_path):
    kept = examine(log).hash
    assert examine(write(log), kept).state == "intact"
    forged = write(tmp_path / "forged", 7, forged=True)
    log.write_bytes(forged.read_bytes())
    assert examine(log)[:2] == ("altered", 7)
    head(log).write_bytes(head(forged).read_bytes())
    assert verify(log) == (True, None)
    done = kettle("verify", log, "--head", kept)
    assert done.returncode == 1 and "rewritten" in done.stdout


def test_a_torn_line_is_told_apart_and_kept(log):
    before = log.read_bytes()
    log.write_bytes(before + b'{"v": 1, "seq": 7, "ti')
    assert examine(log)[:2] == ("torn", 7) and "torn by a crash" in kettle("verify", log).stdout
    assert verify(write(log)) == (True, None) and log.read_bytes().startswith(before)
    assert [record["event"] for record in records(log)[6:]] == ["log_recovered", "note"]
    assert (records(log)[6]["bytes"], records(log)[6]["kept_in"]) == (22, f"{log.name}.torn")
    assert Path(f"{log}.torn").read_bytes() == b'{"v": 1, "seq": 7, "ti\n'


@pytest.mark.parametrize("change", [lambda b: b.replace(b"\n", b"\r\n"), lambda b: b[:-1]])
def test_line_ends_may_change(log, change):
    for path in (log, head(log)):
        path.write_bytes(change(path.read_bytes()))
    assert verify(log) == verify(write(log)) == (True, None) and len(records(log)) == 7


def test_without_a_head_the_command_says_so(log):
    assert "no head file" not in kettle("verify", log).stdout
    head(log).unlink()
    done = kettle("verify", log)
    assert done.returncode == 0 and "only the chain" in done.stdout
    assert examine(write(log))[:3] == ("intact", None, 7)


ANYTHING = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters()) | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.floats(), inner),
    max_leaves=5,
)


@given(ANYTHING)
def test_any_argument_is_logged_as_valid_json(tmp_path_factory, value):
    log = write(tmp_path_factory.mktemp("log") / "audit.jsonl", args=value)
    assert json.loads(log.read_bytes(), parse_constant=pytest.fail)["event"] == "note"
    assert verify(log) == (True, None)


def test_four_processes_make_one_chain(log):
    assert [writer.wait() for writer in [start_writer(log, 200, 10) for _ in range(4)]] == [0] * 4
    assert verify(log) == (True, None)
    assert [record["seq"] for record in records(log)] == list(range(1, 1607))


def test_a_killed_writer_loses_no_earlier_record(log):
    for _ in range(3):
        before, writer = log.read_bytes(), start_writer(log, 500, 300_000)
        while log.stat().st_size < len(before) + 1_000_000:
            time.sleep(0.001)
        writer.kill()
        writer.wait()
        assert examine(log).state in ("intact", "torn")
        assert verify(write(log)) == (True, None) and log.read_bytes().startswith(before)


def test_a_full_disk_leaves_no_half_line(log, monkeypatch):
    real_write, room = os.write, [30]

    def nearly_full(fd, data):
        if not room:
            raise OSError(28, "No space left on device")
        return real_write(fd, data[: room.pop()])

    with monkeypatch.context() as patch, pytest.raises(RecordError, match="No space left"):
        patch.setattr(os, "write", nearly_full)
        write(log)
    assert examine(log)[:3] == ("intact", None, 6)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_the_owner_can_read(rig):
    rig.log.touch(0o644)
    rig.run("Hi.")
    assert {path.stat().st_mode & 0o777 for path in rig.log.parent.iterdir()} == {0o600}


def test_a_kept_head_must_be_in_the_chain(log):
    assert examine(log, records(log)[2]["hash"].upper()).state == "intact"
    assert examine(log, "f" * 64)[:3] == ("rewritten", 1, 6)


def test_an_edited_last_line_without_its_line_end_is_not_taken_for_torn(log):
    head(log).unlink()
    rewrite(log, lambda lines: [*lines[:5], lines[5].replace(b"note", b"nota").rstrip()])
    assert examine(log)[:2] == ("altered", 6)


def test_a_line_past_the_limit_is_neither_written_nor_read_whole(log, monkeypatch):
    for module in ("audit", "chain"):
        monkeypatch.setattr(f"kettle.{module}.MAX_LINE", 1000)
    with pytest.raises(RecordError, match="over the limit"):
        write(log, text="x" * 1000)
    log.write_bytes(log.read_bytes() + b"x" * 5000)
    assert examine(log)[:2] == ("altered", 7)


def test_an_undamaged_log_is_never_read_by_its_writer(log, monkeypatch):
    monkeypatch.setattr("kettle.audit.scan", pytest.fail)
    assert verify(write(log, 3)) == (True, None)


def test_a_log_that_tore_on_its_first_line(tmp_path):
    log = tmp_path / "audit.jsonl"
    log.write_bytes(b'{"v": 1')
    assert verify(write(log)) == (True, None) and Path(f"{log}.torn").read_bytes() == b'{"v": 1\n'


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot sync a folder")
def test_a_new_logs_name_is_synced_once(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr("kettle.audit.sync_folder", synced.append)
    with AuditLog(tmp_path / "audit.jsonl").open("run") as writer:
        writer.write("note", {})
        assert synced == []
        for _ in range(2):
            writer.write("note", {}, sync=True)
    assert synced == [tmp_path]


def test_a_torn_last_line_does_not_hide_a_rewritten_chain(log):
    log.write_bytes(log.read_bytes() + b'{"v": 1, "seq": 7, "ti')
    assert examine(log, "f" * 64).state == "rewritten"


def test_the_head_counts_a_line_end_that_the_writer_put_back(log):
    log.write_bytes(log.read_bytes().removesuffix(b"\n"))
    write(log)
    assert examine(log).size == log.stat().st_size == int(head(log).read_bytes().split()[3])
