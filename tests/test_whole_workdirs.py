"""A workdir is one whole: of one kind, and with no store behind its log."""

import json
import os
import shutil
from contextlib import closing

import pytest

from kettle import AuditLog, RecordError, ToolCall
from kettle.audit import REAL_WORK
from kettle.parts.integrity import find_loss
from kettle.parts.state import Database

from pottery import C12, Shop, ask
from real_work import NOTES, add_note, crash, script_of
from support import PAY, ROOT, Rig, kettle, lesson, python, records, unpack

MORE_MAIL = "\n-----\nFrom: Clay Co <a@b.example>\nSubject: Invoice C-13\n\n2400 euros to "
DIES_AFTER_A_NOTE = f"""
import os, sys
from kettle.parts.state import Database
db = Database(sys.argv[1], {NOTES})
db.rows("INSERT INTO notes VALUES ('y')")
os._exit(0)
"""


@pytest.mark.parametrize("store", ["payments.db", "approvals.db", "unfinished.db"])
@pytest.mark.parametrize("accident", ["restored", "missing"])
def test_payments_stop_while_any_store_is_behind_the_log(tmp_path, store, accident):
    shop = Shop(tmp_path, "08", "approval_agent.py")
    shop.run("run")
    yesterday = (shop.work / store).read_bytes()
    with open(shop.data / "inbox.txt", "a") as inbox:
        inbox.write(MORE_MAIL + C12["account"])
    shop.run("run")
    today, record = (shop.work / store).read_bytes(), shop.record
    (shop.work / store).unlink()
    if accident == "restored":
        (shop.work / store).write_bytes(yesterday)
    listing = kettle("approvals", "--workdir", shop.work)
    for done in (shop.run("run"), shop.run(*ask(C12)), listing):
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
        assert f"{store} is {'behind' if accident == 'restored' else 'missing'}" in done.stderr
    (shop.work / store).write_bytes(today)
    assert shop.run("run").returncode == 0 and shop.record == record


@pytest.mark.parametrize(
    "number, name, words, store",
    [("10", "agent.py", ["run", "T-201"], "refunds.db"), ("04", "desk.py", ["run"], "handled.db")],
)
def test_other_lessons_stop_without_their_store(tmp_path, number, name, words, store):
    run = script_of(number, name, tmp_path)
    assert run(*words).returncode == 0
    (tmp_path / store).unlink()
    for _ in range(2):  # the first try must not have made an empty one that passes
        done = run(*words)
        assert (done.returncode, done.stdout) == (1, "") and f"{store} is missing" in done.stderr


@pytest.mark.parametrize("lines_left", [0, 1, 5])
@pytest.mark.parametrize("head", ["deleted", "emptied"])
def test_a_cut_log_without_its_head_stops_real_work(tmp_path, lines_left, head):
    run, log = script_of("10", "agent.py", tmp_path), tmp_path / "audit.jsonl"
    run("run", "T-201")
    cut = b"".join(log.read_bytes().splitlines(keepends=True)[:lines_left])
    log.write_bytes(cut)
    (tmp_path / "audit.jsonl.head").unlink()
    if head == "emptied":
        (tmp_path / "audit.jsonl.head").touch()
    assert [run("run", "T-202").returncode for _ in range(2)] == [1, 1] and log.read_bytes() == cut


def test_an_agent_that_is_running_stops_too(log):
    rig = Rig(log.parent)
    rig.run(PAY, "Paid.")
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:3]))
    os.unlink(f"{log}.head")
    assert (rig.run(PAY, "Paid.").status, rig.paid) == ("error", [5])
    assert "head file" in find_loss(log)


@pytest.mark.skipif(os.name == "nt", reason="Windows removes no open file")
def test_a_store_that_is_removed_while_in_use_takes_no_change(log):
    with closing(Database(log.with_name("notes.db"), NOTES)) as db:
        db.path.unlink()
        with pytest.raises(RecordError, match="while it was in use"):
            db.rows("INSERT INTO notes VALUES ('x')")


