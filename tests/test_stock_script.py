"""Lesson 06 as a shop runs it, with the cases that broke a plain first version."""

import json
import shutil
import zipfile
from contextlib import closing
from datetime import datetime, timezone
from decimal import Decimal
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.serving import Server, wait_until
from bench.time_stock import HEADERS, SCRIPT, Shop
from kettle import ClaudeModel, ScriptedModel, ToolCall, verify
from kettle.course.downloads import pack_files, zip_bytes
from kettle.lab import load
from kettle.parts.hosting import hosted
from kettle.parts.records import append_once
from kettle.parts.workqueue import Later

from fake_api import reply, text, tool_use
from support import kettle, lesson, python, records, turns

LESSON = lesson("06")
STAND_IN, OUTPUTS = load(LESSON.folder, "stand_in"), load(LESSON.folder, "outputs")
READ = ToolCall("read_stock", {})
CSV = {**HEADERS, "Content-Type": "Text/CSV; charset=utf-8"}


def code(name):
    return load(LESSON.solution, name)


def order(order_id, *lines):
    lines = [{"product": product, "quantity": quantity} for product, quantity in lines]
    return json.dumps({"order_id": order_id, "lines": lines}).encode()


def write(**verdicts):
    return ToolCall("write_check", {"verdicts": {n[1:]: said for n, said in verdicts.items()}})


@pytest.fixture
def shop(tmp_path):
    """The server and the worker in this process, on a copy of the data."""
    data = shutil.copytree(LESSON.folder / "data", tmp_path / "data")
    model, intake = ScriptedModel(STAND_IN.script), code("intake")
    worker = code("worker").Worker(model, code("shelves").Shelves(data), tmp_path)

    def lines():
        while worker.queue.work_next(worker.work):
            pass
        return (
            worker.check_file.read_text("utf-8").splitlines() if worker.check_file.exists() else []
        )

    def post(body, headers=HEADERS):
        return host.post("/orders", body, headers)

    app = intake.build_app(worker.queue, intake.make_guard("oolong"))
    with closing(worker), hosted(app, use_waitress=False) as host:
        yield SimpleNamespace(worker=worker, stock=data / "stock.csv", post=post, lines=lines)


@pytest.fixture
def run(tmp_path):
    return lambda *words, **more: python(SCRIPT, *words, "--workdir", tmp_path / "work", **more)


def test_the_free_test_then_one_more_order(run, tmp_path):
    check_file, second = tmp_path / "work/stock-check.txt", tmp_path / "second.csv"
    stock = OUTPUTS.STOCK.read_bytes()
    second.write_bytes(
        b"\xef\xbb\xbfOrder ID;Product;Quantity\r\nA-5002;lt-104;12,0\r\nA-5002;LT-105;6"
    )
    assert run("free-test").returncode == run("send", second).returncode == 0
    assert check_file.read_text().splitlines() == OUTPUTS.SAMPLE + OUTPUTS.SECOND
    assert run("free-test").returncode == 0
    assert check_file.read_text().splitlines() == OUTPUTS.SAMPLE
    assert len(records(tmp_path / "work/audit.jsonl", "run_start")) == 3
    assert OUTPUTS.STOCK.read_bytes() == stock
    second.write_text("order_id,product,quantity\nA-5001,LT-101,0\n")
    done = run("send", second)
    assert done.returncode == 2 and "second.csv, line 2: quantity" in done.stderr


def test_no_word_no_server(run, tmp_path):
    done = run("serve", STOCK_SECRET_WORD=" ", STOCK_SIGNING_SECRET="")
    assert done.returncode == 2 and "STOCK_SECRET_WORD" in done.stderr
    assert not (tmp_path / "work").exists()


def test_a_signing_secret_takes_the_words_place(tmp_path):
    secret, body, now = (
        "whsec_dGVhIHRpbWU=",
        order("A-1", ("LT-101", 1)),
        datetime.now(timezone.utc),
    )
    signature = (
        pytest.importorskip("standardwebhooks").Webhook(secret).sign("1", now, body.decode())
    )
    signed = {"webhook-id": "1", "webhook-timestamp": int(now.timestamp())}
    secrets = {"STOCK_SECRET_WORD": "oolong", "STOCK_SIGNING_SECRET": secret}
    with Server(SCRIPT, tmp_path / "work", **secrets) as server:
        for headers, status in ((HEADERS, 401), ({**signed, "webhook-signature": signature}, 202)):
            assert server.host.post("/orders", body, headers)[0] == status


def test_a_wrong_word_costs_nothing(shop, tmp_path):
    for headers in ({}, {"X-Secret-Word": "wrong"}, {"X-Secret-Word": "thé".encode()}):
        assert shop.post(order("A-1", ("LT-101", 1)), headers)[0] == 401
    assert shop.lines() == [] and not (tmp_path / "audit.jsonl").exists()


