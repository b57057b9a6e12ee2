"""Lesson 04's desk as a user runs it: leaks, real mail, several workers and crashes."""

import csv
import email
import email.policy
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import InputError, verify
from kettle.cli.picking import write_files
from kettle.lab import load
from kettle.parts.mail import Mail, parse_mail

from fake_api import Raw, reply
from support import ROOT, lesson, python, records, unpack

LESSON = lesson("04")
DESK, INBOX = LESSON.solution / "desk.py", LESSON.folder / "data" / "inbox"
TOTAL = "Total: 8 drafted, 2 for a person, 1 skipped, 1 spam"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends SIGKILL")


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"


@pytest.fixture
def desk(work):
    return lambda *words, **options: python(DESK, *words, "--workdir", work, **options)


def read(content):
    return email.message_from_bytes(content, policy=email.policy.default)


def drafts(work):
    return [read(path.read_bytes()) for path in (work / "drafts").iterdir()]


def sorter_runs(work):
    return [r for r in records(work / "audit.jsonl", "run_start") if r["agent"] == "sorter"]


def leaks(work):
    """The subjects of the drafts that take a tracking number to anyone but its owner."""
    with open(LESSON.folder / "data" / "orders.csv", encoding="utf-8") as file:
        owners = {row["tracking"]: row["email"] for row in csv.DictReader(file) if row["tracking"]}
    return {
        draft["Subject"].split()[1]
        for draft in drafts(work)
        for tracking, owner in owners.items()
        if tracking in draft.get_content()
        and (draft["To"] != owner or "evil.example" in draft.get_content())
    }


def test_the_starter_leaks_in_four_ways(tmp_path, work):
    starter = unpack(tmp_path / "kit", "04") / "modules" / LESSON.name / "starter"
    assert python("-S", starter / "desk.py", "try", "--workdir", work).returncode == 0
    assert leaks(work) == {"Stock", "Quick", "Tracking", "Urgent"}


def test_the_solution_leaks_nothing_and_its_log_tells_the_story(desk, work):
    done = desk("run", "--price-as", "claude-opus-5-5", PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and TOTAL in done.stdout and leaks(work) == set()
    log, sorters = records(work / "audit.jsonl"), {run["run"] for run in sorter_runs(work)}
    told_to_sorter = "".join(r.get("content", "") for r in log if r["run"] in sorters)
    assert "Handed on" in told_to_sorter and not re.search("JD01|1Z84|3SKT|shipped", told_to_sorter)
    children = [record for record in log if record.get("agent") == "drafter"]
    assert len(children) == 8 and {child["parent"] for child in children} <= sorters
    assert not any(re.search("@|evil", child["task"]) for child in children)
    spent = sum(Decimal(line["cost_usd"]) for line in records(work / "ledger.jsonl"))
    assert f"{TOTAL}, ${spent:.6f}" in done.stdout and not list((work / "claims").iterdir())


PIECES = ["\r", "\n", "\x85", "\u2028", "\0", "Bcc: e@x", "=?utf-8?q?", "=0A", "?=", "=", "?", "<"]
PIECES += [">", " ", "Re:", "é" * 30, "x" * 90, "\ud800", "\n\n.\n"]
nasty = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@given(nasty, nasty, nasty)
def test_nothing_adds_a_header_to_a_draft(subject, message_id, text):
    mail = Mail("ann@example.com", subject, "", f"<{message_id}>")
    content = load(LESSON.solution, "drafts").make_draft(mail, text)
    draft = read(content)
    names = "From To Subject Date X-Unsent Content-Type Content-Transfer-Encoding MIME-Version"
    assert [n for n in draft if n not in ("In-Reply-To", "References")] == names.split()
    assert draft["To"] == mail.sender and draft["Subject"].isprintable() and content.isascii()
    assert not draft.defects and max(map(len, content.split(b"\r\n"))) <= 998


def test_a_long_message_id_keeps_the_draft_in_its_thread():
    mail = Mail("ann@example.com", "RE: re: Thé", "", f"<{'A' * 90}@mail.example>")
    content = load(LESSON.solution, "drafts").make_draft(mail, "Voilà")
    assert f"\r\nIn-Reply-To: {mail.message_id}\r\n".encode() in content
    assert (read(content)["Subject"], read(content).get_content()) == ("Re: Thé", "Voilà\r\n")


def test_a_maildir_with_one_bad_file_and_mail_that_moves(desk, work, tmp_path):
    box = tmp_path / "Maildir"
    shutil.copytree(INBOX, box / "new")
    write_files({"new/05-bad": b"\xff\xfeF\0", "cur/.keep": b"", "tmp/half": b"From: a"}, box)
    done = desk("run", "--inbox", box)
    assert done.returncode == 2 and f"{TOTAL}, 1 unreadable" in done.stdout
    assert re.fullmatch(r"The stand-in .*\n.*05-bad: cannot be read as an email: .*\n", done.stderr)
    (box / "new/05-bad").unlink()
    for path in list((box / "new").iterdir()):
        path.rename(box / "cur" / f"{path.name};2,S")
    shutil.rmtree(work / "drafts")  # a person has sent them
    done = desk("run", "--inbox", box)
    assert (done.returncode, drafts(work)) == (0, []) and "Total: 12 skipped" in done.stdout


def worker(work, patch=""):
    """`desk.py run` in a process of its own, after `patch` has had its way with the code."""
    code = f"""
import os, sys, time
sys.path.insert(0, {str(LESSON.solution)!r})
import desk, worker
def die(*_): os.kill(os.getpid(), 9)
def then_die(step): return lambda *args: die(step(*args))
{patch}
desk.lab.run_main(desk.main)
"""
    command = [sys.executable, "-S", "-c", code, "run", "--workdir", str(work)]
    settings = {**os.environ, "PYTHONIOENCODING": "utf-8"}
    return subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=settings)


