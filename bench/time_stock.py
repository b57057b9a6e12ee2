"""The stock agent over HTTP, from the first order sent to the last line written"""

from __future__ import annotations

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path

from kettle import verify
from kettle.parts.fresh import COARSEST_CLOCK_SECONDS

from .measure import ROOT, seconds, show
from .serving import Server, wait_until

SCRIPT = ROOT / "modules/06-stock-agent/solution/stock_agent.py"
HEADERS = {"X-Secret-Word": "oolong", "Content-Type": "application/json"}
CLIENTS = 16


class Shop:
    """A server whose product P-n has n on the shelf, and the lines that it owes so far."""

    def __init__(self, folder: Path, products: int, *flags: object) -> None:
        folder.mkdir(exist_ok=True)
        rows = "".join(f"P-{n},Tea number {n},{n}\n" for n in range(products))
        (folder / "stock.csv").write_text(f"product,name,on_shelf\n{rows}")
        self.workdir, self.products = folder / "work", products
        flags += ("--data", folder)
        self.server = Server(SCRIPT, self.workdir, *flags, STOCK_SECRET_WORD="oolong")
        self.owed: list[str] = []
        self.random = random.Random(6)

    def order(self, size: int) -> bytes:
        order_id, picked = f"B-{len(self.owed)}", self.random.sample(range(self.products), size)
        self.owed += [f"{order_id} P-{n} {'OK' if n >= 9 else f'short by {9 - n}'}" for n in picked]
        lines = [{"product": f"P-{n}", "quantity": 9} for n in picked]
        return json.dumps({"order_id": order_id, "lines": lines}).encode()

    def deliver(self, body: bytes) -> None:
        """As a real sender does: again and again, until there is an answer."""

        def answered() -> bool:
            with suppress(OSError, HTTPException):
                return self.server.host.post("/orders", body, HEADERS)[0] in (200, 202)
            return False

        wait_until(answered)

    def storm(self, orders: int, size: int = 3, kills: int = 0) -> None:
        """Send orders, one in five of them twice, and wait until all the lines are there."""
        start, bodies = self.written(), [self.order(size) for _ in range(orders)]
        bodies += bodies[::5]
        self.random.shuffle(bodies)
        total = sum(len(line) + 1 for line in self.owed)
        with ThreadPoolExecutor(CLIENTS) as clients:
            sent = clients.map(self.deliver, bodies)
            for kill in range(kills):  # the early ones come while orders are still arriving
                self.wait_for(start + 1 + (total - start) * kill**2 // kills**2)
                time.sleep(self.random.random() / 100)
                self.server.restart()
            list(sent)
        self.wait_for(total)

    def written(self) -> int:
        path = self.workdir / "stock-check.txt"
        return path.stat().st_size if path.exists() else 0

    def wait_for(self, size: int) -> None:
        wait_until(lambda: self.written() >= size)

    def check(self) -> None:
        """A wrong result is never timed as a fast one."""
        lines = (self.workdir / "stock-check.txt").read_text().splitlines()
        assert sorted(lines) == sorted(self.owed), "an order's lines are wrong, lost or repeated"
        assert verify(self.workdir / "audit.jsonl") == (True, None)


def run(scratch: Path) -> None:
    shop = Shop(scratch / "killed", 200)
    with shop.server:
        taken = seconds(partial(shop.storm, 2000, kills=10))
        shop.check()
    show("2,000 orders, 16 clients, 400 repeats, 10 kills", f"{2000 / taken:.0f} orders/s")

    small, large = Shop(scratch / "small", 200), Shop(scratch / "large", 100_000)
    with small.server, large.server:
        time.sleep(COARSEST_CLOCK_SECONDS)  # a file that was saved just now is read every time
        rounds, memory = [], []
        for _ in range(4):
            rounds.append([seconds(partial(each.storm, 500)) for each in (small, large)])
            memory.append(small.server.megabytes())
        long_orders = seconds(partial(small.storm, 100, size=200))
        small.check()
        large.check()
    on_small, on_large = map(sum, zip(*rounds))
    show(
        f"the same with no kills, under {small.server.host.server}",
        f"{2000 / on_small:.0f} orders/s",
    )
    ratio = on_large / on_small
    show("  time with 100,000 products / with 200", f"{ratio:.2f}x", "1.2x", ratio <= 1.2)
    growth = memory[-1] / memory[0]
    figure = f"{memory[-1]:.0f} / {memory[0]:.0f} MB"
    show("  memory after 2,000 orders / after 500", figure, "1.1x", growth <= 1.1)
    show("orders of 200 lines", f"{100 / long_orders:.0f} orders/s")
