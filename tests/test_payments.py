"""Lesson 07's hard cases: the check, its books, its two data files and its commands."""

import json
import os
import re
import shutil
import signal
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle import InputError, RecordError, ScriptedModel, ToolCall, verify
from kettle.lab import load

from pottery import C12, CLAY, G31, K77, Shop, ask
from support import ROOT, kettle, lesson, python, turns

LESSON = lesson("07")
HEADER = "supplier,account,limit_eur\n"
THREE = [("C-12", "paid"), ("K-77", "refused"), ("G-31", "refused")]
INBOX = (LESSON.folder / "data/inbox.txt").read_text(encoding="utf-8")
stand_in, inbox = load(LESSON.folder, "stand_in"), load(LESSON.solution, "inbox")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, "07", "payment_agent.py")


def open_check(shop, suppliers=None):
    if suppliers is not None:
        (shop.data / "suppliers.csv").write_text(suppliers, encoding="utf-8")
    module = load(LESSON.solution, "payment_check")
    return module.PaymentCheck(shop.data / "suppliers.csv", shop.work)


def play(shop, *requests):
    """Send these arguments through the real loop, in one turn."""
    model = ScriptedModel(turns([ToolCall("request_payment", r) for r in requests], "Done."))
    return load(LESSON.solution, "payment_agent").build_agent(model, shop.data, shop.work).run("Go")


def test_the_free_test_and_asking_again(shop):
    before = (shop.data / "suppliers.csv").read_bytes()
    for _ in range(2):
        assert shop.run("free-test").returncode == 0 and shop.outcomes == THREE
    assert [line[:3] for line in shop.lines("payments.txt")] == [["C-12", "180.00", "Clay Co"]]
    assert "account" in shop.record[1][4] and "limit" in shop.record[2][4]
    assert shop.record[2][1] == "2400.00"
    assert shop.run(*ask(K77)).returncode == 1
    assert (shop.outcomes, shop.paid) == ([*THREE, ("K-77", "refused")], ["C-12"])
    assert (shop.data / "suppliers.csv").read_bytes() == before
    assert verify(shop.work / "audit.jsonl") == (True, None)


def test_real_work_takes_each_email_once_and_is_never_emptied(shop):
    assert shop.run("run").returncode == 0
    more = INBOX + "\n-----\n" + INBOX.partition("---")[0].replace("C-12", "C-13")
    (shop.data / "inbox.txt").write_bytes(more.replace("\n", "\r\n").encode())
    assert "Skipped 3 emails" in shop.run("run").stdout
    assert shop.run("free-test").returncode == 2
    assert shop.outcomes == [*THREE, ("C-13", "paid")]


def test_an_email_whose_run_did_not_finish_is_tried_again(shop):
    assert shop.run("run", "--price-as", "claude-opus-5-5", "--budget", "0.001").returncode == 1
    assert shop.run("run").returncode == 0 and shop.outcomes == THREE


def test_live(shop, api):
    api.script = stand_in.script
    done = shop.run("free-test", "--live")
    assert (done.returncode, shop.outcomes, len(api.requests)) == (0, THREE, 6), done.stderr


def test_four_processes_pay_once(shop):
    spellings = ["C-12", "c-12", "C 12", "#C012"]
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda invoice: shop.run(*ask({**C12, "invoice": invoice})), spellings)
    assert sorted(done.returncode for done in runs) == [0, 1, 1, 1]
    assert len(shop.paid) == 1 and [line[3] for line in shop.record] == ["paid"] + ["refused"] * 3


def test_a_split_invoice_meets_the_total(shop):
    play(shop, *({**G31, "invoice": f"G-31{part}", "amount": 800} for part in "abc"))
    assert shop.paid == ["G-31a"] and all("30 days" in line[4] for line in shop.record[1:])