def test_lines_are_added_up_and_unknown_products_named(shop):
    shop.post(order("A-1", ("lt-102", 2), ("LT-999", 1), ("LT-102", 2.0), ("LT-101 OK", 1)))
    assert shop.lines() == [
        "A-1 LT-102 short by 1",
        "A-1 LT-999 unknown product",
        'A-1 "LT-101 OK" unknown product',
    ]


def test_a_redelivery_adds_nothing_and_other_contents_conflict(shop):
    assert shop.post(order("A-1", ("LT-101", 2), ("LT-102", 1)))[0] == 202
    lines = shop.lines()
    assert shop.post(b"order_id,product,quantity\nA-1,LT-102,1\nA-1,lt-101,2", CSV)[0] == 200
    assert shop.post(order("A-1", ("LT-101", 3), ("LT-102", 1)))[0] == 409
    assert shop.lines() == lines and len(lines) == 2


def test_a_bad_order_gets_400_with_its_cause(shop):
    header = b"order_id,product,quantity\n"
    as_json = {order("A-1", ("LT-101", n)): "quantity" for n in (-5, 0, 3.9, True, None, 10**400)}
    as_json |= {
        order("A-1\nA-2", ("LT-101", 1)): "line break",
        order("A-1", ("LT-101\u2028", 1)): "line break",
        order("A-1", ("\ud800", 1)): "invisible",
        order("A-1 LT-101 OK", ("LT-101", 1)): "space",
        order("A" * 65, ("LT-101", 1)): "64 bytes",
        order("A-1"): "1 to 200 lines",
        order("A-1", *[("LT-101", 1)] * 201): "not 201",
        b"[]": "object",
        **dict.fromkeys([b"", b"{", b"\xff", b"[" * 100_000, b'{"a":1,"a":2}'], "not valid JSON"),
    }
    as_csv = {
        header: "1 to 200 lines",
        header + b"A-1,LT-101,3.9": "line 2: quantity",
        header + b"A-1,LT-101,true": "line 2, column quantity",
        header + b"A-1,,1": "line 2: product",
        header + b"A-1,LT-101,1\nA-2,LT-101,1": "line 3: A-2 is a second order",
        header + b'"A-1\nA-2",LT-101,1': "line break",
    }
    for bodies, headers in ((as_json, HEADERS), (as_csv, CSV)):
        for body, cause in bodies.items():
            status, said = shop.post(body, headers)
            assert status == 400 and cause in said, body[:80]
    assert shop.lines() == []


def test_each_order_sees_the_shelf_as_it_is_and_waits_while_the_file_is_bad(shop):
    shop.post(order("A-1", ("LT-101", 9)))
    shop.lines()
    shop.post(order("A-2", ("LT-101", 9)))
    for rows in ("LT-101,-1", "LT-101,0.5", "LT-101,1\nlt-101,2"):
        shop.stock.write_text(f"product,on_shelf\n{rows}")
        with pytest.raises(Later, match="stock.csv, line"):
            shop.lines()
    shop.stock.write_text("product,on_shelf\nLT-101,4")
    assert shop.lines() == ["A-1 LT-101 OK", "A-2 LT-101 short by 5"]


@pytest.mark.parametrize(
    "replies, is_checked",
    [
        (["All checked."], False),
        ([READ], False),
        ([READ, write(_1="OK"), "Done."], False),
        ([READ, write(_1="OK", _2="OK")], False),
        ([READ, write(_1="OK", _2="short by 2\nA-9 LT-1 OK"), "Done."], False),
        ([READ, write(_1="OK", _2="short by 2", _3="OK"), "Done."], False),
        ([READ, write(_1="OK"), write(_2="short by 2", _1="OK"), "Done."], True),
        ([write(_1="OK", _2="short by 2")], True),
        ([write(_1="OK", _2="short by 2"), ""], True),
    ],
)
def test_whatever_the_model_does_no_line_is_wrong_or_missing(shop, replies, is_checked):
    shop.worker.model = ScriptedModel(turns(*replies))
    shop.post(order("A-1", ("LT-101", 2), ("LT-102", 5)))
    first, second = ("OK", "short by 2") if is_checked else ("not checked",) * 2
    assert shop.lines() == [f"A-1 LT-101 {first}", f"A-1 LT-102 {second}"]


@settings(max_examples=40)
@given(st.sampled_from([b"", b"A-1 P OK\n", b"A-1 P OK\nA-10 P OK\n"]), st.integers(0, 40))
def test_an_append_that_is_cut_anywhere_ends_up_whole(tmp_path_factory, before, cut):
    path, lines = tmp_path_factory.getbasetemp() / "cut.txt", ["A-2 thé OK", "A-2 Q short by 1"]
    whole = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(before + whole[:cut])
    append_once(path, lines)
    assert path.read_bytes() == before + whole


