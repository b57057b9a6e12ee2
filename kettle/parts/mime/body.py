"""Walks the parts of a message, for its text and for the names of what is not text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .charsets import clean, decode
from .headers import Headers, words_in
from .html_text import without_tags


def text_of(part: Any) -> str:
    """What a reader is shown. A photo in the middle of a message splits its text into parts."""
    if _is_forwarded(part):
        return _forwarded_text(part.get_payload(0))
    if part.is_attachment():
        return ""
    kind, inner = part.get_content_type(), list(part.iter_parts()) if part.is_multipart() else []
    if kind == "multipart/alternative":
        inner.sort(key=lambda choice: choice.get_content_type() != "text/plain")
        return next(filter(None, map(text_of, inner)), "")
    if kind.startswith("multipart/"):
        if not inner:
            raise ValueError("the boundary between its parts is missing")
        return "\n".join(filter(None, map(text_of, inner)))
    if kind == "text/html":
        html = _decoded(part)
        part.use("HTML tags", html.count("<"))
        return without_tags(html)
    return _decoded(part).strip() if kind == "text/plain" else ""


def unread_attachments(part: Any) -> Iterator[str]:
    """The name of each file that came with a message and that `text_of` passes over."""
    is_container = part.get_content_maintype() == "multipart" and not part.is_attachment()
    if _is_forwarded(part) or (is_container and part.is_multipart()):
        for inner in part.get_payload():
            yield from unread_attachments(inner)
    elif _is_unread_file(part):
        name = words_in(part.get_filename() or "")
        yield name or f"(unnamed {words_in(part.get_content_type())})"


def _is_unread_file(part: Any) -> bool:
    kind = part.get_content_type()
    if kind.endswith(("pkcs7-signature", "pgp-signature")):
        return False
    if kind.startswith("image/"):  # a logo in the text is not a file that someone sent
        return bool(part.is_attachment())
    if part.is_attachment():
        return True
    # Apple Mail marks even a PDF as part of the text.
    is_file = part.get_filename() or kind.startswith(("application/", "message/rfc822"))
    return bool(is_file) and kind not in ("text/plain", "text/html")


def _is_forwarded(part: Any) -> bool:
    """A message inside a message. Python does not decode one that is encoded as a whole."""
    if part.get_content_type() not in ("message/rfc822", "message/global"):
        return False
    encoding = str(part.get("Content-Transfer-Encoding", "")).strip().lower()
    return part.is_multipart() and encoding not in ("base64", "quoted-printable")


def _forwarded_text(message: Any) -> str:
    """As a mail program shows it, so that a reader can tell whose words these claim to be."""
    headers = Headers(message)
    shown = {name: words_in(headers.raw(name)) for name in ("From", "Date", "Subject")}
    lines = [f"{name}: {value}" for name, value in shown.items() if value]
    return "\n".join(["---------- Forwarded message ----------", *lines, "", text_of(message)])


def _decoded(part: Any) -> str:
    label = part.get_content_charset() or "utf-8"  # mail that a person typed names none
    text = decode(part.get_payload(decode=True), label)
    part.use("characters of text", len(text))
    return clean(text)
