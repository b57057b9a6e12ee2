"""What a count of passes does and does not show."""

from __future__ import annotations

import math

Z = 1.959964  # 95% of a normal curve lies within this many standard deviations


def interval(passes: int, trials: int) -> tuple[float, float]:
    """Wilson's 95% interval for a pass rate. Unlike the textbook one, it doubts 5 of 5."""
    if not trials:
        return 0.0, 1.0
    middle = (passes + Z * Z / 2) / (trials + Z * Z)
    reach = Z * math.sqrt(passes * (trials - passes) / trials + Z * Z / 4) / (trials + Z * Z)
    return (middle - reach if passes else 0.0), (middle + reach if passes < trials else 1.0)


def pass_hat_k(passes: int, trials: int, k: int) -> float:
    """The chance that k of these trials, picked blindly, all passed. It needs k trials or more."""
    return math.comb(passes, k) / math.comb(trials, k)


def beyond_chance(higher: tuple[int, int], lower: tuple[int, int]) -> bool:
    """Whether Newcombe's 95% interval for the gap between two (passes, trials) leaves out 0."""
    high, low = higher[0] / higher[1], lower[0] / lower[1]
    return high - low > math.hypot(high - interval(*higher)[0], interval(*lower)[1] - low)