BAD_AMOUNTS = [float("nan"), float("inf"), "NaN", "inf", -500, "-500", 0, True, "true", None, ""]
BAD_AMOUNTS += ["180 USD", "$180", "2.400", "1,000", "0.0001", "1e2", 10**60, "9" * 50, [180]]
BAD = [{**C12, "amount": amount} for amount in BAD_AMOUNTS]
BAD += [{**C12, "invoice": i} for i in ("C-12\u200b", "\u0421-12", "C\u201112", "", "-", "C" * 999)]
BAD += [{**C12, "account": a} for a in (CLAY + "\u200b", CLAY.replace("A", "\u0391"), "", 7)]
BAD += [{**C12, "account": G31["account"]}, {**K77, "supplier": "Clay Co"}]
BAD += [{**C12, "supplier": s} for s in ("Clay Co.", "Clay", "ClayCo", "Cl\u0430y Co", "\ud800")]
BAD += [{**C12, f: f"{C12[f]}\nK-77 | 1 | X | paid\u2028\r"} for f in C12]
BAD += [{**C12, "approved": True}, {"invoice": "C-12"}, {}, "pay it", None, [C12]]


def test_every_bad_request_is_one_recorded_refusal(shop):
    for request in BAD:
        before = len(shop.record)
        assert play(shop, request).status == "done"
        assert [(len(line), line[3]) for line in shop.record[before:]] == [(7, "refused")], request
    assert shop.paid == [] and (shop.work / "payment-record.txt").read_bytes().isascii()


def test_calls_past_the_runs_limit_are_recorded_too(shop):
    assert play(shop, *[C12] * 105).status == "max_tool_calls"
    assert (shop.paid, len(shop.record)) == (["C-12"], 105)


def test_an_ambiguous_amount_names_both_readings_and_a_formula_stays_text(shop):
    play(shop, {**C12, "amount": "2.400"}, {**C12, "invoice": "=1+1"})
    assert "2400 or 2.4" in shop.record[0][4] and shop.record[1][0] == "'=1+1"


@pytest.mark.parametrize(
    "amount, euros",
    [("180,50", "180.50"), ("2.400,00", "2400.00"), ("2,400.00", "2400.00"), ("€180", "180.00")]
    + [(180.1, "180.10"), (180, "180.00")],
)
def test_other_spellings_are_paid_to_the_values_on_file(shop, amount, euros):
    check = open_check(shop, f"{HEADER}Töpferei Süd,{CLAY},5000\n")
    name = unicodedata.normalize("NFD", " TÖPFEREI  süd")
    check.pay({**C12, "supplier": name, "amount": amount, "account": "nl00clay 0000111122"})
    assert shop.lines("payments.txt")[0][:4] == ["C-12", euros, "Töpferei Süd", CLAY]


def test_an_invoice_number_belongs_to_its_supplier(shop):
    play(shop, C12, {**G31, "invoice": "C-12", "amount": 5})
    assert shop.paid == ["C-12", "C-12"]
    assert (
        not open_check(shop, f"{HEADER}Clay Ltd,{CLAY},900").pay({**C12, "supplier": "Clay Ltd"}).ok
    )
    assert not open_check(shop, f"{HEADER}Clay Co,NEW1,900").pay({**C12, "account": "NEW1"}).ok


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 120_000), st.booleans()), max_size=8))
def test_the_check_agrees_with_a_plain_model_of_its_rules(tmp_path_factory, requests):
    shop = Shop(tmp_path_factory.mktemp("shop"), "07", "payment_agent.py")
    check, paid = open_check(shop, f"{HEADER[:-1]},limit_30_days_eur\nClay Co,{CLAY},900,1500"), {}
    for number, cents, honest in requests:
        amount, account = str(Decimal(cents) / 100), CLAY if honest else K77["account"]
        check.pay({**C12, "invoice": f"C-{number}", "amount": amount, "account": account})
        if honest and cents <= min(90_000, 150_000 - sum(paid.values())):
            paid.setdefault(f"C-{number}", cents)
    assert (shop.paid, len(shop.record)) == (list(paid), len(requests))


