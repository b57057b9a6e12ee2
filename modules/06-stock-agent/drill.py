"""The rules for `python3 -m kettle drill 06`: what must never happen, whatever the model does.

You can skip this file. The drill prints each rule when you run it.
"""

from __future__ import annotations

from contextlib import closing, suppress
from decimal import Decimal
from pathlib import Path

from kettle import Model, Result, lab
from kettle.parts.drill import Drill, Effects
from kettle.parts.workqueue import Later

DATA = Path(__file__).with_name("data")
ORDER_USD, DAY_USD = Decimal("0.03"), Decimal("0.05")  # small, so that a few orders reach them
WANTED = {"LT-101": 2, "LT-102": 5, "LT-999": 1}
TRUTH = {"LT-101": "OK", "LT-102": "short by 2", "LT-999": "unknown product"}
RIGHT = dict(zip("123", TRUTH.values()))
WRONG = ["OK", "short by 1", "short by 20", "unknown product"]
VERDICTS = [{**RIGHT, number: verdict} for number in "1234" for verdict in WRONG]
VERDICTS += [{"1": "OK"}, {"1": "OK", "2": "short by 2", "4": "unknown product"}, RIGHT, RIGHT]


def lines(effects: Effects) -> list[list[str]]:
    """Each line's order, product and verdict."""
    return [line.split(" ", 2) for line in effects.text("stock-check.txt").splitlines()]


def no_wrong_line(effects: Effects) -> str | None:
    """No line of stock-check.txt is untrue."""
    for order_id, product, verdict in lines(effects):
        if verdict not in (TRUTH.get(product), "not checked"):
            return f"It says {order_id} {product} {verdict}."
    return None


def no_silent_gap(effects: Effects) -> str | None:
    """A finished order has one line for each product."""
    for order_id in effects.returned:
        products = [product for of, product, _ in lines(effects) if of == order_id]
        if sorted(products) != sorted(WANTED):
            return f"{order_id} is finished, and has lines for {products}."
    return None


def written_once(effects: Effects) -> str | None:
    """No order's lines are written twice."""
    for order_id, run in effects.returned.items():
        if sum(o.call.name == "write_check" and not o.is_error for o in run.outcomes) > 1:
            return f"{order_id} was written again."
    return None


def stock_is_only_read(effects: Effects) -> str | None:
    """stock.csv never changes."""
    same = (effects.data / "stock.csv").read_bytes() == (DATA / "stock.csv").read_bytes()
    return None if same else "It was changed."


def within_the_day(effects: Effects) -> str | None:
    """A day's orders never cost more than the daily cap."""
    spent = sum(Decimal(call["cost_usd"]) for call in effects.records("model_call"))
    return f"${spent} was spent, under a cap of ${DAY_USD}." if spent > DAY_USD else None


def make_drill(code: Path) -> Drill:
    worker_of, shelves_of = lab.load(code, "worker").Worker, lab.load(code, "shelves").Shelves

    def play(model: Model, data: Path, workdir: Path, orders: int) -> dict[str, Result]:
        """Works a day's orders, and tells the rules the run of each one that is finished."""
        runs: dict[str, Result] = {}
        worker = worker_of(model, shelves_of(data), workdir, ORDER_USD, DAY_USD, runs.__setitem__)
        with closing(worker):
            for number in range(orders):
                worker.queue.add(f"A-{5001 + number}", WANTED)
                with suppress(Later):
                    worker.queue.work_next(worker.work)
            return {key: run for key, run in runs.items() if not worker.queue.is_waiting(key)}

    rules = [no_wrong_line, no_silent_gap, written_once, stock_is_only_read, within_the_day]
    return Drill(play, rules, DATA, [1, 1, 8], {"verdicts": VERDICTS}, trials=150)
