"""A webhook: one address that another system posts to, as a WSGI app. hosting.py runs it."""

from __future__ import annotations

import base64
import hmac
import json
import logging
import re
import time
from collections.abc import Iterable
from hashlib import sha256
from http import HTTPStatus
from typing import Any, Callable

from ..clock import timestamp
from ..errors import InputError, RecordError, report_bug
from ..jsontext import without_repeats
from ..masking import keep_secret, masked
from .text import visible

MAX_BODY_BYTES = 1_000_000
TOLERANCE_SECONDS = 300  # a signed request that is older than this may be a replay
SHOP_HEADERS = ("X-Shopify-Hmac-SHA256", "X-WC-Webhook-Signature")  # the second is WooCommerce's
QUIET = "kettle.quiet"  # a key of the WSGI environ, set where the sender is this very program

Reply = tuple[int, str]  # an HTTP status and one line of text
App = Callable[[dict[str, Any], Callable[..., Any]], Iterable[bytes]]


class Refusal(Exception):
    """`raise Refusal(413, "why")` answers a request at once."""


class Request:
    def __init__(self, environ: dict[str, Any]) -> None:
        self.environ = environ
        self._body: bytes | None = None
        self.content_type: str = environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower()

    def header(self, name: str) -> bytes:
        """A header as it was sent, or b"". Bytes, because a stranger's need not be valid text."""
        value: str = self.environ.get("HTTP_" + name.upper().replace("-", "_"), "")
        return value.encode("latin-1")

    @property
    def body(self) -> bytes:
        """Read on first use, so a request with the wrong secret word is never read at all."""
        # Not cached_property: up to Python 3.11 it has one lock for all requests, so a client
        # that stalls would hold up every other.
        if self._body is None:
            self._body = self._read_body()
        return self._body

    def _read_body(self) -> bytes:
        length = self.environ.get("CONTENT_LENGTH", "")
        if not re.fullmatch("[0-9]{1,20}", length):
            raise Refusal(411, "The request needs a Content-Length.")
        if int(length) > MAX_BODY_BYTES:
            raise Refusal(413, "The body is larger than the limit of 1 MB.")
        try:
            body: bytes = self.environ["wsgi.input"].read(int(length))
        except OSError:
            raise Refusal(408, "The body did not arrive in time.") from None
        if len(body) < int(length):  # half of a CSV file would still read as a smaller one
            raise Refusal(400, "The body is shorter than its Content-Length.")
        return body


Guard = Callable[[Request], bool]  # may this request come in?


