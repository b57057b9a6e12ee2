from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import InputError
from kettle.cli.picking import write_files
from kettle.parts.mail import Mail, mail_files, parse_mail, read_inbox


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


@pytest.mark.parametrize(
    "header, sender",
    [
        ("Eve <EVE@x.example>", "eve@x.example"),
        ('"ann@x.example" <eve@x.example>', "eve@x.example"),
        ('"Ann \\" <ann@x.example>"\n <eve@x.example>', "eve@x.example"),
        ("=?utf-8?q?Ann_=3Cann=40x.example=3E?= <eve@x.example>", "eve@x.example"),
        ("eve@x.example (Ann <ann@x.example>)", "eve@x.example"),
        ("O'Neil, Zoë J. <o'neil+tea@x.example>", "o'neil+tea@x.example"),
        ("ann@x.example <eve@x.example>", ""),
        ("<ann@x.example> <eve@x.example>", ""),
        ("ann@x.example, eve@x.example", ""),
        ("ann@x.example\nFROM: eve@x.example", ""),
        ("ann@x.example@evil.example", ""),
        ("=?utf-8?q?ann?=@x.example", ""),
        ("\u212aim@x.example", ""),  # the Kelvin sign, whose lower case is k
        ("Ann", ""),
        ("", ""),
    ],
)
def test_the_sender_is_one_plain_address_or_none(header, sender):
    assert parse_mail(f"From: {header}\n\nHi".encode(), "m").sender == sender


@pytest.mark.parametrize(
    "header", ['"Thé, Ltd" <a@x.example>', "=?utf-8?q?Th=C3=A9,?= Ltd<a@x>", "a@x (Thé, Ltd)"]
)
def test_the_senders_name(header):
    assert parse_mail(f"From: {header}\n\nHi".encode(), "m").sender_name == "Thé, Ltd"


def test_reply_to_is_kept_apart_and_the_subject_is_one_line():
    head = (
        "reply-to: Eve <eve@x.example>\nSubject: =?utf-8?q?Hi=0D=0ABcc:_eve?=\nMessage-ID:\n <1@x>"
    )
    mail = parse_mail(f"\n{head}\nDate: today\n\nHi".encode(), "m")
    assert mail == Mail("", "Hi Bcc: eve", "Hi", "<1@x>", "", "eve@x.example", "today")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_ends(end):
    lines = ["Content-Transfer-Encoding: quoted-printable", "", "Order A-=", "1", "Ann"]
    assert parse_mail(end.join(lines).encode(), "m").text == "Order A-1\nAnn"


def test_text_on_both_sides_of_a_photo_is_read():
    message = EmailMessage()
    message.set_content("See:", charset="iso-8859-1")
    message.add_attachment(b"GIF89a", "image", "gif", disposition="inline")
    message.add_attachment("Order A-1", disposition="inline")
    assert parse_mail(bytes(message), "m").text == "See:\nOrder A-1"


@pytest.mark.parametrize("plain, text", [("Plain", "Plain"), (" ", "Rich")])
def test_of_two_versions_the_plain_one_is_read_unless_it_is_empty(plain, text):
    message = EmailMessage()
    message.set_content("<p>Rich</p>", subtype="html")
    message.add_alternative(plain)
    assert parse_mail(bytes(message), "m").text == text


@pytest.mark.parametrize(
    "html, text",
    [("<![if x]>a<![odd]>b", "ab"), ("1 < 2 at K&Co", "1 < 2 at K&Co"), ("a<!--" * 50_000, "a")],
    ids=["sections", "bare marks", "left open"],
)
def test_sloppy_html(html, text):
    assert parse_mail(f"Content-Type: text/html\n\n{html}".encode(), "m").text == text


MIXED = "Content-Type: multipart/mixed; boundary={0}\n\n--{0}\n"
UNREADABLE = {
    "unknown encoding: nope": "Content-Type: text/plain; charset=nope\n\nHi",
    "unknown encoding: punycode": "Content-Type: text/plain; charset=punycode\n\nHi",
    "does not start with a header": "Dear shop,\n\nHi",
    "boundary": "Content-Type: multipart/mixed; boundary=b\n\nHi",
    "25,000,000 bytes": "To: a\n\n" + "x" * 25_000_000,
    "lines": "To: a\n" + "\r" * 500_000,
    "200 parts": MIXED.format("b") + "\nx\n--b\n" * 200,
    "levels": "".join(map(MIXED.format, range(13))),
    "5,000 headers": "To: a\n" * 5001,
    "one header": "Subject: " + "a " * 9999,
    "one MIME header": "Content-Type: text/plain" + ";" * 4000,
    "in MIME headers": f"Content-Note: {'x' * 3000}\n" * 21,
    "characters of text": "To: a\n\n" + "x" * 5_000_001,
    "HTML tags": "Content-Type: text/html\n\n" + "<b>" * 100_001,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_unreadable_mail_names_its_file_and_the_cause(cause):
    with pytest.raises(InputError, match=f"bad.eml: cannot be read as an email: .*{cause}"):
        parse_mail(UNREADABLE[cause].encode(), "bad.eml")


PIECES = [b"\nFrom: ", b"\nSubject: ", b"\nContent-Type: ", b"text/html", b"; charset=", b"utf-7"]
PIECES += [MIXED.format("b").encode(), b"\n--b\n", b"\n\n", b"=?utf-7?q?+2AA-=0A?=", b"a@b.c"]
PIECES += [b"\xff", b"\0", b"\r", b'"', b"(", b"<", b">", b"<![", b"&#xD800;", b"*", b"+2AA-"]


@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_bytes_give_clean_text_or_an_input_error(pieces):
    try:
        mail = parse_mail(b"To: a" + b"".join(pieces), "m")
    except InputError:
        return
    assert "".join(mail).encode().decode() == "".join(mail)
    assert len("".join(mail._replace(text="")).splitlines()) <= 1


def test_which_files_are_mail(tmp_path):
    write_files(
        dict.fromkeys(["new/2", "cur/1", "tmp/3", "4.EML", "._5.eml", "6.txt"], b""), tmp_path
    )
    assert [path.name for path in mail_files(tmp_path)] == ["1", "2", "4.EML"]


def test_an_inbox_is_read_whole_while_its_files_move_and_one_is_bad(tmp_path):
    files = {"new/1": b"Subject: one", "new/2": b"\xff", "new/3": b"Subject: three", "cur/.x": b""}
    write_files({**files, "new/4": b"Subject: deleted"}, tmp_path)
    reading = read_inbox(tmp_path)
    assert next(reading)[1].subject == "one"
    (tmp_path / "new/3").rename(tmp_path / "cur/3")
    (tmp_path / "new/4").unlink()
    (_, bad), (path, moved) = reading
    assert isinstance(bad, InputError) and (path.parent.name, moved.subject) == ("cur", "three")
