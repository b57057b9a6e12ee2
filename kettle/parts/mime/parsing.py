"""Python's own mail parser, with a limit on each thing that makes it slow."""

from __future__ import annotations

import email
import email.policy
from collections import Counter
from email.errors import MessageError
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from functools import lru_cache
from typing import Any

# Python's mail parser is slow on what no mail program writes, so each of its costs has a limit.
LIMITS = {
    "bytes": 25_000_000,
    "lines": 500_000,
    "parts": 200,
    "levels of parts": 12,
    "headers": 5000,
    "characters in one header": 10_000,
    "characters in one MIME header": 4000,
    "characters in MIME headers": 60_000,
    "characters of text": 5_000_000,
    "HTML tags": 100_000,
}
# Python's parsers raise all of these on malformed mail.
MALFORMED = (MessageError, LookupError, ValueError, AttributeError, TypeError, RecursionError)


def within_limit(what: str, found: int) -> None:
    if found > LIMITS[what]:
        raise ValueError(f"it is over the limit of {LIMITS[what]:,} {what}")


class _Part(EmailMessage):
    """Counts while Python parses, so that a message past a limit is refused early."""

    def __init__(self, policy: Any = None) -> None:
        super().__init__(policy)
        self.depth = 0
        self.used: Counter[str] = Counter()  # all parts of a message share one

    def use(self, what: str, amount: int) -> None:
        self.used[what] += amount
        within_limit(what, self.used[what])

    def attach(self, payload: Any) -> None:
        payload.used, payload.depth = self.used, self.depth + 1
        self.use("parts", 1)
        within_limit("levels of parts", payload.depth)
        super().attach(payload)

    def set_raw(self, name: str, value: Any) -> None:
        self.use("headers", 1)
        if name.lower().startswith("content-"):
            within_limit("characters in one MIME header", len(value))
            self.use("characters in MIME headers", len(value))
        super().set_raw(name, value)


# Python parses a header anew each time that it is asked for, which is most of its work.
parse_header = lru_cache(maxsize=32)(HeaderRegistry())
POLICY = email.policy.default.clone(header_factory=parse_header, message_factory=_Part)


def parse_message(data: bytes) -> EmailMessage:
    within_limit("bytes", len(data))
    within_limit("lines", data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n"))
    if b"\n" not in data:  # Python would lose quoted-printable text with these line ends
        data = data.replace(b"\r", b"\n")
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=POLICY)
    if not message:
        raise ValueError("it does not start with a header, such as From:, in UTF-8 or ASCII")
    return message