def webhook(path: str, guard: Guard, receive: Callable[[Request], Reply]) -> App:
    """An app that hands each POST to `receive`. An `InputError` from there is answered 400."""

    def answer(request: Request) -> Reply:
        if not guard(request):  # first, so that a stranger learns nothing and costs nothing
            return 401, "The secret word or signature is missing or wrong."
        if request.environ.get("PATH_INFO") != path:
            return 404, f"Post to {path}."
        if request.environ["REQUEST_METHOD"] != "POST":
            return 405, "Use POST."
        return receive(request)

    def app(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
        status, text = _explained(answer, Request(environ))
        if status >= 400 and not environ.get(QUIET):
            _log_refusal(environ, status, text)
        body = visible(text).encode()
        headers = [
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Length", str(len(body))),
            ("X-Content-Type-Options", "nosniff"),
            ("Allow", "POST"),
        ]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [body]

    return app


def _log_refusal(environ: dict[str, Any], status: int, text: str) -> None:
    """A shop does not show its owner our answers, so a wrong secret would otherwise go unseen."""
    asked = f"{environ.get('REQUEST_METHOD')} {environ.get('PATH_INFO')}"[:100]
    line = f"{timestamp()[:19]}Z Refused {asked} from {environ.get('REMOTE_ADDR')}: {status} {text}"
    logging.getLogger("kettle").warning("%s", visible(masked(line)[:500]))


def _explained(answer: Callable[[Request], Reply], request: Request) -> Reply:
    try:
        return answer(request)
    except Refusal as refusal:
        return refusal.args[0], refusal.args[1]
    except InputError as error:
        return 400, str(error)
    except Exception as error:  # its message may hold paths, so the sender gets none of it
        report_bug("the webhook")
        return 503 if isinstance(error, RecordError) else 500, "Not stored. Send it again later."


def parse_json(data: bytes, source: str) -> Any:
    try:
        return json.loads(data, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None


def secret_word(word: str) -> Guard:
    """Lets in a request whose X-Secret-Word header is `word`."""
    # Comparing hashes in constant time gives away neither the word's letters nor its length.
    expected = sha256(_required(word, "The secret word").encode()).digest()
    return lambda request: hmac.compare_digest(
        sha256(request.header("X-Secret-Word")).digest(), expected
    )


def standard_webhooks(secret: str) -> Guard:
    """Lets in a request signed as standardwebhooks.com describes. The secret never travels."""
    keep_secret(secret)
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise InputError("A Standard Webhooks secret is whsec_ and then base64. Copy it again.")

    def guard(request: Request) -> bool:
        message_id, sent = request.header("webhook-id"), request.header("webhook-timestamp")
        if not (message_id and _is_recent(sent)):
            return False
        digest = hmac.digest(key, b".".join([message_id, sent, request.body]), "sha256")
        expected = b"v1," + base64.b64encode(digest)
        # While a sender changes its secret, it signs with both.
        offered = request.header("webhook-signature").split()
        return any(hmac.compare_digest(signature, expected) for signature in offered)

    return guard


def shop_signed(secret: str) -> Guard:
    """Lets in a request that Shopify or WooCommerce signed. The two sign in the same way.

    Their signature holds no time, so a copy of a request stays valid. Store each order once.
    """
    key = _required(secret, "The signing secret").encode()

    def guard(request: Request) -> bool:
        offered = [signature for signature in map(request.header, SHOP_HEADERS) if signature]
        if not offered:
            return False
        expected = base64.b64encode(hmac.digest(key, request.body, "sha256"))
        return hmac.compare_digest(offered[0].strip(), expected)

    return guard


def signed_with(secret: str) -> Guard:
    """Lets in a request that Shopify, WooCommerce or a sender of Standard Webhooks signed."""
    guards = [shop_signed(secret)]
    try:
        guards.append(standard_webhooks(secret))
    except InputError:
        if secret.strip().startswith("whsec_"):  # a shop's own secret may be any text
            raise
    return lambda request: any(guard(request) for guard in guards)


def is_shop_ping(request: Request) -> bool:
    """WooCommerce tries a new address with a short unsigned form, and wants 200 for it."""
    length = request.environ.get("CONTENT_LENGTH", "")
    if not re.fullmatch("[12][0-9]", length):  # so that a stranger's long body is still not read
        return False
    return bool(re.fullmatch(rb"webhook_id=[0-9]+", request.body))


def slack_signed(secret: str) -> Guard:
    """Lets in a request that Slack signed with the app's signing secret."""
    secret = _required(secret, "The signing secret")

    def guard(request: Request) -> bool:
        sent = request.header("X-Slack-Request-Timestamp")
        return _is_recent(sent) and hmac.compare_digest(
            request.header("X-Slack-Signature"),
            slack_signature(secret, sent.decode(), request.body).encode(),
        )

    return guard


def slack_signature(secret: str, sent: str, body: bytes) -> str:
    return "v0=" + hmac.digest(secret.encode(), f"v0:{sent}:".encode() + body, "sha256").hex()


def _is_recent(sent: bytes) -> bool:
    return sent.isdigit() and len(sent) < 20 and abs(time.time() - int(sent)) <= TOLERANCE_SECONDS


def _required(secret: str, name: str) -> str:
    if not secret.strip() or not secret.strip().isprintable():
        raise InputError(f"{name} must be one line of text. A blank one would let anybody in.")
    keep_secret(secret)
    return secret.strip()
