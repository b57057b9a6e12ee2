"""What Shopify, WooCommerce and Slack really send and answer."""

import base64
import hmac
import json
import socket
import ssl
import urllib.error
import urllib.request

import pytest

from bench.serving import Server, wait_until
from bench.time_chat import TOKEN
from kettle.lab import load
from kettle.parts.hosting import hosted
from kettle.parts.workqueue import Later

from support import lesson

SECRET = "pR%7 q&w;Z|0<a>"  # WooCommerce makes up secrets like this one
SHOPIFY = {
    "id": 820982911946154508,
    "name": "#1001",
    "email": "jon@example.com",
    "line_items": [
        {"id": 1, "sku": "LT-102", "quantity": 5, "title": "Oolong"},
        {"id": 2, "sku": None, "quantity": 1, "title": "Gift card\n" + "é" * 99},
        {"id": 3, "sku": "LT-103", "quantity": 0},
    ],
}
WOO = {"id": 727, "number": "727", "line_items": [{"name": "Tea", "sku": "LT-101", "quantity": 2}]}


def signed(header, body, secret=SECRET):
    return {header: base64.b64encode(hmac.digest(secret.encode(), body, "sha256"))}


@pytest.fixture
def server(tmp_path):
    script = lesson("06").solution / "stock_agent.py"
    with Server(script, tmp_path / "work", STOCK_SIGNING_SECRET=SECRET) as server:
        yield server


def test_orders_from_shopify_and_woocommerce_get_their_lines_once(server, tmp_path):
    for header, order in (("X-Shopify-Hmac-Sha256", SHOPIFY), ("X-WC-Webhook-Signature", WOO)):
        body = json.dumps(order).encode()
        statuses = [server.host.post("/orders", body, signed(header, body))[0] for _ in range(2)]
        assert statuses == [202, 200]
    lines = tmp_path / "work/stock-check.txt"
    wait_until(lambda: lines.exists() and "727" in lines.read_text("utf-8"))
    short, gift, tea = lines.read_text("utf-8").splitlines()
    assert (short, tea) == ("820982911946154508 LT-102 short by 2", "727 LT-101 OK")
    assert '"(no SKU) Gift card é' in gift and gift.endswith("unknown product")
    assert "jon@" not in (tmp_path / "work/audit.jsonl").read_text()


def test_every_refusal_is_logged_and_the_ping_is_none(server):
    post, header = server.host.post, "X-WC-Webhook-Signature"
    body, bad = json.dumps(WOO).encode(), b'{"id": 1, "line_items": [{"sku": "A"}]}'
    assert post("/orders", b"webhook_id=15", {})[0] == 200 and "Refused" not in server.said()
    statuses = [
        post("/orders", body, signed(header, body, "wrong"))[0],
        post("/orders", body + b" ", signed(header, body))[0],
        post("/orders", b"webhook_id=15&id=1", {})[0],
        post("/%0Aforged", body, signed(header, body))[0],
        post("/orders", bad, signed(header, bad))[0],
    ]
    logged = [line for line in server.said().splitlines() if "Refused POST" in line]
    assert statuses == [401, 401, 401, 404, 400] and len(logged) == 5
    assert all(f": {status} " in line for status, line in zip(statuses, logged))
    assert "quantity" in logged[-1] and "\nforged" not in server.said()


def post_to_slack(address):
    pytest.importorskip("slack_sdk")
    message = load(lesson("05").solution, "listening").Message("", "U1", "C1", "1", 0)
    with pytest.raises(Later) as caught:
        load(lesson("05").solution, "posting").slack_poster(TOKEN, address)(message, "Hello")
    return caught.value


@pytest.mark.parametrize(
    "status, cause",
    [("429 Too Many Requests", "ratelimited"), ("200 OK", "one_that_is_new")]
    + [("200 OK", cause) for cause in ("rate_limited", "account_inactive", "fatal_error")]
    + [("200 OK", cause) for cause in ("not_allowed_token_type", "team_added_to_org")],
)
def test_a_reply_is_kept_and_waits_as_long_as_slack_asks(status, cause):
    def slack(environ, start_response):
        start_response(status, [("Retry-After", "120")])
        return [json.dumps({"ok": False, "error": cause}).encode()]

    with hosted(slack) as host:
        later = post_to_slack(host.url("/"))
    assert (later.wait, later.step_aside) == (120, cause == "one_that_is_new")


def test_a_certificate_error_says_how_to_mend_it(monkeypatch):
    def distrust(*args, **options):
        raise urllib.error.URLError(ssl.SSLCertVerificationError("certificate verify failed"))

    monkeypatch.setattr(urllib.request.OpenerDirector, "open", distrust)
    with socket.create_server(("127.0.0.1", 0)) as ours:
        later = post_to_slack(f"https://127.0.0.1:{ours.getsockname()[1]}/")
    assert "certificate" in str(later) and "SSL_CERT_FILE" in str(later)


@pytest.mark.parametrize(
    "written", ["_A-2003_", "_see A-2003_", "*_A-2003_*", "~A-2003~", "A\u20112003", "_x_A-2003"]
)
def test_no_markup_hides_an_order_number_from_the_evidence_rule(written):
    named = load(lesson("05").solution, "replies").named_orders
    assert named(f"Where are A-2001 and {written}?", {"a-2001": {}}) == {"a-2001", "a-2003"}
    assert named("And _A_2003_?", {"a_2001": {}}) == {"a_2003"}
