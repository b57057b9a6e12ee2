"""Finds the emails in a text file that a person typed or pasted them into.

Such a file has no sure mark between two emails, and a `From:` line may as well be part of an
invoice or of a forwarded message. So each one is judged by the lines around it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from .mime.headers import automation_in

RULER = "-=_* \t\n"  # what people draw between two emails
HEADER = re.compile(r"\s*(from|to|cc|reply-to|subject|date|sent)\s*:", re.IGNORECASE)
ANY_HEADER = re.compile(r"\s*([A-Za-z][\w-]*)\s*:(.*)")
MAX_HEADER_LINES = 200
MAX_HEADER_CHARS = 500  # that are looked at here; the email itself keeps them all
# What Gmail, Apple Mail and Outlook write above a message that they quote.
FORWARD_MARK = r"(?i)(?:begin )?(?:forwarded|original) message:?"
FORWARD_OR_REPLY = r"(?i)(fwd?|re)\s*:\s*"
ENCODING = r"(?im)^[ \t]*content-transfer-encoding *: *(base64|quoted-printable)"
# Quoted-printable without its header: a number that a line end cuts, or the bytes of a euro sign.
ENCODED_TEXT = r"[\d.,]=\n[\d.,]|\d=2[CE]\d|=[C-E][0-9A-F]=[89AB][0-9A-F]"


class Pasted(NamedTuple):
    line: int
    text: str  # headers and body, as they stand in the file
    auto_submitted: str  # as in a Mail
    is_encoded: bool  # it is a message's raw source, in which 980.50 may be cut after 98


def pasted_emails(text: str) -> list[Pasted]:
    """The emails, or none if no line starts with `From:`.

    What stands above the first one is kept too. It may be a title, or it may be an invoice.
    """
    lines = text.replace("\u00a0", " ").split("\n")
    starts = dict(_starts(lines))
    if not starts:
        return []
    emails = []
    for start, end in zip([0, *starts], [*starts, len(lines)]):
        if words := "\n".join(lines[start:end]).strip(RULER):
            automation = automation_in(starts.get(start, {}).get("auto-submitted", ""))
            emails.append(Pasted(start + 1, words, automation, _is_encoded(words)))
    return emails


def _starts(lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The line at which each email starts, with its headers."""
    current: dict[str, str] = {}
    last_run = 0
    for start in _runs_with_from(lines):
        headers = _headers_from(lines, start)
        if not current or _is_new_email(lines, start, headers, current):
            current = headers
            top = _top_of_raw_headers(lines, start, last_run)
            yield top, {**_headers_from(lines, top), **headers} if top < start else headers
        last_run = start + 1


def _runs_with_from(lines: list[str]) -> Iterator[int]:
    for is_header, group in groupby(range(len(lines)), lambda n: bool(HEADER.match(lines[n]))):
        run = list(group)
        if is_header and any(lines[n].lstrip().lower().startswith("from") for n in run):
            yield run[0]


def _headers_from(lines: list[str], start: int) -> dict[str, str]:
    """The headers from here down, by their names in lower case. They may be double-spaced."""
    headers: dict[str, str] = {}
    after_blank = False
    for number in range(start, min(start + MAX_HEADER_LINES, len(lines))):
        line = lines[number]
        found = ANY_HEADER.match(line)
        if found and (not after_blank or HEADER.match(line)):
            if found[1].lower() == "from" and "from" in headers:
                break
            headers.setdefault(found[1].lower(), found[2].strip()[:MAX_HEADER_CHARS])
        elif line.strip() and (after_blank or not line[0].isspace()):  # or else it is folded
            break
        after_blank = not line.strip()
    return headers


def _top_of_raw_headers(lines: list[str], start: int, floor: int) -> int:
    """Raw mail may say above its From line how it is encoded, or that a program sent it."""
    top = start
    for number in reversed(range(floor, start)):
        line = lines[number]
        if not line.strip(RULER) or not (ANY_HEADER.match(line) or line[0].isspace()):
            return top
        if re.match(ENCODING, line) or line.lower().startswith("auto-submitted:"):
            top = number
    return start if floor else top  # with no gap below the last From, they are that one's headers


def _is_new_email(
    lines: list[str], start: int, headers: dict[str, str], current: dict[str, str]
) -> bool:
    """Whether these headers start an email, or belong to the body of the `current` one."""
    above = [line.strip() for line in reversed(lines[max(0, start - 6) : start])]
    nearest = next(filter(None, above), "")
    ruler = nearest if len(nearest) >= 3 and not nearest.strip(RULER) else ""
    if re.fullmatch(FORWARD_MARK, nearest.strip(RULER)) or _is_quoted(headers, current, ruler):
        return False
    if "subject" in headers:
        return True
    # With no subject, it may be the head of an invoice: "From: Clay Co", "To: Harbor Pottery".
    has_address = "@" in headers.get("from", "")
    if "subject" not in current:  # but this file's emails have none
        return bool(ruler) or has_address or "@" not in current.get("from", "")
    is_underline = bool(ruler) and any(above[above.index(ruler) + 1 :][:1])
    if is_underline and "to" in headers:
        return False
    return bool(ruler) and (has_address or "to" not in headers)


def _is_quoted(headers: dict[str, str], current: dict[str, str], ruler: str) -> bool:
    """Outlook puts a line of underscores, or nothing at all, above the message that it quotes."""
    if ruler.strip("_"):
        return False
    subject = current.get("subject", "")
    prefix = re.match(FORWARD_OR_REPLY, subject)
    if "sent" in headers and "sent" not in current and (ruler or prefix):
        return True
    if not prefix or subject[prefix.end() :] != headers.get("subject"):
        return False
    # A reply is often listed above the email that it answers, so "Re:" alone proves nothing.
    return "sent" in headers or prefix[1].lower() != "re"


def _is_encoded(text: str) -> bool:
    encodings = {name.lower() for name in re.findall(ENCODING, text)}
    if "quoted-printable" in encodings and re.search(r"=(?:[ \t]*\n|[0-9A-Fa-f]{2})", text):
        return True
    return "base64" in encodings or bool(re.search(ENCODED_TEXT, text))
