"""Keeps track of the names that a supplier had before. You can skip this file.

The owner renames a supplier by editing suppliers.csv, which has no column for the old name. If
the books took the new name for a new supplier, its 30-day total would start again, and its
invoices could be paid again. So when a name that was paid leaves the list, its payments pass to:

- every supplier that has its account, and
- every supplier that joined the list after it, unless one of those has its account.

A firm that really is new can inherit a past in this way. It may then be refused an invoice that
was fine, which the owner can see and mend. Paying twice is the worse mistake.
"""

from __future__ import annotations

from kettle.parts.state import Database

from suppliers import Supplier, plain_account, plain_name

FORMER = """
SELECT supplier, account, min(number) FROM attempts
WHERE supplier = ? AND outcome = 'paid' GROUP BY account
"""


class Names:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._listed: set[str] = set()
        self._by_account: dict[str, set[str]] = {}
        self._before: dict[str, set[str]] = {}

    def take_list(self, suppliers: dict[str, Supplier]) -> None:
        """Note who is on the list today, and work out whose payments have passed to whom."""
        self._listed, self._by_account, self._before = set(suppliers), {}, {}
        for name, supplier in suppliers.items():
            self._by_account.setdefault(plain_account(supplier.account), set()).add(name)
        since = self._note_listed()
        for former in self._ever_seen() - self._listed:
            for _, account, first_payment in self._db.rows(FORMER, former):
                same_account = self._by_account.get(account, set())
                newer = {name for name in since if since[name] >= first_payment}
                for heir in same_account if same_account & newer else same_account | newer:
                    self._before.setdefault(heir, set()).add(former)

    def of(self, supplier: Supplier) -> list[str]:
        """The supplier's plain name, and then those that it may have had before."""
        name = plain_name(supplier.name)
        return [name, *sorted(self._before.get(name, ()))]

    def on_same_account(self, supplier: Supplier) -> list[str]:
        """The plain names of all listed suppliers that have this one's account."""
        return sorted(self._by_account.get(plain_account(supplier.account), ()))

    def is_listed(self, name: str) -> bool:
        return plain_name(name) in self._listed

    def _note_listed(self) -> dict[str, int]:
        """For each listed name, the number of the last attempt before it first joined the list."""
        with self._db.transaction() as db:
            since = dict(map(tuple, db.execute("SELECT supplier, since FROM listed")))
            (last,) = db.execute("SELECT coalesce(max(number), 0) FROM attempts").fetchone()
            for name in self._listed - since.keys():
                db.execute("INSERT INTO listed VALUES (?, ?)", (name, last))
        return {name: since.get(name, last) for name in self._listed}

    def _ever_seen(self) -> set[str]:
        sql = "SELECT DISTINCT supplier FROM attempts WHERE supplier IS NOT NULL"
        return {name for (name,) in self._db.rows(sql)}
