"""The first limit: what starts the agent. Orders arrive here, and no model runs here."""

from __future__ import annotations

from kettle import InputError
from kettle.parts.ids import spelling
from kettle.parts.webhooks import (
    App,
    Guard,
    Reply,
    Request,
    is_shop_ping,
    secret_word,
    signed_with,
    webhook,
)
from kettle.parts.workqueue import WorkQueue

from orders import parse_order

PATH = "/orders"


def make_guard(word: str, signing_secret: str = "") -> Guard:
    """Return a function that takes a request and says whether it comes from the shop."""
    if not (word.strip() or signing_secret):
        raise InputError("Set STOCK_SECRET_WORD first. Without it, anybody could start a run.")
    # TODO 1: Return a guard that lets in only the shop, because you pay for every run.
    # secret_word(word) makes a guard that demands that word in the X-Secret-Word header.
    # signed_with(signing_secret) makes a guard that demands a signature. signing_secret is "" if
    # the shop cannot sign. If it can, a stolen word must not be enough to get in.
    # BEGIN ANSWER
    if signing_secret:
        return signed_with(signing_secret)
    return secret_word(word)
    # END ANSWER


def build_app(queue: WorkQueue, guard: Guard) -> App:
    def receive(request: Request) -> Reply:
        if is_shop_ping(request):  # A ping is a request with no order, sent to try a new address.
            return 200, "This address takes orders."
        is_csv = request.content_type == "text/csv"
        source = "the CSV body" if is_csv else "the body (read as JSON, since it is not text/csv)"
        order = parse_order(request.body, source, is_csv)
        # To spot a repeat, the queue compares `meaning`. It is sorted, and spelling() evens out
        # the letter case, so the same order is recognised even if it is written another way.
        meaning = sorted((spelling(product), number) for product, number in order.wanted.items())
        # Store the order before answering. A shop that has seen 202 will never send it again.
        outcome = queue.add(order.id, order.wanted, meaning)
        if outcome == "conflict":
            return 409, f"{order.id} came before with other contents. Give this one a new id."
        if outcome == "repeat":
            return 200, f"{order.id} came before. Nothing was added."
        return 202, f"{order.id} is stored."

    # A ping may pass without the guard, because nothing is stored for it.
    return webhook(PATH, lambda request: guard(request) or is_shop_ping(request), receive)
