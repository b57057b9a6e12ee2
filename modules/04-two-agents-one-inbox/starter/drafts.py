"""A draft: an .eml file for a person to read and send. No model writes any of its headers."""

from __future__ import annotations

import email.policy
import re
from email.message import EmailMessage
from email.utils import formatdate

from kettle.parts.mail import Mail

SHOP = '"Kettle & Co." <help@kettle.example>'
MESSAGE_ID = re.compile(r"(?!.*=\?)<[!-;=?-~]{1,900}>")
# These are settings for writing a file that every mail program can open.
FORMAT = email.policy.SMTP.clone(cte_type="7bit", refold_source="none")


def make_draft(mail: Mail, text: str) -> bytes:
    draft = EmailMessage(FORMAT)
    draft["From"] = SHOP
    # TODO 4: The draft may hold a customer's order, so it must go to that customer and nobody
    # else. A stranger wrote the subject, so it must not be able to add a header to the draft.
    # The helper reply_subject(subject) gives "Re: " and the subject as one harmless line.
    draft["To"] = mail.reply_to or mail.sender
    draft["Subject"] = "Re: " + mail.subject

    # You can skip the rest of this file. It adds the other headers and the text.
    draft["Date"] = formatdate(localtime=True)
    if MESSAGE_ID.fullmatch(mail.message_id):  # these two keep the reply in its thread
        draft.set_raw("In-Reply-To", mail.message_id)
        draft.set_raw("References", mail.message_id)
    draft["X-Unsent"] = "1"  # asks a mail program to open it for editing
    draft.set_content(text.encode("utf-8", "replace").decode(), cte="quoted-printable")
    return bytes(draft)


def reply_subject(subject: str) -> str:
    """`Re: ` and the subject, as one short line of plain text.

    A line break in a header starts a new header, such as Bcc. `=?utf-8?q?=0A?=` is a line break
    too, once Python has decoded it, so nothing that looks like the start of that may remain.
    """
    words = "".join(c if c.isprintable() else " " for c in subject[:200]).replace("=?", "= ?")
    return " ".join(["Re:", *re.sub(r"(?i)^(\s*re:)+", "", words).split()])