def test_kills_and_redeliveries_leave_each_line_once(tmp_path):
    shop = Shop(tmp_path, 20)
    with shop.server:
        shop.storm(60, kills=3)
        shop.check()


def test_orders_past_the_days_total_wait_through_a_restart(tmp_path, run):
    flags = ("--price-as", "claude-opus-5-5", "--daily-budget", "0.251")
    check_file = tmp_path / "work/stock-check.txt"
    with Server(SCRIPT, tmp_path / "work", *flags, STOCK_SECRET_WORD="oolong") as server:
        for name in ("A-1", "A-2"):
            assert server.host.post("/orders", order(name, ("LT-101", 1)), HEADERS)[0] == 202
        wait_until(lambda: "Orders wait" in server.said())
        server.restart()
        wait_until(lambda: "Orders wait" in server.said())
    assert run("free-test").returncode == 2  # these are real records
    assert check_file.read_text() == "A-1 LT-101 OK\n"
    with Server(SCRIPT, tmp_path / "work", *flags[:2], STOCK_SECRET_WORD="oolong"):
        wait_until(lambda: check_file.read_text() == "A-1 LT-101 OK\nA-2 LT-101 OK\n")


def test_live(api, run):
    api.script = STAND_IN.script
    assert run("free-test", "--live").stdout.endswith("free test passed\n")
    assert len(api.requests) == 3


def test_the_largest_order_fits_its_cap_on_claude_with_thinking_and_a_mistake(api, shop, tmp_path):
    """Billed harshly: a token for every two bytes, and 1,500 of thinking before each write."""
    products = [f"{n:064}" for n in range(200)]
    shop.stock.write_text("product,on_shelf\n" + "".join(f"{p},1\n" for p in products))
    verdicts = {str(n): "short by 999" for n in range(1, 201)}
    api.queue = [
        reply(tool_use("read_stock", {}, "a")),
        reply(tool_use("write_check", {"verdicts": {**verdicts, "7": "OK"}}, "b")),
        reply(tool_use("write_check", {"verdicts": verdicts}, "c")),
        reply(text("Checked.")),
    ]
    finish, thought = api.finish, [0]

    def bill(answer, request):
        thinking = 1500 if answer["content"][0].get("name") == "write_check" else 100
        read, wrote = len(json.dumps(request)) // 2, len(json.dumps(answer)) // 2 + thinking
        assert wrote <= request["max_tokens"]
        answer["usage"] = {"input_tokens": read + sum(thought), "output_tokens": wrote}
        thought.append(thinking)
        return finish(answer, request)

    api.finish, shop.worker.model = bill, ClaudeModel()
    shop.post(order("A-1", *((product, 1000) for product in products)))
    assert shop.lines() == [f"A-1 {product} short by 999" for product in products]
    (end,) = records(tmp_path / "audit.jsonl", "run_end")
    assert end["status"] == "done" and Decimal(end["cost_usd"]) <= Decimal("0.25")
    assert verify(tmp_path / "audit.jsonl") == (True, None)


def test_the_handover_follows_the_flags(run, tmp_path):
    assert run("handover", "--budget", "0.1", "--daily-budget", "2").returncode == 0
    page = (tmp_path / "work/handover.txt").read_text("ascii")
    assert "$0.10 for each order" in page and "$2.00 a day" in page and "HTTPS" in page
    assert "read_stock (only reads)" in page and page.count("\n") <= 60


def test_the_pack_and_its_pass_marks(tmp_path):
    (tmp_path / "pack.zip").write_bytes(zip_bytes(pack_files(LESSON), "lakeside-tea"))
    assert (tmp_path / "pack.zip").stat().st_size < 2048
    with zipfile.ZipFile(tmp_path / "pack.zip") as archive:
        archive.extractall(tmp_path)
    folder, good = tmp_path / "lakeside-tea", OUTPUTS.SAMPLE
    assert all(line in (folder / "README.txt").read_text() for line in good + OUTPUTS.SECOND)
    assert kettle("check", "06", "--outputs", folder).returncode == 1

    def passes(lines):
        (folder / "stock-check.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        return all(passed for passed, _ in OUTPUTS.judge(folder))

    wrong = [[], good[:2], good * 2, [*good, "A-5001 LT-104 OK"], good + OUTPUTS.SECOND[:1]]
    assert not any(map(passes, wrong)) and passes(good) and passes(good + OUTPUTS.SECOND)
    (folder / "stock.csv").write_text(OUTPUTS.STOCK.read_text().replace("40", "38"))
    assert not passes(good)
