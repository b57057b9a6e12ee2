"""Reads email as mail programs save it: .eml files, a Maildir or an mbox, with MIME and HTML.

Whoever sent a message wrote every part of it, the From header too. Nothing here proves who that is.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..files import read_limited
from . import mbox
from .mime.body import text_of, unread_attachments
from .mime.headers import Headers, address_in, automation_in, name_in, words_in
from .mime.parsing import LIMITS, MALFORMED, parse_message

# Mail in a program's own format. It cannot be read, but must not pass for an empty inbox.
OTHER_FORMATS = dict.fromkeys([".msg", ".pst", ".ost", ".olm"], "Outlook") | {".emlx": "Apple Mail"}


class _Fields(NamedTuple):
    sender: str  # the one address in From, in lower case; empty if there is not exactly one
    subject: str  # on one line
    text: str
    message_id: str  # may be missing, and may be another message's too
    sender_name: str = ""  # the name beside that address, which may pose as an address itself
    reply_to: str = ""  # like `sender`, from Reply-To
    date: str = ""  # as it was written


class Mail(_Fields):
    """A message: the fields above, and two more facts.

    Those two are not fields, because keys are made from `tuple(mail)` and stored. With one more
    field, every message that was already handled would look new.
    """

    auto_submitted: str = ""  # if a program sent it: "auto-replied", "auto-generated" or the like
    attachments: tuple[str, ...] = ()  # the names of those that were not read into `text`


def mail_files(inbox: Path) -> list[Path]:
    """The files that hold an inbox's mail, by name. The inbox is a folder, or one such file."""
    if inbox.is_file() and inbox.suffix.lower() == ".eml":
        return [inbox]
    if mbox.is_mbox(inbox):
        mbox.checked_file(inbox)
        return [inbox]
    if inbox.is_dir():
        return [path for path in _listed(inbox) if path.exists()]
    _refuse_other_formats(inbox)
    cause = "not an mbox or .eml file" if inbox.exists() else "no such folder or file"
    raise InputError(f"{inbox}: {cause}. An inbox is a Maildir, an mbox or a folder of .eml files.")


def _listed(folder: Path) -> list[Path]:
    try:
        paths = list(filter(_holds_mail, folder.iterdir()))
        for inner in (folder / "new", folder / "cur"):  # in the order that a message moves
            if inner.is_dir():
                paths += [path for path in inner.iterdir() if not path.is_dir()]
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    if len(list(folder.glob("*.msf"))) > 1:  # Thunderbird keeps such an index for each mbox
        cause = "this is a whole Thunderbird account, with its sent and deleted mail"
        raise InputError(f"{folder}: {cause}; name one file in it, such as Inbox")
    return sorted((path for path in paths if path.name[0] != "."), key=lambda path: path.name)


def _holds_mail(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in ("", ".mbox", ".mbx"):
        return mbox.is_mbox(path)
    return (suffix == ".eml" or suffix in OTHER_FORMATS) and path.is_file()


def read_inbox(inbox: Path) -> Iterator[tuple[Path, Mail | InputError]]:
    """Each file with its message, or with why it is unreadable: one bad file stops no other.

    The third message of all.mbox comes under the name all.mbox#3.

    A mail program may move a message from new/ to cur/ meanwhile, so this looks again until it
    finds nothing new. A message that moves after it was read comes twice.
    """
    seen: set[Path] = set()
    paths = mail_files(inbox)
    while True:
        for path in paths:
            try:
                yield from _read_file(path, in_maildir=inbox not in (path, path.parent))
            except InputError as error:
                if path.exists():
                    yield path, error
        seen.update(paths)
        paths = [] if inbox in seen else [path for path in _listed(inbox) if path not in seen]
        if not paths:
            return


def _read_file(path: Path, in_maildir: bool) -> Iterator[tuple[Path, Mail | InputError]]:
    # These hold one message each, even if it starts with the "From " line of an mbox.
    if in_maildir or path.suffix.lower() == ".eml" or not mbox.is_mbox(path):
        if path.is_file():
            yield path, read_mail(path)
        return
    for number, data in enumerate(mbox.messages_in(path), 1):
        place = path.with_name(f"{path.name}#{number}")
        try:
            yield place, parse_mail(data, str(place))
        except InputError as error:
            yield place, error


def is_mail_file(path: Path) -> bool:
    """Whether a mail program wrote this file, so that it must not be read as plain text."""
    return path.suffix.lower() in (".eml", *OTHER_FORMATS) or mbox.is_mbox(path)


def read_mail(path: Path) -> Mail:
    _refuse_other_formats(path)
    return parse_mail(read_limited(path, LIMITS["bytes"]), str(path))


def _refuse_other_formats(path: Path) -> None:
    if program := OTHER_FORMATS.get(path.suffix.lower()):
        cause = f"{program}'s {path.suffix.lower()} files cannot be read"
        raise InputError(f"{path}: {cause}; save the mail as .eml files, or export it as an mbox")


def parse_mail(data: bytes, source: str) -> Mail:
    try:
        message = parse_message(data)
        headers = Headers(message)
        author = headers.raw("From")
        mail = Mail(
            sender=address_in(author),
            subject=words_in(headers.raw("Subject")),
            text=text_of(message),
            message_id=headers.raw("Message-ID"),
            sender_name=name_in(author),
            reply_to=address_in(headers.raw("Reply-To")),
            date=headers.raw("Date"),
        )
        mail.auto_submitted = automation_in(headers.raw("Auto-Submitted"))
        mail.attachments = tuple(unread_attachments(message))
    except MALFORMED as error:
        raise InputError(f"{source}: cannot be read as an email: {str(error)[:200]}") from None
    return mail
