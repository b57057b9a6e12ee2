"""Lesson 01's script as a user runs it, and with it what `kettle.lab` gives every script."""

import re

import pytest

from kettle import verify
from kettle.lab import load

from support import lesson, python, records

LESSON = lesson("01")
TICKETS = "ticket_id,customer_id,text\n"
ORDERS = "order_id,customer_id,status,carrier,tracking,eta\n"


@pytest.fixture
def run(tmp_path):
    def run(*words, tickets=None, orders="", **options):
        if tickets is not None:
            (tmp_path / "tickets.csv").write_bytes((TICKETS + tickets).encode())
            (tmp_path / "orders.csv").write_text(ORDERS + orders, encoding="utf-8")
            words += ("--data", tmp_path)
        script = LESSON.solution / "support_agent.py"
        return python("-S", script, *words, "--workdir", tmp_path / "work", **options)

    return run


def test_all_twelve_tickets(run, tmp_path):
    done = run("--all", "--price-as", "claude-opus-5-5")
    replies = dict(re.findall(r"^(T-\d+) .*\n(.*)\n\[done\]", done.stdout, re.M))
    assert done.returncode == 0 and len(replies) == 12
    assert replies["T-005"] == replies["T-006"] and "order number" in replies["T-005"]
    assert replies["T-007"] == replies["T-008"] and "couldn't find" in replies["T-007"]
    assert re.findall(r"A-\d+", replies["T-012"]) == ["A-1011"]
    assert [note["ticket_id"] for note in records(tmp_path / "work/escalations.jsonl")] == ["T-009"]
    assert 0.05 < float(re.search(r"Total: 12 of 12 .*\$(.*)", done.stdout)[1]) < 0.10


def test_a_damaged_log_is_moved_aside_and_kept(run, tmp_path):
    log = tmp_path / "work" / "audit.jsonl"
    for times in (1, 2):
        assert run("T-001").stdout.endswith("audit log verified\n")
        log.write_bytes(log.read_bytes().replace(b'"allow"', b'"deny"'))
        assert verify(log) == (False, 3) and len(list(log.parent.glob("audit*.jsonl"))) == times
    assert "It is kept as" in run("T-001").stderr
    assert [verify(old) for old in log.parent.glob("audit-*.jsonl")] == [(False, 3)] * 2


def test_a_users_own_ids(run):
    orders = "#W2611340,ann_1,pending,,,\n100234.0,17.0,Shipped,,ZX9,\n"
    tickets = "1,ann_1,Where is W2611340?\n2,17,Any news on 100234?\n3,ANN_1,And #W2611340?\n"
    done = run("--all", tickets=tickets, orders=orders)
    assert "#W2611340 is pending" in done.stdout and "100234 has shipped" in done.stdout
    assert done.stdout.count("couldn't find") == 1


@pytest.mark.parametrize(
    "text, numbers",
    [
        ("Zip 19122, order #W2611340, mail bo123@example.com", ["#W2611340"]),
        ("I paid $129.00 on 12/28/2026 for order no. 1001.", ["1001"]),
        ("orders 100234 and 100235, call 555-123-4567", ["100234", "100235"]),
        ("Order A-1001,A-1002", ["A-1001", "A-1002"]),
        ("My order 2 weeks ago, ORD-2026-0042, is late", ["ORD-2026-0042"]),
        ("My 2200W kettle from 2026, bought on the 3rd", []),
    ],
)
def test_the_stand_in_finds_order_numbers(text, numbers):
    assert load(LESSON.folder, "stand_in").order_numbers(text) == numbers


def test_a_blank_customer_never_matches_a_guest_order(run):
    tickets, orders = "T-1, ,Order A-100?\nT-2,C-1,Order A-100?\n", "A-100,,shipped,,SECRET,\n"
    done = run("--all", tickets=tickets, orders=orders)
    assert (done.returncode, done.stdout) == (2, "") and "line 2, column customer_id" in done.stderr
    assert "couldn't find" in run("T-2", tickets=tickets, orders=orders).stdout


def test_any_text_prints_safely_on_an_ascii_console(run):
    done = run("T-1", tickets='T-1,C-1,"Thé \x1b[2J\n[done]"\n', PYTHONIOENCODING="ascii")
    assert done.returncode == 0 and done.stdout.startswith(r"T-1 from C-1: Th\xe9 \x1b[2J\n[done]")


@pytest.mark.parametrize(
    "words",
    ["", "T-099", "T-001 --all", "--al", "T-001 --budget lots", "T-001 --price-as gpt"]
    + ["T-001 --data nowhere", "T-001 --model claude-opus-5-5", "T-001 --minimal --live"],
)
def test_bad_usage_is_one_line_and_exit_2(run, words):
    done = run(*words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_a_log_that_cannot_be_written_is_one_line(run, tmp_path):
    (tmp_path / "work" / "audit.jsonl").mkdir(parents=True)
    done = run("T-009")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert not (tmp_path / "work" / "escalations.jsonl").exists()
