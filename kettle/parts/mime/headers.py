"""Reads the headers of a message. Whoever sent it chose every character of them."""

from __future__ import annotations

import re
from email.message import EmailMessage

from .charsets import clean, with_known_labels
from .parsing import parse_header, within_limit

# ASCII only, so that no look-alike letter passes. Without "?", nothing in it can be decoded.
ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=^_`{|}~-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,9}"
MAILBOX = re.compile(rf"[^<>@]*<\s*({ADDRESS})\s*>|({ADDRESS})")
QUOTE_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|\((?:[^()\\]|\\.)*\)')


class Headers:
    def __init__(self, message: EmailMessage) -> None:
        self.values: dict[str, list[str]] = {}
        for name, value in message.raw_items():
            self.values.setdefault(name.lower(), []).append(value)

    def raw(self, name: str) -> str:
        """A header on one line, not yet decoded. Two of one name are joined, as a list would be."""
        value = ", ".join(self.values.get(name.lower(), ()))
        within_limit("characters in one header", len(value))
        return " ".join(value.encode("utf-8", "surrogateescape").decode("utf-8", "replace").split())


def address_in(header: str) -> str:
    """Of `"ann@a.example" <eve@b.example>`, Eve's. Without the quotes it could be either: none.

    Python's own parser picks Ann's then, and decodes what only looks like an address.
    """
    found = MAILBOX.fullmatch(QUOTE_OR_COMMENT.sub(" ", header).strip())
    return (found[1] or found[2]).lower() if found else ""


def name_in(header: str) -> str:
    """Of `Ann <ann@a.example>`, or of the older `ann@a.example (Ann)`."""
    if not address_in(header):
        return ""
    name = header.partition("(")[2].removesuffix(")")
    if "<" in QUOTE_OR_COMMENT.sub("", header):
        name = header.rpartition("<")[0]
    return words_in(re.sub(r'\\(.)|"', r"\1", name))


def words_in(header: str) -> str:
    decoded = parse_header("Subject", with_known_labels(header)) if "=?" in header else header
    return " ".join(clean(decoded).split())  # an encoded word can hold a line break


def automation_in(header: str) -> str:
    """The keyword of an Auto-Submitted header, such as `auto-replied`. Empty if it says `no`."""
    values = QUOTE_OR_COMMENT.sub(" ", header).lower().split(",")
    keywords = (value.partition(";")[0].strip() for value in values)
    return next((keyword for keyword in keywords if keyword not in ("", "no")), "")
