"""Reads the inbox: one text file of emails, or a folder of .eml files. Nothing to write here."""

from __future__ import annotations

import re
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from kettle import InputError
from kettle.files import read_text
from kettle.parts import mail

MAX_FILE_BYTES = 25_000_000
MAX_EMAIL_CHARS = 100_000
HEADER = re.compile(r"\s*(from|to|cc|reply-to|subject|date|sent)\s*:", re.IGNORECASE)
RULER = "-=_* \t\n"  # what people draw between two emails


class Email(NamedTuple):
    place: str  # the file, and the line if the file holds several
    text: str  # headers and body, as the model gets them
    problem: str = ""  # why it cannot be worked. One stranger's bad email must not stop the rest

    @property
    def digest(self) -> str:
        """The same for the same words, however the file was saved."""
        return sha256(" ".join(self.text.split()).encode("utf-8", "replace")).hexdigest()

    @property
    def subject(self) -> str:
        found = re.search(r"^[ \t]*subject *:(.*)", self.text, re.IGNORECASE | re.MULTILINE)
        return found[1].strip() if found else "(no subject)"


def read_inbox(path: Path) -> list[Email]:
    """A file's emails, or a folder's: those in its inbox.txt, its .eml files and its inbox/."""
    return _in_folder(path) if path.is_dir() else _in_file(path)


def _in_folder(folder: Path) -> list[Email]:
    inner = [path for path in (folder / "inbox.txt", folder / "inbox") if path.exists()]
    emails = [_from_eml(*found) for found in mail.read_inbox(folder)]
    if not inner and not emails and (folder / "suppliers.csv").exists():
        raise InputError(f"{folder}: there is no inbox.txt, inbox folder or .eml file in it")
    return [email for path in inner for email in read_inbox(path)] + emails


def _in_file(path: Path) -> list[Email]:
    if path.suffix.lower() == ".eml":
        return [_from_eml(path, mail.read_mail(path))]
    lines = read_text(path, MAX_FILE_BYTES).replace("\u00a0", " ").split("\n")
    starts = _starts(lines)
    if not starts and any(map(str.strip, lines)):
        raise InputError(f'{path}, line 1: no email found; each one needs a "From:" line')
    # What stands above the first email is kept too. It may be a title, or it may be an invoice.
    spans = zip([0, *starts], [*starts, len(lines)])
    texts = {start: "\n".join(lines[start:end]).strip(RULER) for start, end in spans}
    return [_email(f"{path}, line {start + 1}", text) for start, text in texts.items() if text]


def _starts(lines: list[str]) -> list[int]:
    """An email starts at each run of header lines that has a From among them."""
    starts = []
    for is_header, group in groupby(range(len(lines)), lambda n: bool(HEADER.match(lines[n]))):
        run = list(group)
        if is_header and any(lines[n].lstrip().lower().startswith("from") for n in run):
            starts.append(run[0])
    return starts


def _from_eml(path: Path, found: mail.Mail | InputError) -> Email:
    if isinstance(found, InputError):
        return Email(str(path), "", str(found))
    headers = f"From: {found.sender_name} <{found.sender}>\nSubject: {found.subject}"
    return _email(str(path), f"{headers}\nDate: {found.date}\n\n{found.text}")


def _email(place: str, text: str) -> Email:
    if len(text) > MAX_EMAIL_CHARS:
        return Email(place, "", f"{place}: over the limit of {MAX_EMAIL_CHARS:,} characters")
    return Email(place, text)
