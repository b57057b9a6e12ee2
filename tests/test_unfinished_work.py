"""A piece of work has one cap and one fate, and a failure of the service is no verdict on it."""

import json
import os
import re
import time
from contextlib import closing, suppress
from decimal import Decimal
from email.message import EmailMessage
from functools import partial

import pytest

from bench.time_chat import SECRET, mention, send
from kettle import ModelError, ScriptedModel, ToolCall, billing
from kettle.lab import load
from kettle.parts.approvals import Approvals
from kettle.parts.hosting import hosted
from kettle.parts.unfinished import UnfinishedWork
from kettle.parts.workqueue import Later, WorkQueue
from kettle.scripted import calls_made

from fake_api import Raw, reply
from pottery import C12, CLAY, G31, Shop
from support import PAY, kettle, lesson, python, records, turns

PRICED, CAP = "claude-sonnet-5-6", Decimal("0.25")
GATEWAY_TIMEOUT = ModelError("The API answered 504.", retry=True, billed=True)
OVERLOADED = ModelError("The API answered 529.", retry=True)
either_outage = pytest.mark.parametrize("error", [GATEWAY_TIMEOUT, OVERLOADED], ids=["504", "529"])


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(billing, "RETRY_WAITS", (0, 0, 0))


class Service:
    """A lesson's stand-in as a priced model, which fails for as long as `error` is set."""

    def __init__(self, number, error):
        self.error, self.script = error, load(lesson(number).folder, "stand_in").script
        self.model = ScriptedModel(self.answer, PRICED)

    def answer(self, system, messages, tools):
        if self.error:
            raise self.error
        return self.script(system, messages, tools) if tools else "Hi"


def spent(workdir):
    return sum(Decimal(line["cost_usd"]) for line in records(workdir / "ledger.jsonl"))


def runs(workdir):
    return len(records(workdir / "audit.jsonl", "run_start"))


def drain(queue, do):
    for _ in range(12):
        with suppress(Later):
            queue.work_next(do)


@either_outage
def test_an_outage_closes_no_order_and_starts_no_second_run(tmp_path, error):
    service = Service("06", error)
    for _ in range(2):  # the outage is remembered through a restart
        with stock_worker(service.model, tmp_path, "A-1", "A-2", "A-3") as worker:
            drain(worker.queue, worker.work)
            assert worker.daily.spent() == spent(tmp_path) < CAP + Decimal("0.01")
    assert runs(tmp_path) == 1 and not worker.check_file.exists()
    service.error = None
    with stock_worker(service.model, tmp_path) as worker:
        drain(worker.queue, worker.work)
        if error.billed:
            assert worker.check_file.read_text() == "A-2 LT-101 OK\nA-3 LT-101 OK\n"
            listed = kettle("retry", "--workdir", tmp_path).stdout
            assert "Order A-1" in listed and "504" in listed and "used up" in listed
            assert kettle("retry", listed.split()[0], "--workdir", tmp_path).returncode == 0
            assert len(records(tmp_path / "audit.jsonl", "retry")) == 1
            drain(worker.queue, worker.work)
    assert worker.check_file.read_text() == "A-2 LT-101 OK\nA-3 LT-101 OK\nA-1 LT-101 OK\n"
    assert "No work is unfinished" in kettle("retry", "--workdir", tmp_path).stdout


def stock_worker(model, workdir, *orders):
    code = partial(load, lesson("06").solution)
    shelves = code("shelves").Shelves(lesson("06").folder / "data")
    worker = code("worker").Worker(model, shelves, workdir)
    for name in orders:
        worker.queue.add(name, {"LT-101": 1})
    return closing(worker)


def test_a_reply_that_a_time_out_left_no_room_for_closes_no_order(tmp_path):
    def answer(*request):
        if errors:
            raise errors.pop()
        return "A long reply. " * 3000

    errors = [GATEWAY_TIMEOUT]
    with stock_worker(ScriptedModel(answer, PRICED), tmp_path, "A-1") as worker:
        drain(worker.queue, worker.work)
        assert worker.queue.is_waiting("A-1") and worker.unfinished.cap_is_used_up("A-1")


def test_a_service_that_answers_only_the_probe_gets_a_rest(tmp_path, monkeypatch):
    def answer(system, messages, tools):
        if tools:
            raise GATEWAY_TIMEOUT
        return "Hi"

    with stock_worker(ScriptedModel(answer, PRICED), tmp_path, *"ABCDE") as worker:
        drain(worker.queue, worker.work)
        assert runs(tmp_path) == 2
        then = time.time() + 301
        monkeypatch.setattr(time, "time", lambda: then)
        drain(worker.queue, worker.work)
        assert runs(tmp_path) == 3


