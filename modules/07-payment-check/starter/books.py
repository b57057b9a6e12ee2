"""The books, which remember what was asked for and what was paid. You can skip this file.

No system can append to two files in one step, and a crash may come between any two steps.
So there is one commit point: an attempt's row in payments.db. Its lines are copied from that
row to the two text files, the record first. After a crash, the next command finishes the copy.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from kettle import RecordError
from kettle.clock import timestamp
from kettle.files import sync_folder
from kettle.parts.records import append_once
from kettle.parts.state import Database
from kettle.parts.text import visible

from likeness import file_payments, paid_look_alikes
from names import Names
from payment_request import FIELDS, Request, as_text, plain_invoice
from suppliers import Supplier, plain_account, plain_name

DATABASE, RECORD, PAYMENTS = "payments.db", "payment-record.txt", "payments.txt"
MAX_FIELD_CHARS = 200
LATE_FEE_SHARE, LATE_FEE_CENTS = 0.10, 1500  # a reminder may add the larger of these two
DAY = 24 * 60 * 60
FORMAT_1 = """
CREATE TABLE attempts (
    number INTEGER PRIMARY KEY, time REAL, outcome TEXT,
    supplier TEXT, account TEXT, invoice TEXT, cents INTEGER,
    record_line TEXT, payment_line TEXT, copied INTEGER DEFAULT 0
);
CREATE INDEX by_supplier ON attempts (supplier, outcome, time, cents);
CREATE INDEX by_invoice ON attempts (invoice);
CREATE TABLE emails_done (digest TEXT PRIMARY KEY)
"""
# names.py says what the first table is for, and likeness.py the second.
FORMAT_2 = """
CREATE TABLE listed (supplier TEXT PRIMARY KEY, since INTEGER);
INSERT INTO listed SELECT supplier, min(number) - 1 FROM attempts
    WHERE supplier IS NOT NULL GROUP BY supplier;
