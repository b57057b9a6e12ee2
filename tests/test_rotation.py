"""Starting a new log, following the series, and going on after a loss."""

import json
import os
import re
import shutil
import threading

import pytest

from kettle import AuditLog, RecordError, ToolCall, verify
from kettle.parts import rotation
from kettle.parts.integrity import find_loss
from kettle.parts.rotation import rotate
from kettle.parts.series import examine_series

from pottery import C12, Shop, ask
from real_work import add_note, crash, script_of
from support import ALLOW, PAY, ROOT, Rig, kettle, records, unpack
from transcripts import follow


@pytest.mark.skipif(os.name == "nt", reason="Windows does not let an open file be replaced")
def test_a_rotation_in_the_middle_of_a_run_loses_no_record(log):
    rig = Rig(log.parent)
    rig.tools.tool(name="rotate")(lambda: str(kettle("rotate", log).returncode))
    add_note(log)
    result = rig.run(ToolCall("rotate", {}), PAY, "Paid.")
    assert (result.status, result.outcomes[0].content, rig.paid) == ("done", "0", [5])
    (old,) = log.parent.glob("audit-*.jsonl")
    assert records(log)[0]["head"] == records(old)[-1]["hash"]
    assert [len(records(path, "tool_call")) for path in (old, log)] == [1, 1]
    assert kettle("verify", log).returncode == kettle("show", log).returncode == 0
    policy = log.with_name("policy.json")
    policy.write_text(json.dumps({"tools": {"pay": ALLOW, "rotate": ALLOW}}))
    assert kettle("replay", log, "--policy", policy).returncode == 0
    log.with_name("notes.db").unlink()
    assert "missing" in find_loss(log)


@pytest.mark.skipif(os.name != "nt", reason="only Windows refuses this")
def test_on_windows_a_log_that_is_in_use_stays_as_it_is(log):
    add_note(log)
    before = log.read_bytes()
    with AuditLog(log).open("busy"), pytest.raises(RecordError, match="Try again"):
        rotate(log)
    assert log.read_bytes() == before and not list(log.parent.glob("audit-*"))
    assert rotate(log).kept and kettle("verify", log).returncode == 0


def rotate_when_allowed(log):
    """On Windows that is a moment when no run has the log open. Elsewhere it is at once."""
    while True:
        try:
            return rotate(log)
        except RecordError as error:
            assert os.name == "nt" and "Try again" in str(error)


def test_writers_that_race_with_rotations_lose_nothing(log):
    def write(name):
        for batch in range(30):
            with shared.open(name) as writer:
                for number in range(5):
                    writer.write("note", {"number": 5 * batch + number}, sync=number == 2)

    add_note(log)
    shared = AuditLog(log)
    threads = [threading.Thread(target=write, args=[name]) for name in "abc"]
    for thread in threads:
        thread.start()
    for _ in range(12):
        rotate_when_allowed(log)
    for thread in threads:
        thread.join()
    series = examine_series(log)[::-1]
    assert [part.verdict.state for part in series] == ["intact"] * 13
    notes = [note for part in series for note in records(part.path, "note")]
    for name in "abc":
        assert [note["number"] for note in notes if note["run"] == name] == list(range(150))


@pytest.mark.parametrize("step", ["link", "replace", "sync_folder"])
def test_a_crash_during_a_rotation_leaves_a_workdir_that_works(log, monkeypatch, step):
    add_note(log)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rotation if step == "sync_folder" else os, step, crash)
        rotate(log)
    assert find_loss(log) is None
    add_note(log), rotate(log)
    assert kettle("verify", log).returncode == 0


def test_the_manuals_commands_print_what_it_shows(tmp_path):
    page = (ROOT / "docs/workdirs.md").read_text(encoding="utf-8")
    assert follow(page, unpack(tmp_path, "10")) == 3


def test_verify_follows_the_series(log):
    add_note(log)
    kept_head = records(log)[-1]["hash"]
    first, second = rotate(log).kept, rotate(log).kept
    assert kettle("verify", log, "--head", kept_head).stdout.count("intact") == 3
    assert "rewritten" in kettle("verify", log, "--head", "a" * 64).stdout
    first.write_bytes(first.read_bytes().replace(b"notes", b"votes"))
    assert f"{first.name}: altered" in kettle("verify", log).stdout
    for suffix in ("", ".head"):  # a sound log in the place of the one that was named
        os.unlink(f"{second}{suffix}")
    assert kettle("verify", log).returncode == 1
    Rig(log.parent).run("Hi.", audit=AuditLog(second))
    assert "ends with another hash" in kettle("verify", log).stdout
    assert kettle("verify", log, "--only").returncode == 0


