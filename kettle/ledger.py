"""The ledger: a file with one line for every model call. billing.py works out the amounts."""

from __future__ import annotations

import os
import threading
from decimal import Decimal
from pathlib import Path
from typing import Any

from .clock import timestamp
from .errors import RecordError
from .files import append_locked, open_private
from .jsontext import to_json

VERSION = 1


class Ledger:
    """Adds up what runs cost. With a `path` it also appends one JSON line for each model call."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self.total_usd = Decimal(0)  # since this object was made
        self.known_end = 0  # where our last line ended
        self.adding = threading.Lock()

    def open(self, run_id: str) -> LedgerWriter:
        """A run opens the file first, so that it spends no money that it cannot write down."""
        return LedgerWriter(self, run_id)

    def cannot_write(self, error: OSError) -> RecordError:
        """The error that ends a run when the file fails."""
        return RecordError(f"Cannot write the ledger {self.path}: {error.strerror}")


class LedgerWriter:
    """One run's hold on the ledger. Close it when the run ends."""

    def __init__(self, ledger: Ledger, run_id: str) -> None:
        self.ledger = ledger
        self._run = to_json(run_id)
        try:
            self._fd = None if ledger.path is None else open_private(ledger.path)
        except OSError as error:
            raise ledger.cannot_write(error) from None

    def add(self, bill: dict[str, Any], cost: Decimal) -> None:
        """Write down one model call. `bill` has its model, usage and cost."""
        with self.ledger.adding:
            self.ledger.total_usd += cost
        if self._fd is None:
            return
        # The bill's own fields follow ours, so its opening brace is left out.
        line = f'{{"v": {VERSION}, "time": "{timestamp()}", "run": {self._run}, {to_json(bill)[1:]}'
        try:
            self.ledger.known_end = append_locked(self._fd, line, self.ledger.known_end)
        except OSError as error:
            raise self.ledger.cannot_write(error) from None

    def close(self) -> None:
        """Let go of the file."""
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None
