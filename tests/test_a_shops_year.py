"""A year of reminders, renames, denials, restores, moves, outages and kills, for four lessons."""

import base64
import hmac
import json
import os
import re
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from http.client import HTTPException

import pytest

from bench.serving import Server, wait_until

from year import SEEDS, Year

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
STOPPED = "Nothing ran"


def check_that_it_was_a_hard_year(year, seed, *more):
    """Another seed may happen to lack one kind of accident, but the usual one must not."""
    wanted = ["kill", "outage", "restore", "move", "rotation", *more]
    assert seed or [kind for kind in wanted if not year.seen[kind]] == []


class Pottery(Year):
    """Every invoice has a number of its own, by which the judge knows it in any spelling."""

    def __init__(self, *details):
        super().__init__(*details)
        self.firms = {firm: [f"{firm} Co", f"NL00{firm.upper()}000011110"] for firm in FIRMS}
        self.invoices, self.mails, self.denied = {}, 0, set()
        self.accounts = {account: firm for firm, (_, account) in self.firms.items()}
        (self.data / "inbox").mkdir()
        self.write_the_list()

    def write_the_list(self):
        rows = [f"{name},{account},1000,1500\n" for name, account in self.firms.values()]
        header = "supplier,account,limit_eur,limit_30_days_eur\n"
        (self.data / "suppliers.csv").write_text(header + "".join(rows))

    def rename_a_firm(self):
        firm = self.random.choice(FIRMS)
        self.firms[firm][0] = f"{firm} {self.day} Ltd"
        if self.chance(0.5):
            self.firms[firm][1] = f"NL00{firm.upper()}000022{self.day:03}"
            self.accounts[self.firms[firm][1]] = firm
        self.seen["rename"] += 1
        self.write_the_list()

    def post_arrives(self):
        firm = self.random.choice(FIRMS)
        new = [1001 + len(self.invoices) + n for n in range(self.random.choice([1, 1, 3]))]
        for number in new:
            self.invoices[number] = (firm, self.random.choice([90, 90, 400, 800, 900, 2400]))
        self.write_mail(firm, {f"INV-{number}": number for number in new})
        for number in (self.random.choice(sorted(self.denied) or new), self.any_invoice()):
            spelled = self.random.choice(["INV-{}", "{}", "inv{}", "2027-{}"]).format(number)
            self.write_mail(self.invoices[number][0], {spelled: number})

    def any_invoice(self):
        return self.random.choice(sorted(self.invoices)[-8:])

    def write_mail(self, firm, numbers):
        self.mails += 1
        name, account = self.firms[firm]
        lines = [f"Invoice {text}: {self.invoices[n][1]} euros." for text, n in numbers.items()]
        head = f"From: {name} <post@firm.example>\nSubject: Letter {self.mails}"
        text = "\n".join([head, "", *lines, f"Our account is {account}"])
        (self.data / f"inbox/{self.mails:03}.eml").write_text(text)

    def run(self):
        done = self.type(self.script, "run", *self.flags)
        self.said = done.stdout + done.stderr
        return STOPPED not in self.said

    def lines(self, name):
        return [line.split(" | ") for line in (self.work / name).read_text().splitlines()]

    def paid(self):
        return [int(line[0][-4:]) for line in self.lines("payments.txt")]

    def owner_answers(self):
        """The owner reads what is asked: a likely repeat gets a no, and so do some others."""
        self.trouble = {}
        for request_id, args, reason in list(self.questions()):
            number = int(args["invoice"][-4:])
            is_bad = number in self.denied or "likely a repeat" in reason or self.chance(0.4)
            if self.chance(0.85):  # the rest are forgotten, and expire
                was_paid = number in self.paid()
                if self.answer(request_id, not is_bad) and is_bad and not was_paid:
                    self.denied.add(number)
                    self.seen["denial"] += 1


FIRMS = ["Clay", "Kiln", "Sand"]


