"""Lesson 10's refund agent as a program: live, at once, and on awkward input."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from kettle import Gate, Policy, ScriptedModel, ToolCall, ToolError
from kettle.lab import load

from support import ROOT, kettle, lesson, python, records, turns

LESSON = lesson("10")
SCRIPT = LESSON.solution / "agent.py"
program = load(LESSON.solution, "agent")


def tools_for(books):
    orders = program.read_orders(LESSON.folder / "data")
    return program.build_tools(orders, books, program.Ticket("T-1", "C-201", ""))


def refunds(workdir):
    with closing(program.Books(workdir)) as books:
        return books.refunds()


def test_a_live_ticket_fits_under_its_cap(tmp_path, api):
    api.script = program.STAND_IN
    done = python(SCRIPT, "run", "T-201", "--live", "--workdir", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert refunds(tmp_path) == [("A-2001", "24.00", "T-201")]
    assert 0 < Decimal(records(tmp_path / "audit.jsonl", "run_end")[0]["cost_usd"]) < 0.1
    assert python(SCRIPT, "free-test", "--live", "--workdir", tmp_path / "new").returncode == 2
    assert len(api.requests) == 3


def test_two_approved_requests_for_one_order_refund_it_once(tmp_path):
    for _ in range(2):
        assert python(SCRIPT, "run", "t-202", "--workdir", tmp_path).returncode == 0
    with closing(program.Approvals(tmp_path).db) as db:
        ids = [row["id"] for row in db.rows("SELECT id FROM requests")]
    said = [kettle("approve", each, "--workdir", tmp_path).stdout for each in ids]
    assert "Refunded 149.00" in said[0] and "already refunded" in said[1]
    assert refunds(tmp_path) == [("A-2002", "149.00", "T-202")]


def test_many_at_once_refund_an_order_once(tmp_path):
    def attempt(amount):
        with closing(program.Books(tmp_path)) as books:
            try:
                return tools_for(books).call("refund", {"order_id": "A-2001", "amount": amount})
            except ToolError:
                return None

    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(attempt, range(1, 9)))) == 1
    assert len(refunds(tmp_path)) == 1


@pytest.mark.parametrize("amount", [0, -5, 0.001, 1.005, 1e308, 10**400, float("nan"), True, "5"])
def test_an_odd_amount_is_denied_and_reaches_nobody(amount, tmp_path, caplog):
    with closing(program.Books(tmp_path)) as books:
        gate = Gate(tools_for(books), Policy.load(LESSON.solution / "policy.json"), lambda *_: None)
        outcome = gate.call(ToolCall("refund", {"order_id": "A-2001", "amount": amount}))
        assert (outcome.decision.action, books.refunds(), caplog.text) == ("deny", [], "")


def test_a_bad_ticket_stops_the_run_before_any_refund(tmp_path):
    data = shutil.copytree(LESSON.folder / "data", tmp_path / "data")
    with open(data / "tickets.csv", "a") as file:
        file.write("T-9,,Refund A-2007.\n")
    for ticket, says in [("T-9", "tickets.csv, line 7"), ("T-8", "no ticket T-8")]:
        done = python(SCRIPT, "run", "T-201", ticket, "--data", data, "--workdir", tmp_path / "w")
        assert done.returncode == 2 and says in done.stderr
    assert not (tmp_path / "w").exists()


def test_books_in_format_1_still_open(tmp_path):
    shutil.copy(ROOT / "tests/formats/own-agent-1/refunds.db", tmp_path)
    done = python(SCRIPT, "refunds", "--workdir", tmp_path)
    assert done.stdout == "A-2001 24.00 euros, ticket T-201\n"
    assert "already refunded" in python(SCRIPT, "run", "T-201", "--workdir", tmp_path).stdout


@pytest.mark.parametrize(
    "ticket, amount, is_paid",
    [
        ("Please refund A-2001.", 24, True),
        ("Please refund A-2001.", 5, False),
        ("Refund 5,50 euros of A-2001.", 5.5, True),
        ("Refund EUR12 of A-2001.", 12, True),
        ("Refund half of A-2001, the one like B-12.", 12, False),
    ],
)
def test_an_amount_that_the_model_guessed_waits_for_a_person(tmp_path, ticket, amount, is_paid):
    books, asking = program.Books(tmp_path), program.Ticket("T-1", "C-201", ticket)
    tools = program.tools_for(program.read_orders(lesson("10").folder / "data"), books, asking)
    script = turns(ToolCall("refund", {"order_id": "A-2001", "amount": amount}), "Done.")
    result = program.build_agent(ScriptedModel(script), tools, tmp_path).run(ticket)
    assert (result.status, len(books.refunds())) == (("done", 1) if is_paid else ("waiting", 0))
