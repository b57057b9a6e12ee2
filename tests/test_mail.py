from email.message import EmailMessage

import pytest

from kettle import InputError
from kettle.course.picking import write_files
from kettle.parts.mail import mail_files, parse_mail


def test_mime_with_an_encoded_subject_and_only_html():
    message = EmailMessage()
    message["From"], message["Subject"] = '"bo@shop.example" <Zoe@Example.com>', "Thé"
    html = "<style>p {}</style><p>Caf&eacute;\n<b>now</b></p>2,400&nbsp;€"
    message.set_content(html, subtype="html", cte="base64")
    message.add_attachment("not the body", filename="a.txt")
    assert parse_mail(bytes(message), "m")[:3] == ("zoe@example.com", "Thé", "Café now\n2,400 €")


def test_typed_mail_is_read_as_utf8():
    typed = "\ufeffFrom: a@example.com\r\nSubject: Thé\r\n\r\n€180\r\nThanks\r\n"
    assert parse_mail(typed.encode(), "m")[:3] == ("a@example.com", "Thé", "€180\nThanks")


@pytest.mark.parametrize("head", ["To: a@x.example", "From: a@x.example, b@x.example", "From: Ann"])
def test_without_exactly_one_sender_there_is_none(head):
    assert parse_mail(f"{head}\n\nHi".encode(), "m").sender == ""


@pytest.mark.parametrize(
    "head", ["Content-Type: text/plain; charset=nope", "Subject: " + "a " * 9999], ids=len
)
def test_unreadable_mail_names_its_file(head):
    with pytest.raises(InputError, match="bad.eml: cannot be read"):
        parse_mail(f"{head}\n\nHi".encode(), "bad.eml")


def test_which_files_are_mail(tmp_path):
    write_files(
        dict.fromkeys(["new/2", "cur/1", "tmp/3", "4.EML", "._5.eml", "6.txt"], b""), tmp_path
    )
    assert [path.name for path in mail_files(tmp_path)] == ["1", "2", "4.EML"]