CREATE TABLE clues (
    attempt INTEGER, supplier TEXT, cents INTEGER, clue TEXT, PRIMARY KEY (attempt, clue)
) WITHOUT ROWID;
CREATE INDEX by_clue ON clues (supplier, clue, cents)
"""


class Books:
    def __init__(self, workdir: Path) -> None:
        self.workdir = workdir
        self.record, self.payments = workdir / RECORD, workdir / PAYMENTS
        self.db = Database(workdir / DATABASE, [FORMAT_1, FORMAT_2])
        self.names = Names(self.db)
        with self._alone():
            self._copy_lines()
            if not self._last_number() and self.payments.stat().st_size:
                raise RecordError(
                    f"{self.payments} lists payments that {DATABASE} does not know, so an invoice "
                    f"could be paid twice. Put {DATABASE} back. If no copy is left, "
                    "docs/workdirs.md says how to go on."
                )
            file_payments(self.db)  # those from before format 2
            sync_folder(workdir)

    def total_paid(self, supplier: Supplier, days: int) -> Decimal:
        """What this supplier has had lately, also under a name that it had before."""
        sql = "SELECT sum(cents) FROM attempts WHERE supplier = ? AND outcome = 'paid' AND time > ?"
        since = time.time() - days * DAY
        sums = [self.db.rows(sql, name, since)[0][0] for name in self.names.of(supplier)]
        return Decimal(sum(filter(None, sums))) / 100

    def outcomes(self, request: Request) -> list[str]:
        """Of earlier attempts at this invoice. A new name or a new account does not hide them.

        Two firms may both have an invoice 1001, so under another name the amount must match too.
        """
        name, account, invoice = _identity(request)
        names = self.names.of(request.supplier)
        rows = self.db.rows("SELECT * FROM attempts WHERE invoice = ? ORDER BY number", invoice)
        return [
            row["outcome"]
            for row in rows
            if row["supplier"] == name
            or (
                row["cents"] == _cents(request)
                and (row["supplier"] in names or row["account"] == account)
            )
        ]

    def likely_repeat(self, request: Request) -> str | None:
        """The number of a paid invoice that this one probably is, although that is not certain."""
        invoice, names = plain_invoice(request.invoice), self.names.of(request.supplier)
        sql = "SELECT supplier FROM attempts WHERE invoice = ? AND outcome = 'paid'"
        # A reminder that comes under a new name may have a late fee on top.
        if any(paid_to in names[1:] for (paid_to,) in self.db.rows(sql, invoice)):
            return invoice
        cents = _cents(request)
        before_a_fee = min(int(cents / (1 + LATE_FEE_SHARE)), cents - LATE_FEE_CENTS)
        # One firm may also be listed twice. Two that share an account differ in their amounts.
        amounts = dict.fromkeys(self.names.on_same_account(request.supplier), (cents, cents))
        amounts.update(dict.fromkeys(names, (before_a_fee, cents)))
        for name, between in amounts.items():
            for paid in paid_look_alikes(self.db, name, invoice, between):
                return paid
        return None

    @contextmanager
    def one_attempt(self) -> Iterator[None]:
        """Enter one attempt in here. What you read stays true until you leave."""
        with self._alone():
            self._copy_lines()  # an earlier crash's; it also shows that both files can be opened
            yield
        # That was the commit point. Before it nothing has happened; after it nothing is undone.
        with self._alone():
            self._copy_lines()

    def enter(self, request: Request, paid: bool, why: str) -> None:
        supplier, invoice, amount = request.supplier, request.invoice, f"{request.amount:.2f}"
        # The account on file, if that is what was meant: a request's spelling never reaches a bank.
        is_on_file = plain_account(request.account) == plain_account(supplier.account)
        account = supplier.account if is_on_file else request.account
        outcome = "paid" if paid else "refused"
        record = self._line(invoice, amount, account, outcome, why, supplier.name)
        payment = self._line(invoice, amount, supplier.name, account) if paid else None
        self._insert(outcome, record, payment, *_identity(request), _cents(request))
        if paid:
            file_payments(self.db)

    def enter_unread(self, args: object, why: str) -> None:
        """A refusal of values that made no request. Look-alike letters are spelled out."""
        given = args if isinstance(args, dict) else {}
        name, *asked = (ascii(as_text(given.get(field)))[1:-1] for field in FIELDS)
        self._insert("refused", self._line(*asked, "refused", why, name), *[None] * 5)

    def is_done(self, email_digest: str) -> bool:
        return bool(self.db.rows("SELECT 1 FROM emails_done WHERE digest = ?", email_digest))

    def mark_done(self, email_digest: str) -> None:
        self.db.rows("INSERT OR IGNORE INTO emails_done VALUES (?)", email_digest)

    def _insert(self, *values: object) -> None:
        columns = "time, outcome, record_line, payment_line, supplier, account, invoice, cents"
        sql = f"INSERT INTO attempts ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self.db.rows(sql, time.time(), *values)

    def _line(self, *fields: str) -> str:
        """The attempt's number makes each line unlike any other, which `append_once` relies on."""
        stamp = f"{timestamp()[:19]}Z #{self._last_number() + 1}"
        return " | ".join([*map(_cell, fields), stamp])

    def _last_number(self) -> int:
        return int(self.db.rows("SELECT max(number) FROM attempts")[0][0] or 0)

    def _copy_lines(self) -> None:
        """Every attempt starts with this, so only the last can have lines still to copy."""
        number = self._last_number()
        sql = "SELECT record_line, payment_line FROM attempts WHERE number = ? AND NOT copied"
        rows = self.db.rows(sql, number)
        for path, line in zip((self.record, self.payments), rows[0] if rows else (None, None)):
            append_once(path, [line] if line else [])
        if rows:
            self.db.rows("UPDATE attempts SET copied = 1 WHERE number = ?", number)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        try:
            with self.db.transaction():
                yield
        except OSError as error:
            raise RecordError(
                f"Cannot write {error.filename or self.record.parent}: {error.strerror}. "
                "No more is paid until that is mended."
            ) from None


def empty_books(workdir: Path) -> None:
    """For a free test only: forget every attempt and every email."""
    for name in (RECORD, PAYMENTS, DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm"):
        (workdir / name).unlink(missing_ok=True)


def _identity(request: Request) -> tuple[str, str, str]:
    name, account = request.supplier.name, request.supplier.account
    return plain_name(name), plain_account(account), plain_invoice(request.invoice)


def _cents(request: Request) -> int:
    return int(request.amount * 100)


def _cell(text: str) -> str:
    """Text that cannot start a new line or a new field, or be a formula in a spreadsheet."""
    text = text if len(text) <= MAX_FIELD_CHARS else f"{text[:MAX_FIELD_CHARS]}..."
    text = visible(text).replace("|", r"\x7c").strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text or "(nothing)"