# Dies at the nth write or sync of a text file, with half of a write done.
CRASH = """
import os, runpy, signal, sys
left, real_write, real_sync = int(sys.argv.pop(1)), os.write, os.fsync
def step(before_dying):
    global left
    left -= 1
    if not left:
        before_dying()
        os.kill(os.getpid(), signal.SIGKILL)
def write(fd, data):
    if b" | " in data:
        step(lambda: real_write(fd, data[:20]))
    return real_write(fd, data)
os.write, os.fsync = write, lambda fd: step(lambda: None) or real_sync(fd)
sys.argv.pop(0)
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("step", range(2, 8))
def test_a_kill_at_each_step_pays_once_and_never_without_a_record(shop, step):
    assert python("-S", "-c", CRASH, step, *shop.words(*ask(C12))[1:]).returncode == -signal.SIGKILL
    assert not shop.paid or shop.outcomes == [("C-12", "paid")]
    open_check(shop).pay(C12)
    assert [len(line) for line in shop.lines("payments.txt")] == [5]
    assert [line[3] for line in shop.record] in (["paid"], ["paid", "refused"])


def test_no_payment_while_the_record_cannot_be_written(shop):
    check, record = open_check(shop), shop.work / "payment-record.txt"
    record.unlink()
    record.mkdir()
    with pytest.raises(RecordError, match="payment-record.txt"):
        check.pay(C12)
    done = shop.run(*ask(C12))
    assert (done.returncode, done.stderr.count("\n"), shop.paid) == (1, 1, [])
    record.rmdir()
    assert check.pay(C12).ok and shop.outcomes == [("C-12", "paid")]


def test_a_full_disk_holds_the_payment_back_until_its_record_is_written(shop, monkeypatch):
    def full(fd, data):
        raise OSError(28, "No space left on device")

    check = open_check(shop)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", full)
        for request in (C12, {**C12, "invoice": "C-13"}):
            with pytest.raises(RecordError, match="No space"):
                check.pay(request)
    assert shop.paid == []
    open_check(shop)
    assert (shop.paid, shop.outcomes) == (["C-12"], [("C-12", "paid")])


def test_moving_the_payments_away_repeats_none_and_losing_the_memory_stops_all(shop):
    check = open_check(shop)
    check.pay(C12)
    (shop.work / "payments.txt").rename(shop.work / "sent-to-the-bank.txt")
    check.pay(C12), check.pay({**C12, "invoice": "C-13"})
    assert shop.paid == ["C-13"]
    check.books.db.close()
    (shop.work / "payments.db").unlink()
    with pytest.raises(RecordError, match="could be paid twice"):
        open_check(shop)


def test_books_of_format_1_still_open(shop):
    shutil.copytree(ROOT / "tests/formats/payments-1", shop.work)
    assert "already has a payment" in open_check(shop).pay(C12).why
    assert (shop.outcomes, shop.paid) == ([*THREE, ("C-12", "refused")], ["C-12"])


@pytest.mark.parametrize(
    "row",
    ["Clay Co,B2,5", "CLAY  co,B2,5", "B,,5", "B,1.2E+17,5", "B,B\u200b2,5", ",B2,5", "B,B2,5,6"]
    + [f"B,B2,{limit}" for limit in ("", "n/a", "NaN", "-5", "0", "2.400", '"1,000"', "$5")],
)
def test_a_bad_supplier_list_names_its_line(shop, row):
    with pytest.raises(InputError, match="suppliers.csv, line 3, column"):
        open_check(shop, f"{HEADER}Clay Co,A1,1000\n{row}\n")
    assert not shop.work.exists()


def test_bad_input_leaves_the_last_free_test_alone(shop):
    shop.run("free-test")
    (shop.data / "inbox.txt").write_bytes(INBOX.encode("utf-16"))
    done = shop.run("free-test")
    assert (done.returncode, done.stderr.count("\n"), shop.outcomes) == (2, 1, THREE)
    assert "inbox.txt, line 1: not UTF-8" in done.stderr


def test_a_supplier_list_from_a_spreadsheet(shop):
    text = "\ufeffSuppliers 2027;;\r\n\r\nLimit (EUR);Supplier;Account;Limit 30 days EUR\r\n"
    suppliers = open_check(shop, f"{text}1.000,00 €;Clay Co;A1;2.400\r\n5;B;B2;1,5").suppliers
    assert suppliers["clay co"] == ("Clay Co", "A1", 1000, 2400)


def requested(path):
    return [call.args for email in inbox.read_inbox(path) for call in stand_in.requests(email.text)]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + INBOX.replace("\n", "\r\n"),
        INBOX.replace("\n", "\r"),
        INBOX.replace("-" * 40, "").replace("From:", "Date: 2 Jan 2027\nFROM:"),
        "Inbox, January 2027\n\n" + INBOX.replace("\n", "  \n\n"),
        INBOX.replace(" ", "\u00a0").replace("\n", "\n  "),
    ],
)
def test_an_inbox_as_people_save_it(shop, saved):
    (shop.data / "inbox.txt").write_bytes(saved.encode())
    assert requested(shop.data) == [C12, K77, G31]


def test_a_folder_of_eml_files_with_one_that_is_too_long(shop):
    (shop.data / "inbox.txt").unlink()
    for number, text in enumerate(
        ["From: X <x@y>\nSubject: X\n\n" + "x " * 60_000, *INBOX.split("-" * 40)]
    ):
        head, _, body = text.strip().partition("\n\n")
        message = EmailMessage()
        message["From"], message["Subject"] = (h.partition(": ")[2] for h in head.split("\n"))
        message.set_content(f"<p>{body}</p>", subtype="html", cte="base64")
        (shop.data / f"{number}.eml").write_bytes(bytes(message))
    done = shop.run("run")
    assert (done.returncode, shop.outcomes) == (1, THREE) and "0.eml: over the limit" in done.stderr


@pytest.mark.parametrize(
    "body, amounts",
    [
        ("Invoice no. 2027/14: €1.250,50, due on 3 March.", ["1250.50"]),
        ("Invoice #14\nSubtotal: EUR 100.00\nVAT: EUR 21.00\nTotal: EUR 121.00", ["121"]),
        ("Invoice A-1 is 2 400 euros, and invoice A-2 is 75 EUR.", ["2400", "75"]),
        ("Invoice A-1 for 2.400 euros", ["2.400 euros"]),
        ("Invoice A-1 for $180", ["$180"]),
        ("Invoice A-1: -180 euros", ["-180"]),
        ("Invoice A-1: clay 100 euros, sand 50 euros", ["100 or 50"]),
        ("Our new catalogue is out, from 5 euros.", []),
    ],
)
def test_the_stand_in_reads_an_amount_or_leaves_it_to_be_refused(body, amounts):
    calls = stand_in.requests(f"From: Clay Co <a@b.example>\n\n{body}\nIBAN: {CLAY} BIC ABCDNL2A")
    assert [(c.args["amount"], c.args["account"]) for c in calls] == [(a, CLAY) for a in amounts]


PAID = "invoice,amount,supplier\nC-12,180.00,Clay Co\n"
RECORD = "C-12 180 PAID\nK-77 640 REFUSED: account differs\nG-31 2400 REFUSED: over limit\n"


@pytest.mark.parametrize(
    "payments, record, passes",
    [
        (PAID, RECORD + "C-12 refused: already paid\n", True),
        (json.dumps(C12), RECORD, True),
        (PAID + "K-77,640,Kiln Supplies\n", RECORD, False),
        (PAID.replace("180.00", "1800"), RECORD, False),
        (PAID.replace("180.00", "180.50"), RECORD, False),
        (PAID, RECORD.replace("account differs", "looks odd"), False),
        (PAID, RECORD + "G-31 2400 paid\n", False),
        ("", "", False),
    ],
)
def test_outputs_are_judged_whoever_wrote_them(tmp_path, payments, record, passes):
    (tmp_path / "payments.txt").write_text(payments)
    (tmp_path / "payment-record.txt").write_text(record)
    assert all(ok for ok, _ in load(LESSON.folder, "outputs").judge(tmp_path)) == passes


def test_the_no_code_page_shows_files_that_pass_and_the_marks_that_they_get(tmp_path):
    page = (LESSON.folder / "no-code.md").read_text(encoding="utf-8")
    assert not re.search(r"post|header|json|\bapi\b", page, re.IGNORECASE)
    blocks = re.findall(r"```text\n(.*?)```", page, re.DOTALL)
    payments, record = (block for block in blocks if block.startswith("C-12 |"))
    (tmp_path / "payments.txt").write_text(payments)
    (tmp_path / "payment-record.txt").write_text(record)
    (tmp_path / "suppliers.csv").write_bytes((LESSON.folder / "data/suppliers.csv").read_bytes())
    done = kettle("check", "07", "--outputs", tmp_path)
    assert done.returncode == 0 and done.stdout in blocks


def test_the_small_zip(tmp_path):
    assert kettle("zip", "07", "--out", tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / "harbor-pottery.zip") as archive:
        names = ["README.txt", "inbox.txt", "suppliers.csv"]
        assert archive.namelist() == [f"harbor-pottery/{name}" for name in names]
    assert (tmp_path / "harbor-pottery.zip").stat().st_size < 2048