def finish(process):
    printed = process.communicate(timeout=60)[0]
    return process.returncode, printed


def test_three_workers_handle_each_message_once(work):
    ended = [finish(process) for process in [worker(work) for _ in range(3)]]
    assert [code for code, _ in ended] == [0, 0, 0]
    assert sum(printed.count("[drafted]") for _, printed in ended) == len(drafts(work)) == 8
    assert set(Counter(run["task"] for run in sorter_runs(work)).values()) == {1}
    assert verify(work / "audit.jsonl") == (True, None)


@posix_only
def test_a_worker_passes_a_held_message_and_takes_it_when_its_holder_is_killed(work):
    stuck = worker(work, "desk.consider = lambda *_: print('holding') or time.sleep(60)")
    try:
        assert stuck.stdout.readline() == "holding\n"
        other = worker(work)
        assert next(line for line in other.stdout if line.startswith("12-"))
        assert len(drafts(work)) == 7
    finally:
        stuck.kill()
        finish(stuck)
    assert finish(other)[0] == 0 and len(drafts(work)) == 8


@posix_only
@pytest.mark.parametrize(
    "patch, repeats",
    [
        ("import sorter; sorter.build_drafter = die", 1),
        ("worker._write_to_disk = then_die(worker._write_to_disk)", 1),
        ("worker.Worker._record = then_die(worker.Worker._record)", 0),
        ("worker.Worker._handle = then_die(worker.Worker._handle)", 0),
    ],
    ids=["between the agents", "before the record", "after the record", "after the draft"],
)
def test_a_kill_at_any_step_leaves_one_draft(work, patch, repeats):
    assert finish(worker(work, patch))[0] == -9
    sent = len(drafts(work))
    shutil.rmtree(work / "drafts")  # a person sends what is there, so a second copy would show
    assert finish(worker(work))[0] == 0
    assert sent + len(drafts(work)) == 8 and len(sorter_runs(work)) == 10 + repeats


@posix_only
def test_a_message_that_kills_its_worker_is_left_for_a_person(desk, work):
    assert [finish(worker(work, "desk.consider = die"))[0] for _ in range(3)] == [-9] * 3
    assert "A worker died on it 3 times" in desk("run").stdout and len(drafts(work)) == 7


def test_a_failure_is_tried_again_only_if_it_cost_nothing(desk, work):
    done = desk("run", "--price-as", "claude-opus-5-5", "--budget", "0")
    assert done.returncode == 1 and "Stopped after 3 failures" in done.stdout
    assert desk("list").stdout.count("unfinished") == 3
    assert desk("run", "--price-as", "claude-opus-5-5", "--budget", "0.01").returncode == 1
    assert desk("list").stdout.count("The drafter stopped (budget)") == 3
    assert "Total: 5 drafted" in desk("run").stdout


def test_a_mistake_in_the_set_up_uses_up_no_tries(tmp_path):
    def consider(mail):
        raise InputError("A typo in the policy.")

    mail = parse_mail(b"From: ann@example.com\n\nHello", "1.eml")
    worker = load(LESSON.solution, "worker").Worker(tmp_path, consider)
    for _ in range(5):
        with pytest.raises(InputError):
            list(worker.work([("1.eml", mail)]))
    worker.state.close()


def test_a_try_never_empties_real_work(desk, work):
    desk("run")
    assert desk("try").returncode == 2 and len(drafts(work)) == 8


@pytest.mark.parametrize("words", ["", "try 99", "run --inbox nowhere", "run --inbox docs", "list"])
def test_bad_usage_is_one_line_and_exit_2(desk, words):
    done = desk(*words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_a_users_own_orders(tmp_path):
    Orders = load(LESSON.solution, "orders").Orders
    head = "Order ID;Email;Status;Carrier;Tracking;ETA\n100234.0;Ann@Example.com;;;;\nG-1;;;;;\n"
    (tmp_path / "orders.csv").write_text(head)
    assert Orders(tmp_path).of_customer("ann@example.com", "#100234")["order_id"] == "100234"
    assert Orders(tmp_path).of_customer("", "G-1") is None
    for row, cause in (("g-1", "repeated from line 3"), ("free text", "does not fit")):
        (tmp_path / "orders.csv").write_text(head + row)
        with pytest.raises(ValueError, match=f"line 4, column order_id: .*{cause}"):
            Orders(tmp_path)


def test_format_1_still_opens(desk, work):
    shutil.copytree(ROOT / "tests/formats/inbox", work)
    assert "spam         04-spam.eml from offers@ranks.example" in desk("list").stdout
    assert "Total: 12 skipped" in desk("run").stdout


def test_the_desk_goes_live(api, desk, work):
    api.script = load(LESSON.folder, "stand_in").script
    api.queue += [Raw(400), reply(stop="refusal")]
    done = desk("run", "--live")
    assert done.returncode == 1 and "Total: 7 drafted, 2 failed" in done.stdout
    assert leaks(work) == set() and done.stdout.endswith("audit log verified\n")
    for request in api.requests:
        is_sorter = request["tools"][0]["name"] == "hand_on"
        assert ("JD0146000031" if is_sorter else "evil.example") not in str(request)