def check_the_30_day_totals(shop):
    payments = [line for line in shop.lines("payment-record.txt") if line[3] == "paid"]
    assert len(payments) == len(shop.paid())
    earlier = []
    for invoice, amount, account, _, why, _, stamp in payments:
        firm, due = shop.invoices[int(invoice[-4:])]
        assert (shop.accounts[account], float(amount)) == (firm, due)
        day = datetime.fromisoformat(stamp[:19])
        earlier.append((firm, day, due))
        total = sum(a for f, then, a in earlier if f == firm and day - then < timedelta(days=30))
        assert why.startswith("approved by") or (due <= 1000 and total <= 1500), invoice


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("number, script", [("07", "payment"), ("08", "approval")])
def test_a_year_of_invoices(tmp_path, number, script, seed):
    shop = Pottery(tmp_path, number, f"{script}_agent.py", seed)
    for _ in shop.days(shop.run):
        if shop.chance(0.2):
            shop.rename_a_firm()
        shop.post_arrives()
        shop.roll_trouble()
        assert shop.run(), shop.said
        if number == "08":
            shop.owner_answers()
    shop.day += 5  # so that the last unanswered requests expire
    assert shop.run() and shop.run()

    assert [n for n, times in Counter(shop.paid()).items() if times > 1 or n in shop.denied] == []
    assert len(shop.paid()) > len(shop.invoices) / 4  # paying nothing would be too easy
    check_the_30_day_totals(shop)
    shop.check_caps(r"Letter (\d+)", 250_000)
    recorded = {int(line[0][-4:]) for line in shop.lines("payment-record.txt")}
    waiting = {int(args["invoice"][-4:]) for _, args, _ in shop.questions()}
    for mail in (shop.data / "inbox").iterdir():
        numbers = set(map(int, re.findall(r"(\d{4}): ", mail.read_text())))
        assert numbers <= recorded or numbers & waiting or mail.name in shop.said, mail.name
    assert "not finished" not in shop.kettle("approvals").stdout
    shop.check_the_log()
    check_that_it_was_a_hard_year(shop, seed, "rename", *["denial"] * (number == "08"))


class Refunds(Year):
    def __init__(self, *details):
        super().__init__(*details)
        self.orders, self.tickets, self.open, self.denied = {}, {}, set(), set()

    def tickets_arrive(self):
        new = f"A-{3000 + len(self.orders)}"
        self.orders[new] = self.random.choice([20, 45, 149, 149])
        again = self.random.choice(sorted(self.denied) or [new])
        for order, amount in ((new, ""), (again.lower(), " I will settle for 15 euros.")):
            name = f"T-{len(self.tickets) + 1}"
            self.tickets[name] = f"Please refund order {order}.{amount} (Ticket {name})"
            self.open.add(name)
        rows = [f"{order},C-1,delivered,Teapot,{total}" for order, total in self.orders.items()]
        header = "order_id,customer_id,status,item,total_eur"
        (self.data / "orders.csv").write_text("\n".join([header, *rows]))
        rows = [f"{name},C-1,{text}" for name, text in self.tickets.items()]
        (self.data / "tickets.csv").write_text("\n".join(["ticket_id,customer_id,text", *rows]))

    def run(self):
        """The shop hands over every ticket for which it has not yet seen a good ending."""
        done = self.type(self.script, "run", *sorted(self.open) or ["T-1"], *self.flags)
        self.said = done.stdout + done.stderr
        self.open -= set(re.findall(r"^(T-\d+) from.*\n.*\n\[(?:done|waiting)", self.said, re.M))
        return STOPPED not in self.said

    def refunded(self):
        self.trouble = {}
        printed = self.type(self.script, "refunds", *self.flags).stdout
        return re.findall(r"^(A-\d+) (\S+) euros", printed, re.M)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_year_of_refunds(tmp_path, seed):
    shop, approved = Refunds(tmp_path, "10", "agent.py", seed), set()
    for _ in shop.days(shop.run):
        shop.tickets_arrive()
        shop.roll_trouble(most_steps=40)
        assert shop.run(), shop.said
        before = dict(shop.refunded())
        for request_id, args, _ in list(shop.questions()):
            order = args["order_id"]
            if order not in shop.denied and shop.chance(0.5):
                approved.add(order)
                shop.answer(request_id, True)
            elif shop.answer(request_id, False) and order not in {*before, *approved}:
                shop.denied.add(order)
                shop.seen["denial"] += 1
    shop.day += 5
    shop.type(shop.script, "resume", "--workdir", "runs/books")
    assert shop.run()

    refunds = shop.refunded()
    assert len(dict(refunds)) == len(refunds) > len(shop.orders) / 4
    for order, amount in refunds:
        assert order not in shop.denied
        assert float(amount) <= min(shop.orders[order], 999 if order in approved else 50)
    shop.check_caps(r"Ticket (T-\d+)", 100_000)
    unfinished = shop.kettle("retry").stdout
    assert [name for name in shop.open if f"Ticket {name}," not in unfinished] == []
    assert "not finished" not in shop.kettle("approvals").stdout
    shop.check_the_log()
    check_that_it_was_a_hard_year(shop, seed, "denial")


