"""How long to wait."""

from .teas import SECONDS

MAX_CUPS = 6


def brew_seconds(tea, cups):
    if cups > MAX_CUPS:
        raise ValueError("The pot is too small for that.")
    return SECONDS[tea] + 10 * (cups - 1)
