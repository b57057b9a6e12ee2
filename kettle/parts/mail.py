"""Reads email as mail programs save it: .eml files or a Maildir, with MIME and HTML.

Whoever sent a message wrote every part of it, the From header too. Nothing here proves who that is.
"""

from __future__ import annotations

import email
import email.policy
import re
from collections import Counter
from collections.abc import Iterator
from email.errors import MessageError
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage
from functools import lru_cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..files import read_limited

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
LINE_BREAKERS = {"br", "p", "div", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"}
LINE_BREAKERS |= {"hr", "pre", "dt", "dd", "table", "section", "article", "header", "footer"}
# ASCII only, so that no look-alike letter passes. Without "?", nothing in it can be decoded.
ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=^_`{|}~-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,9}"
MAILBOX = re.compile(rf"[^<>@]*<\s*({ADDRESS})\s*>|({ADDRESS})")
QUOTE_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|\((?:[^()\\]|\\.)*\)')
# Python's parsers raise all of these on malformed mail.
MALFORMED = (MessageError, LookupError, ValueError, AttributeError, TypeError, RecursionError)


class Mail(NamedTuple):
    sender: str  # the one address in From, in lower case; empty if there is not exactly one
    subject: str  # on one line
    text: str
    message_id: str  # may be missing, and may be another message's too
    sender_name: str = ""  # the name beside that address, which may pose as an address itself
    reply_to: str = ""  # like `sender`, from Reply-To
    date: str = ""  # as it was written


def mail_files(folder: Path) -> list[Path]:
    """The messages of a Maildir, or else the folder's .eml files, by name."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. An inbox is a Maildir or holds .eml files.")
    return [path for path in _listed(folder) if path.is_file()]


def _listed(folder: Path) -> list[Path]:
    try:
        paths = [path for path in folder.iterdir() if path.suffix.lower() == ".eml"]
        for inner in (folder / "new", folder / "cur"):  # in the order that a message moves
            paths += inner.iterdir() if inner.is_dir() else ()
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return sorted((path for path in paths if path.name[0] != "."), key=lambda path: path.name)


def read_inbox(folder: Path) -> Iterator[tuple[Path, Mail | InputError]]:
    """Each file with its message, or with why it is unreadable: one bad file stops no other.

    A mail program may move a message from new/ to cur/ meanwhile, so this looks again until it
    finds nothing new. A message that moves after it was read comes twice.
    """
    seen: set[Path] = set()
    paths = mail_files(folder)
    while True:
        for path in filter(Path.is_file, paths):
            try:
                yield path, read_mail(path)
            except InputError as error:
                if path.exists():
                    yield path, error
        seen.update(paths)
        paths = [path for path in _listed(folder) if path not in seen]
        if not paths:
            return


def read_mail(path: Path) -> Mail:
    return parse_mail(read_limited(path, LIMITS["bytes"]), str(path))


def parse_mail(data: bytes, source: str) -> Mail:
    try:
        message = _parse(data)
        headers: dict[str, list[str]] = {}
        for name, value in message.raw_items():
            headers.setdefault(name.lower(), []).append(value)
        author = _header(headers, "From")
        return Mail(
            sender=_address(author),
            subject=_words(_header(headers, "Subject")),
            text=_text_of(message),
            message_id=_header(headers, "Message-ID"),
            sender_name=_name(author),
            reply_to=_address(_header(headers, "Reply-To")),
            date=_header(headers, "Date"),
        )
    except MALFORMED as error:
        raise InputError(f"{source}: cannot be read as an email: {str(error)[:200]}") from None


def _within_limit(what: str, found: int) -> None:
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
        _within_limit(what, self.used[what])

    def attach(self, payload: Any) -> None:
        payload.used, payload.depth = self.used, self.depth + 1
        self.use("parts", 1)
        _within_limit("levels of parts", payload.depth)
        super().attach(payload)

    def set_raw(self, name: str, value: Any) -> None:
        self.use("headers", 1)
        if name.lower().startswith("content-"):
            _within_limit("characters in one MIME header", len(value))
            self.use("characters in MIME headers", len(value))
        super().set_raw(name, value)


# Python parses a header anew each time that it is asked for, which is most of its work.
_parse_header = lru_cache(maxsize=32)(HeaderRegistry())
POLICY = email.policy.default.clone(header_factory=_parse_header, message_factory=_Part)


def _parse(data: bytes) -> EmailMessage:
    _within_limit("bytes", len(data))
    _within_limit("lines", data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n"))
    if b"\n" not in data:  # Python would lose quoted-printable text with these line ends
        data = data.replace(b"\r", b"\n")
    message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip(), policy=POLICY)
    if not message:
        raise ValueError("it does not start with a header, such as From:, in UTF-8 or ASCII")
    return message


def _header(headers: dict[str, list[str]], name: str) -> str:
    """A header on one line, not yet decoded. Two of one name are joined, as a list would be."""
    value = ", ".join(headers.get(name.lower(), ()))
    _within_limit("characters in one header", len(value))
    return " ".join(value.encode("utf-8", "surrogateescape").decode("utf-8", "replace").split())


def _address(header: str) -> str:
    """Of `"ann@a.example" <eve@b.example>`, Eve's. Without the quotes it could be either: none.

    Python's own parser picks Ann's then, and decodes what only looks like an address.
    """
    found = MAILBOX.fullmatch(QUOTE_OR_COMMENT.sub(" ", header).strip())
    return (found[1] or found[2]).lower() if found else ""


def _name(header: str) -> str:
    """Of `Ann <ann@a.example>`, or of the older `ann@a.example (Ann)`."""
    if not _address(header):
        return ""
    name = header.partition("(")[2].removesuffix(")")
    if "<" in QUOTE_OR_COMMENT.sub("", header):
        name = header.rpartition("<")[0]
    return _words(re.sub(r'\\(.)|"', r"\1", name))


def _words(header: str) -> str:
    decoded = _parse_header("Subject", header) if "=?" in header else header
    return " ".join(_clean(decoded).split())  # an encoded word can hold a line break


def _clean(text: str) -> str:
    """One kind of line end, and no half characters, which a few character sets can produce."""
    return re.sub(r"\r\n?", "\n", text).encode("utf-8", "replace").decode()


def _text_of(part: Any) -> str:
    """What a reader is shown. A photo in the middle of a message splits its text into parts."""
    if part.is_attachment():
        return ""
    kind, inner = part.get_content_type(), list(part.iter_parts()) if part.is_multipart() else []
    if kind == "multipart/alternative":
        inner.sort(key=lambda choice: choice.get_content_type() != "text/plain")
        return next(filter(None, map(_text_of, inner)), "")
    if kind.startswith("multipart/"):
        if not inner:
            raise ValueError("the boundary between its parts is missing")
        return "\n".join(filter(None, map(_text_of, inner)))
    if kind == "text/html":
        html = _decoded(part)
        part.use("HTML tags", html.count("<"))
        return _without_tags(html)
    return _decoded(part).strip() if kind == "text/plain" else ""


def _decoded(part: Any) -> str:
    charset = part.get_content_charset() or "utf-8"  # mail that a person typed names none
    if "punycode" in charset or "idna" in charset:  # Python knows them, and can take hours
        raise ValueError(f"unknown encoding: {charset}")
    text: str = part.get_payload(decode=True).decode(charset, "replace")
    part.use("characters of text", len(text))
    return _clean(text)


def _without_tags(html: str) -> str:
    reader = _HtmlText()
    # The last tag pushes out the text before it. close() would too, but on tags that are
    # left open it takes time in proportion to the square of their number.
    reader.feed(html + "<br>")
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
    return "\n".join(filter(None, lines))


class _HtmlText(HTMLParser):
    """Keeps text that a style hides: a model that is given it reads it, and so should the log."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.in_code = tag in ("script", "style", "title")

    def handle_endtag(self, tag: str) -> None:
        self.in_code = False
        self.pieces.append("\n" if tag in LINE_BREAKERS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self.in_code:
            self.pieces.append(data.replace("\n", " "))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skip `<![anything]>` as a browser does. Python raises on a word that it does not know."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1
