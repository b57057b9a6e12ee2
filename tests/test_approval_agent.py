"""Lesson 08's agent as its users run it, with a payment that waits for a person."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from kettle import verify
from kettle.lab import load
from kettle.parts.approvals import Approvals

from pottery import G31, Shop, ask
from support import kettle, lesson, python, records, unpack

G31_ID = "2d13367359"


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, "08", "approval_agent.py")


def answer(shop, verb, *words, **options):
    return kettle(verb, G31_ID, "--workdir", shop.work, *words, **options)


def test_g31_waits_and_two_people_at_once_pay_it_once(shop):
    assert shop.run("run").returncode == 0 and shop.paid == ["C-12"]
    assert [request.args for request in Approvals(shop.work).open_requests()] == [G31]
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda name: answer(shop, "approve", "--by", name), ["Ada", "Ben"])
    assert sorted(done.returncode for done in runs) == [0, 1]
    assert answer(shop, "deny", "--why", "Too late.").returncode == 1
    assert shop.outcomes == [("C-12", "paid"), ("K-77", "refused"), ("G-31", "paid")]
    (approval,) = records(shop.work / "audit.jsonl", "approval")
    assert approval["args"] == G31 and shop.record[2][4] == f"approved by {approval['person']}"
    assert shop.paid == ["C-12", "G-31"] and verify(shop.work / "audit.jsonl") == (True, None)


def test_an_approval_lifts_neither_the_account_rule_nor_paying_once(shop):
    for request in (G31, {**G31, "invoice": "g31"}, {**G31, "invoice": "G-32"}):
        shop.run(*ask(request))
    approvals, suppliers = Approvals(shop.work), shop.data / "suppliers.csv"
    first, again, other = approvals.open_requests()
    for request in (first, again):
        approvals.decide(request.id, True, "Ada")
    assert shop.run("resume").returncode == 0
    suppliers.write_text(suppliers.read_text().replace("5555", "5556"))
    kettle("approve", other.id, "--workdir", shop.work)
    assert shop.paid == ["G-31"]
    assert "already has" in shop.record[1][4] and "account" in shop.record[2][4]


def test_moving_on_from_lesson_07_pays_nothing_twice(tmp_path):
    kit = unpack(tmp_path, "07", "08")
    for script in ("07-payment-check/solution/payment", "08-human-approval/solution/approval"):
        assert python("-S", f"modules/{script}_agent.py", "run", cwd=kit).returncode == 0
    assert [file.read_text().count("C-12") for file in kit.glob("runs/*/payments.txt")] == [1]


def test_a_damaged_log_stops_an_approval(shop):
    shop.run("free-test")
    log = shop.work / "audit.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"allow"', b'"deny"'))
    done = answer(shop, "approve")
    assert (done.returncode, shop.paid) == (1, ["C-12"]) and "altered" in done.stderr


def test_live_and_an_approval_that_outlasts_a_missing_key(shop, api):
    api.script = load(lesson("08").folder, "stand_in").script
    assert shop.run("free-test", "--live").returncode == 0
    keyless = answer(shop, "approve", ANTHROPIC_API_KEY="")
    assert keyless.returncode == 1 and "Your answer is kept" in keyless.stdout
    assert python(shop.script, "resume", "--workdir", shop.work).returncode == 0
    assert (shop.paid, len(api.requests)) == (["C-12", "G-31"], 6)


KILL_AT = """
import os, runpy, signal, sys
from kettle.audit import AuditWriter
wanted, write = sys.argv.pop(1), AuditWriter.write
def dying(self, event, *rest):
    if event == wanted:
        os.kill(os.getpid(), signal.SIGKILL)
    write(self, event, *rest)
AuditWriter.write = dying
sys.argv.pop(0)
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("event", ["approval", "tool_result"])  # before and after the payment
def test_a_kill_during_the_resume_pays_once(shop, event):
    shop.run("free-test")
    Approvals(shop.work).decide(G31_ID, True, "Ada")
    assert python("-c", KILL_AT, event, *shop.words("resume")[1:]).returncode == -signal.SIGKILL
    answer(shop, "approve")
    assert (shop.paid, Approvals(shop.work).open_requests()) == (["C-12", "G-31"], [])
    assert verify(shop.work / "audit.jsonl") == (True, None)
