"""The time, as every record writes it."""

from __future__ import annotations

import time
from functools import lru_cache


def timestamp() -> str:
    """UTC in ISO 8601, to the millisecond."""
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_format_second(second)}.{millisecond:03}+00:00"


@lru_cache(maxsize=1)  # a run writes many records within one second
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
