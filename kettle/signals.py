"""Makes SIGTERM act like Ctrl-C while a run is open.

A service manager stops a program with SIGTERM. By default Python then dies on the spot, which
would leave a model call out of the ledger and a run without its last record.
"""

from __future__ import annotations

# The signal module wraps this one in enums, which are slow to import and slow on every call.
import _signal  # type: ignore[import-not-found]
from threading import get_ident, main_thread
from typing import NoReturn


class ExitOnSigterm:
    """Inside this `with` block, SIGTERM raises SystemExit, unless the program handles it itself.

    Python runs signal handlers on the main thread only, so on any other thread this does nothing.
    """

    def __init__(self) -> None:
        self._open_blocks = 0

    def __enter__(self) -> None:
        if get_ident() == main_thread().ident:
            self._open_blocks += 1
            if _signal.getsignal(_signal.SIGTERM) == _signal.SIG_DFL:
                _signal.signal(_signal.SIGTERM, _exit)

    def __exit__(self, *details: object) -> None:
        if get_ident() == main_thread().ident:
            self._open_blocks -= 1
            if not self._open_blocks and _signal.getsignal(_signal.SIGTERM) is _exit:
                _signal.signal(_signal.SIGTERM, _signal.SIG_DFL)


def _exit(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)  # the exit code that a shell reports for this signal


exit_on_sigterm = ExitOnSigterm()