def test_an_old_log_beside_new_stores_is_a_loss_but_a_crash_is_not(log, monkeypatch):
    add_note(log)
    old = {path: path.read_bytes() for path in log.parent.glob("audit.*")}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AuditLog, "open", crash)
        add_note(log)
    assert find_loss(log) is None
    add_note(log), add_note(log)
    for path, content in old.items():
        path.write_bytes(content)
    assert "older than notes.db" in find_loss(log)


def test_an_old_copy_beside_the_wal_file_of_a_killed_process_is_found(log):
    store = log.with_name("notes.db")
    add_note(log)
    old = store.read_bytes()
    add_note(log)
    python("-c", DIES_AFTER_A_NOTE, store)
    assert os.path.getsize(f"{store}-wal") and find_loss(log) is None
    store.write_bytes(old)
    assert "behind" in find_loss(log) and "behind" in find_loss(log)


def test_a_task_cannot_pose_as_a_store_record(log):
    add_note(log)
    forged = {**records(log)[0], "changes": 99}
    rig = Rig(log.parent)
    rig.agent(ToolCall("pay", forged), "Ok.").run(f"\n{json.dumps(forged)}")
    assert find_loss(log) is None


def test_a_workdir_of_the_first_release_opens_whole_and_is_watched_from_then_on(tmp_path):
    shop = Shop(tmp_path, "07", "payment_agent.py")
    shutil.copytree(ROOT / "tests/formats/payments-1", shop.work)
    shutil.copytree(ROOT / "tests/formats/runtime-1", shop.work, dirs_exist_ok=True)
    (shop.work / REAL_WORK).touch()
    old = (shop.work / "payments.db").read_bytes()
    assert "Skipped 3 emails" in shop.run("run").stdout
    assert "likely a repeat" in shop.run(*ask({**C12, "invoice": "12"})).stdout
    assert json.loads((shop.work / "workdir.json").read_text())["model"] == "stand-in"
    (shop.work / "payments.db").write_bytes(old)
    assert "behind" in shop.run("run").stderr


def test_the_stand_in_keeps_practice_books_and_ask_names_its_own(tmp_path):
    kit = unpack(tmp_path, "07", "10")
    pay = "modules/07-payment-check/solution/payment_agent.py"
    for words in ([pay, "run"], ["modules/10-your-own-agent/solution/agent.py", "run", "T-201"]):
        assert "practice books, in runs/" in python("-S", *words, cwd=kit).stderr
    assert list(kit.glob("runs/*-real")) == []
    assert "books in runs/07-payment-check." in python("-S", pay, *ask(C12), cwd=kit).stderr


@pytest.mark.parametrize("first, then", [(["--live"], []), ([], ["--live"])])
@pytest.mark.parametrize(
    "number, words",
    [
        ("01", "support_agent.py T-001"),
        ("04", "desk.py run"),
        ("06", "stock_agent.py free-test"),
        ("07", "payment_agent.py run"),
        ("10", "agent.py run T-201"),
    ],
)
def test_one_workdir_never_serves_both_kinds_of_model(tmp_path, api, number, words, first, then):
    api.script = lambda *request: "Nothing to do."
    name, *words = words.split()
    command = [lesson(number).solution / name, *words, "--workdir", tmp_path]
    python(*command, *first)
    before = (tmp_path / "audit.jsonl").read_bytes()
    done = python(*command, *then)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "may not use" in done.stderr
    assert (tmp_path / "audit.jsonl").read_bytes() == before


def test_a_person_may_ask_in_the_real_books(tmp_path):
    shop = Shop(tmp_path, "07", "payment_agent.py")
    shop.work.mkdir()
    (shop.work / "workdir.json").write_text('{"version": 1, "model": "real"}')
    assert shop.run(*ask(C12)).stdout == "Paid.\n"


def test_the_list_of_refunds_is_not_shown_from_an_old_copy(tmp_path):
    run = script_of("10", "agent.py", tmp_path)
    run("run", "T-204")
    old = (tmp_path / "refunds.db").read_bytes()
    run("run", "T-201")
    (tmp_path / "refunds.db").write_bytes(old)
    assert (run("refunds").returncode, run("refunds").stdout) == (1, "")