@either_outage
def test_an_outage_closes_no_mail(tmp_path, error):
    code, service = partial(load, lesson("04").solution), Service("04", error)
    desk, data = code("desk"), lesson("04").folder / "data"
    consider = partial(desk.consider, service.model, desk.Orders(data), tmp_path, CAP)
    worker, inbox = desk.Worker(tmp_path, consider), list(desk.Inbox(data / "inbox", []))
    for _ in range(5):  # more often than a message may kill its worker
        with pytest.raises(Later, match="until the model answers"):
            list(worker.work(inbox))
    assert runs(tmp_path) == 1
    service.error = None
    outcomes = [verdict.outcome for _, _, verdict in worker.work(inbox)]
    assert "failed" not in outcomes and outcomes.count("drafted") == 8 - error.billed
    kettle("retry", "--all", "--workdir", tmp_path)
    list(worker.work(inbox))
    assert len(list(worker.drafts.iterdir())) == 8
    worker.state.close()


def test_an_outage_of_the_drafter_alone_closes_no_mail(tmp_path, api):
    api.script = load(lesson("04").folder, "stand_in").script
    hand_on = {"topic": "order_status", "order_ids": ["A-1001"]}
    call = {"type": "tool_use", "id": "a", "name": "hand_on", "input": hand_on}
    api.queue += [reply(call), Raw(401)]
    desk = [lesson("04").solution / "desk.py", "run", "--live", "--workdir", tmp_path]
    assert python(*desk).returncode == 1 and python(*desk).returncode == 0
    assert len(list((tmp_path / "drafts").iterdir())) == 8


@pytest.mark.parametrize("error", [OVERLOADED, ModelError("The API refused the key.")])
def test_a_slack_question_outlasts_an_outage_and_each_wording_is_answered_once(tmp_path, error):
    code, service, posts = partial(load, lesson("05").solution), Service("05", error), []
    team, events = code("team").Team(lesson("05").folder / "data"), code("slack_events")
    with (
        closing(code("bot").Bot(service.model, team, tmp_path)) as bot,
        closing(WorkQueue(tmp_path / "events.db")) as queue,
        hosted(events.build_app(queue, SECRET)) as host,
    ):
        do = partial(events.answer, bot, queue, lambda message, text: posts.append(text))
        for number, text in enumerate(["A-2001?", "A-2001? ", "A-2002?", "A-2002?"]):
            send(host, {**mention(1, "U0101", text, edited={}), "event_id": f"Ev{number}"})
        drain(queue, do)
        assert posts == []
        service.error = None
        drain(queue, do)
    assert sorted(re.findall(r"A-200\d", " ".join(posts))) == ["A-2001", "A-2002"]


def one_email(shop, *requests):
    lines = [f"Invoice {r['invoice']}: {r['amount']} euros." for r in requests]
    head = f"From: {requests[0]['supplier']} <a@b.example>\nSubject: Statement\n"
    (shop.data / "inbox.txt").write_text("\n".join([head, *lines, requests[0]["account"]]))


@pytest.mark.parametrize("number, script", [("07", "payment"), ("08", "approval")])
def test_an_email_that_never_ends_well_has_one_cap(tmp_path, api, number, script):
    shop = Shop(tmp_path, number, f"{script}_agent.py")
    one_email(shop, C12)

    def ramble(request):
        usage = {"input_tokens": 900, "output_tokens": min(9000, request["max_tokens"])}
        return reply(stop="max_tokens", usage=usage)

    api.play = ramble
    done = [shop.run("run", "--live") for _ in range(6)]
    assert [d.returncode for d in done] == [1] * 6 and "waits for a person" in done[-1].stderr
    assert Decimal("0.2") < spent(shop.work) <= CAP


@pytest.mark.parametrize("number, script", [("07", "payment"), ("08", "approval")])
@pytest.mark.parametrize("invoices, code", [(30, 0), (120, 1)])
def test_each_of_many_invoices_is_handled_or_reported(tmp_path, number, script, invoices, code):
    shop = Shop(tmp_path, number, f"{script}_agent.py")
    one_email(shop, *({**C12, "invoice": f"C-{n}", "amount": 5} for n in range(invoices)))
    assert (shop.run("run").returncode, len(shop.record)) == (code, invoices)
    assert len(shop.paid) == min(invoices, 100) and shop.run("run").returncode == code


def test_an_invoice_that_is_only_in_an_attachment_is_reported(tmp_path):
    shop, message = Shop(tmp_path, "07", "payment_agent.py"), EmailMessage()
    message["From"], message["Subject"] = "Clay Co <a@b.example>", "This month"
    message.set_content("Please see the attachment.")
    message.add_attachment(b"%PDF", "application", "pdf", filename="C-12.pdf")
    (shop.data / "1.eml").write_bytes(bytes(message))
    done = shop.run("run", "--inbox", shop.data / "1.eml")
    assert done.returncode == 1 and "C-12.pdf" in done.stderr


