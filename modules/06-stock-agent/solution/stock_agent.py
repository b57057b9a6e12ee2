"""The commands that you type in this lesson: free-test, send, serve and handover.

You can skip this file. It only connects the other files to the terminal.
"""

from __future__ import annotations

import argparse
import os
import secrets
import sys
from contextlib import closing
from pathlib import Path
from typing import Callable

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import AuditLog, InputError, Policy, lab
from kettle.errors import how_to_install
from kettle.files import read_limited
from kettle.lab.console import notice, short_path
from kettle.parts.daily import add_daily_flag
from kettle.parts.handover import handover
from kettle.parts.hosting import add_address_flags, hosted
from kettle.parts.text import count, visible
from kettle.parts.webhooks import MAX_BODY_BYTES, Reply
from kettle.run import Result

from check_file import NOT_CHECKED, format_line, lines_of
from intake import PATH, build_app, make_guard
from orders import MAX_LINES, Order, parse_order
from shelves import Shelves
from worker import POLICY, Worker, build_agent


class OrderFile:
    """Read before anything is sent, so that a mistake is told with the file's name."""

    def __init__(self, path: Path) -> None:
        self.body = read_limited(path, MAX_BODY_BYTES)
        self.is_csv = path.suffix.lower() != ".json"
        self.order = parse_order(self.body, str(path), self.is_csv)

    def post(self, worker: Worker, right_word: bool = True) -> Reply:
        """Send it over HTTP on this computer, to a server with a word made up for the moment."""
        word = secrets.token_hex(16)
        headers = {
            "Content-Type": "text/csv" if self.is_csv else "application/json",
            "X-Secret-Word": word if right_word else "wrong",
        }
        app = build_app(worker.queue, make_guard(word))
        with hosted(app, use_waitress=False, quiet=True) as host:
            return host.post(PATH, self.body, headers)


def make_worker(args: argparse.Namespace, workdir: Callable[[argparse.Namespace], Path]) -> Worker:
    # Whatever can be wrong is found first, before a workdir is made or emptied.
    careless = lab.load(args.lesson, "stand_in").careless if args.careless else None
    model, shelves = lab.make_model(args, careless), Shelves(args.data)
    Policy.load(POLICY)
    return Worker(model, shelves, workdir(args), args.budget, args.daily_budget, show_run)


def show_run(order_id: str, result: Result) -> None:
    print(f"{order_id}: ", end="")
    lab.print_result(result)


def finish(worker: Worker, order: Order) -> list[str]:
    """Work until this order has had its turn, then show and return its lines."""
    worker.queue.work_until(order.id, worker.work, tell=notice)
    lines = lines_of(worker.check_file, order.id)
    print(f"{short_path(worker.check_file)} has {count(len(lines), 'line')} for {order.id}")
    for line in lines:
        print(f"  {visible(line)}")
    return lines


def free_test(args: argparse.Namespace) -> bool:
    sample = OrderFile(args.data / "sample-order.csv")
    with closing(make_worker(args, lab.free_test_workdir)) as worker:
        worker.queue.forget_all()
        worker.check_file.write_bytes(b"")
        items = worker.shelves.items(sample.order).values()
        expected = [format_line(sample.order.id, item.product, item.verdict()) for item in items]
        wrong, right = sample.post(worker, right_word=False), sample.post(worker)
        print("wrong word:", *wrong)
        print("right word:", *right)
        lines = finish(worker, sample.order)
    marks = {
        "only the right word may start a run": (wrong[0], right[0]) == (401, 202),
        "each product must get its true line": lines == expected,
        "the audit log must hold": lab.print_log_verdict(AuditLog(worker.workdir / "audit.jsonl")),
    }
    failed = [mark for mark, passed in marks.items() if not passed]
    print(f"free test FAILED: {'; '.join(failed)}" if failed else "free test passed")
    return not failed


def send(args: argparse.Namespace) -> bool:
    file = OrderFile(args.order)
    with closing(make_worker(args, lab.practice_workdir)) as worker:
        status, text = file.post(worker)
        if status >= 400:
            raise InputError(f"{args.order}: {status} {text}")
        print(status, text)
        lines = finish(worker, file.order)
    is_whole = len(lines) == len(file.order.wanted)
    return is_whole and not any(line.endswith(NOT_CHECKED) for line in lines)


def serve(args: argparse.Namespace) -> bool:
    guard = make_guard(os.getenv("STOCK_SECRET_WORD", ""), os.getenv("STOCK_SIGNING_SECRET", ""))
    worker = make_worker(args, lab.real_workdir)
    with closing(worker), hosted(build_app(worker.queue, guard), args.host, args.port) as host:
        print(f"Taking orders at {host.url(PATH)} ({host.server}). Ctrl-C stops.")
        model = lab.describe_model(args)
        print(f"Lines go to {short_path(worker.check_file)}. The model is {model}.")
        worker.queue.work_forever(worker.work, tell=notice)


def write_handover(args: argparse.Namespace) -> bool:
    model, workdir = lab.make_model(args), lab.practice_workdir(args, has_model=False)
    page = handover(
        build_agent(model, {}, lambda verdicts: None, workdir, args.budget),
        starts=f"An order of up to {MAX_LINES} lines, as CSV or JSON, sent to POST {PATH} with the "
        "word from the variable STOCK_SECRET_WORD in the header X-Secret-Word, or signed by "
        "the shop with the secret in STOCK_SIGNING_SECRET. Each is checked once, even if it is "
        f"sent twice. To take orders:\npython3 {short_path(__file__)} serve",
        job="order",
        daily_usd=args.daily_budget,
        computer=[f"The web server waitress. {how_to_install('waitress>=3,<4')}"],
        real_run=[
            "HTTPS in front of it. Over plain HTTP, anyone on the way can read the secret word.",
            "The shop's own stock.csv, kept up to date, in a folder named with --data.",
        ],
        free_test=f'It must end with "free test passed":\npython3 {short_path(__file__)} free-test',
    )
    (workdir / "handover.txt").write_text(page, encoding="utf-8")
    print(short_path(workdir / "handover.txt"))
    return True


def main() -> int:
    flags = lab.Flags(__file__, "Check each order that arrives against Lakeside Tea's stock.")
    testing = flags.command("free-test", "empty stock-check.txt and try the sample order")
    sending = flags.command("send", "put one more order through, and wait for its lines")
    serving = flags.command("serve", "take orders over HTTP until you stop it")
    handing = flags.command("handover", "write handover.txt for whoever hosts this")
    sending.add_argument("order", type=Path, metavar="ORDER.csv", help="or a .json file")
    add_address_flags(serving)
    for command in (testing, sending, serving, handing):
        add_daily_flag(command)
    for command in (testing, sending):
        command.add_argument("--careless", action="store_true", help="a stand-in that miscounts")
    flags.set_defaults(careless=False)
    args = flags.parse_args()
    if args.careless and (lab.is_real(args) or args.recording):
        raise InputError("--careless changes the stand-in. Drop it, or --live and its like.")
    commands = {"free-test": free_test, "send": send, "serve": serve, "handover": write_handover}
    return 0 if commands[args.command](args) else 1


if __name__ == "__main__":
    lab.run_main(main)
