"""Where one email ends and the next starts, in a text file such as lesson 07's inbox.txt."""

import pytest

from kettle.lab import load
from kettle.parts.pasted_mail import pasted_emails

from support import lesson

inbox = load(lesson("07").solution, "inbox")
FIRST = "From: Ann <ann@x.example>\nSubject: Fwd: Invoice C-12\n\nHello,\n"
LAST = "From: Kiln <kiln@x.example>\nSubject: Invoice K-77\n\n640 euros"
CLAY = "From: Clay Co <billing@clayco.example>\n"
QUOTED = f"{CLAY}Date: 2 Jan 2027\nSubject: Clay\nTo: Ann\n"
OUTLOOK = QUOTED.replace("Date:", "Sent:")


def texts(text):
    return [email.text for email in pasted_emails(text)]


@pytest.mark.parametrize("between", ["\n\n", "\n\n-----\n\n", "\n=====\n"])
@pytest.mark.parametrize(
    "block",
    [
        "From: Clay Co\nTo: Harbor Pottery\nDate: 2 Jan 2027\n",
        "From: 1 January\nTo: 31 January\n",
        CLAY,
        f"INVOICE\n=======\n{CLAY}To: Harbor Pottery\n",
        "-------\n\nFrom: Clay Co\nTo: Harbor Pottery\n",
        f"---------- Forwarded message ---------\n{QUOTED}",
        f"Begin forwarded message:\n\n{QUOTED}",
        f"-----Original Message-----\n{OUTLOOK}",
        f"{'_' * 32}\n{OUTLOOK}",
        OUTLOOK,
        QUOTED.replace("Subject: Clay", "Subject: Invoice C-12"),
    ],
)
def test_a_from_line_in_a_body_splits_no_email(block, between):
    first = f"{FIRST}\n{block}\n180 euros"
    assert texts(first + between + LAST) == [first, LAST]


def test_a_body_may_start_with_a_from_line():
    email = f"{CLAY}Subject: Invoice\n\nFrom: Clay Co\nTo: Ann\n\n180 euros"
    assert texts(email) == [email]


@pytest.mark.parametrize(
    "first, between, second",
    [
        (LAST, "\n\n-----\n\n", "From: Clay Co\n\n180 euros"),
        (LAST, "\n-----\n", f"{CLAY}\n180 euros"),
        (LAST, "\n\n-----\n", f"{CLAY}To: Ann\n\n180 euros"),
        (LAST, "\n", f"{CLAY}To: Ann,\n Bo\nMessage-ID: <1@x>\nSubject: Clay\n180 euros"),
        (LAST, "\n\n", f"{CLAY}\nSubject: Clay\n\n180 euros"),
        (f"{CLAY}\n180 euros", "\n\n", "From: kiln@x.example\n\n640 euros"),
        ("From: Clay Co\n180 euros", "\n", "From: Kiln\n640 euros"),
        (f"{OUTLOOK}\n180 euros", "\n______\n", f"{OUTLOOK}\n75 euros"),
        (f"{CLAY}Subject: Re: Clay\n\nThanks", "\n\n", f"{QUOTED}\n75 euros"),
    ],
)
def test_two_emails_stay_two(first, between, second):
    assert texts(first + between + second) == [first, second]


@pytest.mark.parametrize(
    "raw",
    [
        f"{CLAY}Subject: C-12\nContent-Transfer-Encoding: quoted-printable\n\nEUR 98=\n0.50",
        f"Content-Transfer-Encoding: Quoted-Printable\nX-A: b\n c\n{CLAY}Subject: C-12\n\n9=380",
        f"Content-Transfer-Encoding: base64\n{CLAY}Subject: C-12\n\nOTgwLjUw",
        f"{CLAY}Subject: C-12\n\n--b\nContent-Transfer-Encoding: base64\n\nOTgwLjUw\n--b--",
        f"{CLAY}Subject: C-12\n\nEUR 98=\n0.50",
        f"{CLAY}Subject: C-12\n\n=E2=82=AC980",
    ],
)
def test_encoded_mail_is_reported_and_stops_no_other(tmp_path, raw):
    (tmp_path / "inbox.txt").write_text(f"{LAST}\n\n{raw}\n\n{LAST}", encoding="utf-8")
    before, refused, after = inbox.read_inbox(tmp_path)
    assert (before.text, refused.text, after.text) == (LAST, "", LAST)
    assert "inbox.txt, line 6: this email is in its raw, encoded form" in refused.problem


@pytest.mark.parametrize(
    "rest", ["\n2 x 90=180 euros, see x.example/?id=AB12", "Content-Transfer-Encoding: 7bit\n\n180"]
)
def test_plain_mail_is_not_taken_for_encoded(rest):
    assert [email.is_encoded for email in pasted_emails(CLAY + rest)] == [False]