@pytest.mark.parametrize("asked_in", ["format 2", "format 1"])
def test_an_error_just_after_an_approved_payment_drops_no_invoice(tmp_path, api, asked_in):
    shop = Shop(tmp_path, "08", "approval_agent.py")
    (shop.data / "suppliers.csv").write_text(
        f"supplier,account,limit_eur,limit_30_days_eur\nClay Co,{CLAY},1000,9000"
    )
    requests = [{**C12, "amount": "2400"}, {**C12, "invoice": "C-13"}]
    one_email(shop, *requests)
    calls = [*(ToolCall("request_payment", request) for request in requests), "Done."]
    api.script = lambda system, messages, tools: calls[len(calls_made(messages))]
    assert [shop.run("run", "--live").returncode for _ in range(2)] == [0, 0]
    if asked_in == "format 1":  # which had no fingerprint, and no link to unfinished work
        Approvals(shop.work).db.rows("UPDATE requests SET code = NULL")
        for table in ("paused", "pieces"):
            UnfinishedWork(shop.work).db.rows(f"DELETE FROM {table}")
    api.queue.append(Raw(400))
    request_id = kettle("approvals", "--workdir", shop.work).stdout.split()[0]
    assert kettle("approve", request_id, "--workdir", shop.work).returncode == 1
    assert shop.paid == ["C-12"] and "400" in kettle("retry", "--workdir", shop.work).stdout
    assert shop.run("run", "--live").returncode == 0 and shop.paid == ["C-12", "C-13"]
    assert "Skipped 1 email" in shop.run("run", "--live").stdout


KILLED_IN_A_CALL = """
import os, sys
from kettle import Agent, Policy, ScriptedModel, ToolRegistry
from kettle.parts.unfinished import UnfinishedWork
model = ScriptedModel(lambda *request: os._exit(9), "claude-sonnet-5-6")
with UnfinishedWork(sys.argv[1]).attempt("1", "The job"):
    print(Agent(model, ToolRegistry(), Policy({})).run("Go.").reason)
"""


def test_a_killed_call_counts_at_its_worst_case(tmp_path):
    done = [python("-c", KILLED_IN_A_CALL, tmp_path) for _ in range(4)]
    assert [d.returncode for d in done] == [9, 9, 0, 0] and "used up" in done[-1].stdout


def test_two_paused_runs_of_one_piece_share_its_cap(rig, tmp_path):
    work, approvals = UnfinishedWork(tmp_path), Approvals(tmp_path)
    limits = {"price_as": PRICED, "budget_usd": "0.05", "max_steps": 99, "max_tool_calls": 99}
    for _ in range(2):
        with work.attempt("1", "The job") as attempt:
            asking = rig.agent(PAY, rules={"pay": {"action": "ask", "reason": "."}}, **limits)
            attempt.keep_or_finish(approvals.run(asking, "Pay."))
    for request in approvals.open_requests():
        approvals.decide(request.id, True, "Ada")
        approvals.resume(request.id, lambda _: rig.agent(ToolCall("other", {}), **limits))
    assert Decimal("0.04") < spent(tmp_path) <= Decimal("0.05") and work.needs_another_try("1")


def test_what_an_order_cost_under_the_first_release_still_counts(tmp_path):
    with stock_worker(Service("06", None).model, tmp_path, "A-1") as worker:
        worker.queue._db.rows("UPDATE jobs SET notes = ?", json.dumps({"spent_usd": "0.249"}))
        drain(worker.queue, worker.work)
        assert worker.queue.is_waiting("A-1") and spent(tmp_path) == 0


def test_a_job_that_steps_aside_holds_up_no_other_and_a_wait_is_obeyed(tmp_path, monkeypatch):
    def do(job):
        done.append(job.key)
        if job.key == "a":
            raise Later("A waits.", step_aside=True, wait=500)
        raise Later("All wait.", wait=90) if done.count("b") < 3 else KeyboardInterrupt

    done, pauses, told = [], [], []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with closing(WorkQueue(tmp_path / "queue.db")) as queue, pytest.raises(KeyboardInterrupt):
        queue.add("a", 1), queue.add("b", 2)
        queue.work_forever(do, told.append)
    assert ("".join(done), pauses, told) == ("abbb", [90, 90], ["A waits.", "All wait."])


def test_nine_calls_of_escalate_leave_one_note(tmp_path):
    code = load(lesson("01").solution, "support_agent")
    store = code.Store(lesson("01").folder / "data")
    model = ScriptedModel(turns(*[ToolCall("escalate", {"reason": "Lost."})] * 9, "Sorry."))
    assert code.build_agent(model, store, store.ticket("T-009"), tmp_path).run("?").status == "done"
    assert len(records(tmp_path / "escalations.jsonl")) == 1


def test_bad_usage_of_retry(tmp_path):
    shop = Shop(tmp_path, "08", "approval_agent.py")
    one_email(shop, G31)
    shop.run("run")
    waiting = kettle("retry", "--workdir", shop.work).stdout.split()[0]
    for words in (["123"], [waiting], [waiting, "--all"]):
        done = kettle("retry", *words, "--workdir", shop.work)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert os.listdir(shop.work / "claims") == []
