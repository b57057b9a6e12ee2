"""Other people's text, made safe to show."""

from __future__ import annotations

# What ordinary writing holds besides printable characters: other spaces, and the joiners that
# emoji and Persian need.
PROSE = "\u00a0\u2009\u202f\u3000\u200c\u200d"
PARAGRAPHS = PROSE + "\n\t"


def visible(text: str, keep: str = "") -> str:
    """Spell out line breaks, escape codes and invisible characters, apart from those in `keep`.

    Printed as they are, they could forge a line of a record or repaint a terminal.
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def count(number: int, noun: str) -> str:
    """`1 call`, `2 calls`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
