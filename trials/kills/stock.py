"""The stock agent is killed while orders arrive. Each one that it accepts gets its lines, once."""

from __future__ import annotations

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from random import Random

from bench.time_stock import HEADERS, Shop

from .. import require
from .killing import lines_in, runs_cut_off, wait_for_a_moment

ORDERS_FOR_EACH_KILL = 5


def kill_the_server(random: Random, kills: int, scratch: Path) -> str:
    shop, unanswered = Shop(scratch, products=200), deque[bytes]()
    log, sent_again = shop.workdir / "audit.jsonl", 0

    def send() -> None:
        """An order that has had its answer is never sent again, so a lost one would stay lost."""
        with suppress(OSError, HTTPException):
            while unanswered:
                status, _ = shop.server.host.post("/orders", unanswered[0], HEADERS)
                require(status in (200, 202), f"An order got the answer {status}.")
                unanswered.popleft()

    for _ in range(kills):
        unanswered.extend(shop.order(size=3) for _ in range(ORDERS_FOR_EACH_KILL))
        with ThreadPoolExecutor(1) as sender, shop.server:  # leaving the block is the kill
            sending = sender.submit(send)
            wait_for_a_moment(random, shop.server.process, log, span=8000)
            require(shop.server.process.poll() is None, "The server has stopped by itself.")
        sending.result()
        sent_again += bool(unanswered)
    with shop.server, suppress(TimeoutError):  # the test below says what is missing
        send()
        shop.wait_for(sum(len(line) + 1 for line in shop.owed))
    lines = lines_in(shop.workdir / "stock-check.txt")
    require(sorted(lines) == sorted(shop.owed), "An order's lines are wrong, lost or doubled.")
    return (
        f"Each of {kills * ORDERS_FOR_EACH_KILL} orders has its lines once. {runs_cut_off(log)} "
        f"runs were cut off, and {sent_again} kills left an order unanswered."
    )