@pytest.mark.parametrize("name", ["\0", "\ud800", "x" * 5000, "", ".."], ids=range(5))
def test_a_forged_name_for_the_log_before_is_reported_like_a_missing_log(log, name):
    with AuditLog(log).open("") as writer:
        writer.write("log_continued", {"previous": name, "records": 1, "head": "a" * 64})
    verified, shown = kettle("verify", log), kettle("show", log)
    assert verified.returncode == 1 and "before it" in verified.stdout
    assert "This log follows" in shown.stdout and verified.stderr + shown.stderr == ""


@pytest.mark.parametrize("lost", ["refunds.db", "audit.jsonl", "audit.jsonl.head", "audit.*"])
def test_only_a_person_can_accept_a_loss_and_the_new_log_says_so(tmp_path, lost):
    run = script_of("10", "agent.py", tmp_path)
    run("run", "T-201")
    for path in tmp_path.glob(lost):
        path.unlink()
    assert kettle("rotate", tmp_path).returncode == run("run", "T-204").returncode == 1
    assert kettle("rotate", tmp_path, "--accept-loss", "I checked the bank.").returncode == 0
    assert run("run", "T-204").returncode == 0 and verify(tmp_path / "audit.jsonl")[0]
    assert "I checked the bank." in kettle("show", tmp_path).stdout


@pytest.mark.parametrize("is_rotated", [False, True])
def test_after_an_accepted_restore_nothing_is_paid_again_or_after_a_no(tmp_path, is_rotated):
    shop, backup = Shop(tmp_path, "08", "approval_agent.py"), tmp_path / "backup"
    shop.run("run")
    shutil.copytree(shop.work, backup, ignore=shutil.ignore_patterns("audit*", "*.txt"))
    small, denied = ({**C12, "invoice": n, "amount": a} for n, a in (("C-20", 20), ("C-40", 900)))
    shop.run(*ask(small)), shop.run(*ask(denied))
    request_id = re.findall(r"^\w{10}", kettle("approvals", "--workdir", shop.work).stdout, re.M)[
        -1
    ]
    kettle("deny", request_id, "--why", "Never came.", "--workdir", shop.work)
    if is_rotated:
        kettle("rotate", shop.work)
    shutil.copytree(backup, shop.work, dirs_exist_ok=True)
    listed = kettle("rotate", shop.work, "--accept-loss", "Restored.").stdout
    assert re.findall(r"(done|denied): .*(C-\d+)", listed) == [("done", "C-20"), ("denied", "C-40")]
    shop.run(*ask({**small, "invoice": "20"})), shop.run(*ask({**denied, "amount": 60}))
    asked = kettle("approvals", "--workdir", shop.work).stdout
    assert "carried out" in asked and "Never came" in asked and shop.paid == ["C-12", "C-20"]


@pytest.mark.parametrize(
    "number, name, words", [("08", "approval_agent.py", []), ("10", "agent.py", ["T-202"])]
)
def test_a_request_that_a_restore_reopens_is_not_carried_out_again(tmp_path, number, name, words):
    work, backup = tmp_path / "work", tmp_path / "backup"
    script_of(number, name, work)("run", *words)
    shutil.copytree(work, backup, ignore=shutil.ignore_patterns("audit*", "*.txt"))
    approve = ["approve", kettle("approvals", "--workdir", work).stdout[:10], "--workdir", work]
    assert re.search("Paid|Refunded", kettle(*approve).stdout)
    shutil.copytree(backup, work, dirs_exist_ok=True)
    kettle("rotate", work, "--accept-loss", "Restored.")
    assert not re.search("Paid|Refunded", kettle(*approve).stdout)
    assert "carried out" in kettle("approvals", "--workdir", work).stdout


def test_stray_files_stop_nothing_and_a_ruined_store_can_be_given_up(log):
    add_note(log)
    for name in ("Thumbs.db", "._notes.db", "state.json", "state.json.lock"):
        log.with_name(name).write_text("This is no database.")
    spare = shutil.copy(log.with_name("notes.db"), log.with_name("notes-copy.db"))
    rotate(log)
    os.unlink(spare)
    assert find_loss(log) is None
    log.with_name("notes.db").write_text("Nor is this, any more.")
    assert "notes.db" in find_loss(log) and rotate(log, "It is ruined.").kept and not find_loss(log)


@pytest.mark.parametrize("words", [[], ["nowhere"], ["."], [".", "--accept-loss", " "]])
def test_bad_usage_of_rotate_is_one_line_and_exit_2(tmp_path, words):
    done = kettle("rotate", *words, cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert (done.returncode, done.stderr.count("\n"), os.listdir(tmp_path)) == (2, 1, [])