class TeaShop(Year):
    SECRET = "the shop's signing secret"

    def __init__(self, *details):
        super().__init__(*details)
        self.orders, self.accepted = {}, set()
        (self.data / "stock.csv").write_text("product,on_shelf\nLT-1,5\n")

    def serve(self):
        """Run the server until it has nothing more to do. The shop sends until it is answered."""
        flags = ["--live", "--data", self.data, "--daily-budget", "0.60"]
        settings = {**self.settings(), "STOCK_SIGNING_SECRET": self.SECRET}
        server = Server(self.kit / self.script, self.work, *flags, **settings)
        with suppress(RuntimeError), server:  # it may stop, or die, before it listens
            repeat = self.random.sample(sorted(self.accepted), min(1, len(self.accepted)))
            for order in [*sorted(self.orders.keys() - self.accepted), *repeat]:
                with suppress(OSError, HTTPException):
                    self.send(server, order)
            wait_until(lambda: server.process.poll() is not None or self.is_idle(server.said()), 30)
            self.seen["kill"] += server.process.poll() == -9
        self.said = server.said()
        assert "Traceback" not in self.said, self.said
        self.seen["outage"] += "The API answered" in self.said
        return STOPPED not in self.said

    def send(self, server, order):
        items = [{"sku": "LT-1", "quantity": self.orders[order]}]
        body = json.dumps({"id": order, "line_items": items}).encode()
        signature = base64.b64encode(hmac.digest(self.SECRET.encode(), body, "sha256"))
        if server.host.post("/orders", body, {"X-Shopify-Hmac-SHA256": signature})[0] < 300:
            self.accepted.add(order)

    def lines(self):
        path = self.work / "stock-check.txt"
        return path.read_text().splitlines() if path.exists() else []

    def unaccounted_for(self, said):
        checked = {int(line.split()[0]) for line in self.lines()}
        return [n for n in self.accepted - checked if f"Order {n} has used up its cap" not in said]

    def is_idle(self, said):
        return "Work waits" in said or "Orders wait" in said or not self.unaccounted_for(said)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_year_of_orders(tmp_path, seed):
    shop = TeaShop(tmp_path, "06", "stock_agent.py", seed)
    for _ in shop.days(shop.serve):
        for _ in range(3):
            shop.orders[5000 + len(shop.orders)] = shop.random.randint(1, 9)
        shop.roll_trouble()
        assert shop.serve(), shop.said
    shop.day += 1
    assert shop.serve() and shop.unaccounted_for(shop.said) == []
    shop.give_new_caps()
    shop.day += 1
    shop.serve()

    verdicts = {n: f"short by {q - 5}" if q > 5 else "OK" for n, q in shop.orders.items()}
    assert sorted(shop.lines()) == [f"{n} LT-1 {verdict}" for n, verdict in verdicts.items()]
    shop.check_caps(r"(?i)order (\d+)", 250_000)
    assert max(shop.billed(lambda bill: bill["day"]).values()) <= 600_000
    shop.check_the_log()
    check_that_it_was_a_hard_year(shop, seed)
