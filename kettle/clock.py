"""The time, as every record writes it."""

from __future__ import annotations

import time
from functools import lru_cache


def timestamp() -> str:
    """UTC in ISO 8601, to the millisecond."""
    return _format_millisecond(int(time.time() * 1000))


# A run writes several records within one millisecond, and many within one second.
@lru_cache(maxsize=1)
def _format_millisecond(milliseconds: int) -> str:
    second, millisecond = divmod(milliseconds, 1000)
    return f"{_format_second(second)}.{millisecond:03}+00:00"


@lru_cache(maxsize=1)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
