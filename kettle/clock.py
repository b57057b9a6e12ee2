"""The time, as every record writes it."""

from __future__ import annotations

import time
from functools import lru_cache

# A run writes several records within one millisecond, so we remember the last one's text.
_last = (-1, "")


def timestamp() -> str:
    """UTC in ISO 8601, to the millisecond."""
    global _last
    now = int(time.time() * 1000)  # in whole milliseconds
    then, text = _last
    if now != then:
        second, millisecond = divmod(now, 1000)
        text = f"{_format_second(second)}.{millisecond:03}+00:00"
        _last = (now, text)
    return text


@lru_cache(maxsize=1)
def _format_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
