"""Reads email as mail programs save it: .eml files or a Maildir, with MIME and HTML."""

from __future__ import annotations

import email
import email.policy
from email.errors import MessageError
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

MAX_BYTES = 25_000_000
MAX_HEADER_CHARS = 10_000  # Python's header parser slows sharply on very long ones
LINE_BREAKERS = {"br", "p", "div", "tr", "li", "h1", "h2", "h3", "h4", "blockquote"}


class Mail(NamedTuple):
    sender: str  # the one address in From, in lower case; empty if there is not exactly one
    subject: str
    text: str
    message_id: str
    sender_name: str = ""  # what the sender calls themselves, which proves nothing


def mail_files(folder: Path) -> list[Path]:
    """The messages of a Maildir, or else the folder's .eml files, by name."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. An inbox is a Maildir or holds .eml files.")
    paths = [*folder.glob("new/*"), *folder.glob("cur/*")]
    paths += [path for path in folder.iterdir() if path.suffix.lower() == ".eml"]
    return sorted((p for p in paths if p.name[0] != "." and p.is_file()), key=lambda p: p.name)


def read_mail(path: Path) -> Mail:
    try:
        with open(path, "rb") as file:
            return parse_mail(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_mail(data: bytes, source: str) -> Mail:
    if len(data) > MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of 25 MB")
    try:
        message = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=POLICY)
        senders = [a for header in message.get_all("From", []) for a in header.addresses]
        sender = senders[0].addr_spec.lower() if len(senders) == 1 and senders[0].domain else ""
        subject, message_id = (str(message.get(h, "")).strip() for h in ("Subject", "Message-ID"))
        name = senders[0].display_name if sender else ""
        return Mail(sender, subject, _body(message), message_id, name)
    except (
        MessageError,
        LookupError,
        ValueError,
        AttributeError,
        AssertionError,
        RecursionError,
    ) as error:
        # Python's parsers raise all of these on malformed mail.
        raise InputError(f"{source}: cannot be read as an email: {error}") from None


class _BoundedHeaders(HeaderRegistry):
    def __call__(self, name: str, value: str) -> BaseHeader:
        if len(value) > MAX_HEADER_CHARS:
            raise ValueError(f"its {name} header is over {MAX_HEADER_CHARS:,} characters long")
        return super().__call__(name, value)


POLICY = email.policy.default.clone(header_factory=_BoundedHeaders())


def _body(message: EmailMessage) -> str:
    part = message.get_body(("plain", "html"))
    if not isinstance(part, EmailMessage):
        return ""
    if part.get_content_charset() is None:  # mail that a person typed or pasted names none
        part.set_param("charset", "utf-8")
    text: str = part.get_content()
    if part.get_content_subtype() == "html":
        reader = _HtmlText()
        reader.feed(text)
        reader.close()
        lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
        text = "\n".join(filter(None, lines))
    return text.replace("\r\n", "\n").strip()


class _HtmlText(HTMLParser):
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
