"""Sort Kettle & Co.'s inbox and draft replies. Nothing is sent, and the inbox is only read.

You can skip this file. It reads the command line and prints what became of each message.
"""

from __future__ import annotations

import argparse
import email
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from decimal import Decimal
from functools import partial
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import AuditLog, InputError, lab
from kettle.lab.console import notice, short_path
from kettle.parts.mail import Mail, mail_files, read_inbox
from kettle.parts.state import Database
from kettle.parts.text import PROSE, count, visible
from kettle.parts.workqueue import Later

from orders import Orders
from verdict import Verdict, consider
from worker import STATE, VERSIONS, Worker, key_of

MAX_LIVE_MESSAGES = 100  # in one run: a real Maildir may hold years of mail
MAX_FAILURES = 3  # in a row: by then the fault is not the messages'


class Inbox:
    """The messages whose file names start with one of `names`, or all of them.

    The third message of all.mbox has the name all.mbox#3.
    """

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.folder, self.names = folder, tuple(names) or ("",)
        self.unreadable = 0
        files = mail_files(folder)
        if not files and not (folder / "new").is_dir():
            raise InputError(f"{folder}: it holds no .eml files or mbox, and is not a Maildir")
        for name in names:
            if not any(path.name.startswith(name.rsplit("#", 1)[0]) for path in files):
                raise InputError(f"{folder}: no message's file name starts with {name}")

    def __iter__(self) -> Iterator[tuple[str, Mail]]:
        for path, mail in read_inbox(self.folder):
            if not path.name.startswith(self.names):
                continue
            if isinstance(mail, InputError):
                self.unreadable += 1
                notice(mail)
            else:
                yield path.name, mail


def work_through(inbox: Inbox, worker: Worker, args: argparse.Namespace) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    costs: list[Decimal] = []
    try:
        for verdict in verdicts_within_limits(inbox, worker, args):
            outcomes[verdict.outcome] += 1
            costs.append(verdict.cost_usd)
    except Later as outage:
        outcomes["waiting"] += 1
        print(visible(f"{outage} The remaining messages wait for the next run."))
    tally = outcomes + Counter(unreadable=inbox.unreadable)
    counts = ", ".join(f"{number} {outcome}" for outcome, number in sorted(tally.items()))
    print(f"Total: {counts or 'no messages'}, ${sum(costs):.6f}")
    return tally


def verdicts_within_limits(
    inbox: Inbox, worker: Worker, args: argparse.Namespace
) -> Iterator[Verdict]:
    """Show each message as it is handled, and stop at one of the limits on a single command."""
    handled, failures = 0, 0
    for name, mail, verdict in worker.work(inbox):
        if verdict.outcome != "skipped" or args.command == "try":
            show(name, mail, verdict, worker.drafts)
        yield verdict
        if verdict.model_calls or verdict.outcome == "failed":
            handled += 1
            failures = failures + 1 if verdict.outcome in ("failed", "waiting") else 0
        if failures == MAX_FAILURES or (args.live and handled == MAX_LIVE_MESSAGES):
            limit = f"{failures} failures in a row" if failures == MAX_FAILURES else handled
            print(f"Stopped after {limit}. Any other messages wait for the next run.")
            return


def show(name: str, mail: Mail, verdict: Verdict, drafts: Path) -> None:
    lines = [f"{name} from {mail.sender or 'nobody'}: {mail.subject}"]
    lines += [f"  gate: {refusal}" for refusal in verdict.refusals]
    lines += [f"  note: {verdict.note}"] if verdict.note else []
    if verdict.outcome == "drafted":
        lines.append(f"  draft to {recipient(drafts / f'{key_of(mail)}.eml')}:")
        lines += [f"  | {line}" for line in verdict.text.splitlines()]
    else:
        lines.append(f"  {verdict.text}")
    calls = count(verdict.model_calls, "model call")
    lines.append(f"[{verdict.outcome}] {calls}, ${verdict.cost_usd:.6f}")
    print(*(visible(line, PROSE) for line in lines), sep="\n", end="\n\n")


def recipient(draft: Path) -> str:
    """From the file itself, since that is what a person would send."""
    try:
        return str(email.message_from_bytes(draft.read_bytes())["To"])
    except FileNotFoundError:
        return "(it was moved away already)"


def show_list(workdir: Path) -> None:
    if not (workdir / STATE).exists():
        raise InputError(f"{workdir}: no message has been handled in this workdir")
    lab.stop_if_damaged(workdir)
    with closing(Database(workdir / STATE, VERSIONS)) as state:
        for row in state.rows("SELECT * FROM messages ORDER BY outcome, file"):
            why = row["why"] or "The next run takes it up."
            sender = row["sender"] or "nobody"
            print(f"{row['outcome'] or 'unfinished':<13}{row['file']} from {sender}: {why}")


def fresh_workdir(args: argparse.Namespace) -> Path:
    """Forget the last practice run, so that you can try a message again after each change."""
    workdir = lab.free_test_workdir(args)
    for path in (*workdir.glob(f"{STATE}*"), *workdir.glob("drafts/*.eml")):
        path.unlink()
    return workdir


def read_flags() -> argparse.Namespace:
    flags = lab.Flags(__file__, "Sort the inbox and draft replies. Nothing is sent.")
    practice = flags.command("try", "Practise: forget the last try, and handle messages afresh.")
    practice.add_argument("names", nargs="*", metavar="NAME", help="how a file's name starts: 01")
    real = flags.command("run", "Real work: handle each message that no worker has handled yet.")
    for command in (practice, real):
        about = "a Maildir, an mbox, or a folder of .eml files"
        command.add_argument("--inbox", type=Path, metavar="PATH", help=about)
    flags.command("list", "Show what became of each message that `run` took up.")
    flags.set_defaults(names=[])
    return flags.parse_args()


def main() -> int:
    args = read_flags()
    if args.command == "list":
        show_list(args.workdir or lab.real_workdir(args))
        return 0
    orders, inbox = Orders(args.data), Inbox(args.inbox or args.data / "inbox", args.names)
    model = lab.make_model(args)
    workdir = fresh_workdir(args) if args.command == "try" else lab.real_workdir(args)
    worker = Worker(workdir, partial(consider, model, orders, workdir, args.budget))
    with closing(worker.state):
        tally = work_through(inbox, worker, args)
    print(f"Nothing was sent. Drafts are in {short_path(worker.drafts)}")
    log = AuditLog(workdir / "audit.jsonl")
    verified = not log.path.exists() or lab.print_log_verdict(log)
    if inbox.unreadable:
        return 2
    return 0 if verified and not tally["failed"] and not tally["waiting"] else 1


if __name__ == "__main__":
    lab.run_main(main)
