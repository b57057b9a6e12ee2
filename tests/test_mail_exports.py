"""Mail as programs label, forward and export it, and what lessons 04 and 07 make of that."""

import base64
import mailbox
from contextlib import closing
from email.message import EmailMessage
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import InputError
from kettle.cli.picking import write_files
from kettle.lab import load
from kettle.parts import mbox
from kettle.parts.mail import Mail, mail_files, parse_mail, read_inbox

from pottery import CLAY, Shop
from support import lesson, python

inbox = load(lesson("07").solution, "inbox")
DESK = lesson("04").solution / "desk.py"
GMAIL = "From 1790000000000000001@xxx Sat Jan 02 09:00:00 +0000 2027\n"
THUNDERBIRD = "From - Sat Jan  2 09:00:00 2027\n"
INVOICE = (
    "From: Clay Co <billing@clayco.example>\nSubject: Invoice C-12\n"
    "Content-Transfer-Encoding: quoted-printable\n\n"
    f"Account {CLAY}. Invoice C-12 comes to =E2=82=AC98=\n0.50\n"
)
QUESTION = "From: ann@example.com\nSubject: My kettle\n\nWhere is order A-1001?\n"
BOTH = f"{GMAIL}{INVOICE}\n{GMAIL}{QUESTION}\n"


def message(text, **headers):
    made = EmailMessage()
    for name, value in {"From": "Ann <ann@x.example>", **headers}.items():
        made[name] = value
    made.set_content(text)
    return made


def saved(folder, name, text):
    write_files({name: text.encode()}, folder)
    return folder / name


def texts(path):
    return [mail.text for _, mail in read_inbox(path)]


@pytest.mark.parametrize(
    "label, data, text",
    [
        ("iso-8859-1", b"\x80 5 \x93ok\x94 \xe9", "€ 5 “ok” é"),
        ("US-ASCII", b"\x80", "€"),
        ("latin5", b"\x80\xfd", "€ı"),
        ("gb2312", b"\xe9\x46\xb7\xa2", "镕发"),
        ("windows-874", b"\xca\x80", "ส€"),
        ("iso-8859-8-i", b"\xf9\xec", "של"),
        ("ks_c_5601-1987", b"\x8c\x63", "똠"),
        ("shift_jis", b"\x87\x40", "①"),
        ("x-cp1251", b"\xe4\xe0", "да"),
        ("utf-7", b"+IKw-", "€"),
    ],
)
def test_a_label_is_read_as_browsers_read_it_in_bodies_and_headers(label, data, text):
    word = f"=?{label}?B?{base64.b64encode(data).decode()}?="
    head = f"From: {word} <a@x>\nSubject: {word}\nContent-Type: text/plain; charset={label}\n\n"
    mail = parse_mail(head.encode() + data, "m")
    assert (mail.text, mail.subject, mail.sender_name) == (text, text, text)


@pytest.mark.parametrize(
    "label, data, text",
    [("utf-8", b"\xe9 5", "\ufffd 5"), ("latin1", b"\xc3\xa9", "Ã©"), ("gbk", b"\x80980", "€980")],
)
def test_the_label_decides_and_nothing_is_guessed(label, data, text):
    head = f"Content-Type: text/plain; charset={label}\n\n"
    assert parse_mail(head.encode() + data, "m").text == text


@pytest.mark.parametrize("disposition", ["inline", "attachment"])
def test_a_forwarded_message_is_read_and_does_not_change_the_sender(disposition):
    inner = message("Pay €980.50", From="Clé <clay@x.example>", Subject="Invoice")
    inner.add_attachment(b"%PDF", "application", "pdf", filename="C-12.pdf")
    outer = message("See below.")
    outer.add_attachment(inner, disposition=disposition)
    mail = parse_mail(bytes(outer), "m")
    assert (mail.sender, mail.attachments) == ("ann@x.example", ("C-12.pdf",))
    assert mail.text == (
        "See below.\n---------- Forwarded message ----------\n"
        "From: Clé <clay@x.example>\nSubject: Invoice\n\nPay €980.50"
    )


def test_a_forwarded_message_that_is_encoded_whole_is_named_as_unread():
    head = "Content-Type: message/rfc822; name=a.eml\nContent-Transfer-Encoding: quoted-printable"
    mail = parse_mail(f"{head}\n\nFrom: a@x\n\n98=\n0.50".encode(), "m")
    assert (mail.text, mail.attachments) == ("", ("a.eml",))


def test_unread_attachments_are_named_outside_the_digest(tmp_path):
    made = message("Invoice attached.", Subject="Hi")
    made.add_attachment(b"x", "application", "pdf", filename="Thé.pdf", disposition="inline")
    made.add_attachment(b"x", "image", "png", filename="logo.png", disposition="inline")
    made.add_attachment(b"x", "image", "jpeg", filename="scan.jpg")
    made.add_attachment(b"x", "application", "pkcs7-signature", filename="smime.p7s")
    made.add_attachment(b"x", "application", "zip")
    (tmp_path / "a.eml").write_bytes(bytes(made))
    (email,) = inbox.read_inbox(tmp_path)
    assert email.attachments == ("Thé.pdf", "scan.jpg", "(unnamed application/zip)")
    words = b"From: Ann <ann@x.example> Subject: Hi Date: Invoice attached."
    assert email.digest == sha256(words).hexdigest()


@pytest.mark.parametrize(
    "header, keyword",
    [("Auto-Replied (vacation)", "auto-replied"), ("auto-generated; a=b", "auto-generated")]
    + [("No", ""), ("no (a person)", ""), ("", ""), ("no\nAuto-Submitted: x-bot", "x-bot")],
)
def test_auto_submitted_is_known_but_is_no_field(header, keyword):
    mail = parse_mail(f"Auto-Submitted: {header}\nFrom: a@x\n\nHi".encode(), "m")
    assert mail.auto_submitted == keyword and tuple(mail) == ("a@x", "", "Hi", "", "", "", "")
    assert Mail("a@x", "", "Hi", "").auto_submitted == ""


@pytest.mark.parametrize(
    "content",
    [BOTH, BOTH.replace("\n", "\r\n"), "\ufeff" + BOTH, "\n\n" + BOTH, BOTH.rstrip()]
    + [BOTH.replace(GMAIL, line) for line in (THUNDERBIRD, "From \n", "From ann@example.com\n")],
    ids=["plain", "crlf", "bom", "blank start", "no end", "thunderbird", "bare", "undated"],
)
@pytest.mark.parametrize(
    "name, given_as",
    [("all.mbox", "all.mbox"), ("Inbox", "Inbox"), ("inbox.txt", "inbox.txt"), ("inbox", ".")]
    + [("all.mbox", "."), ("X.mbox/mbox", "X.mbox"), ("X.mbox/mbox", ".")],
)
def test_an_mbox_reads_like_its_messages_and_is_left_alone(tmp_path, name, given_as, content):
    file = saved(tmp_path, name, content)
    before = file.stat().st_mtime_ns, sorted(tmp_path.rglob("*"))
    found = list(read_inbox(tmp_path / given_as))
    assert [mail for _, mail in found] == [parse_mail(m.encode(), "m") for m in (INVOICE, QUESTION)]
    assert found[1][0].name == f"{name.partition('/')[0]}#2"
    emails = inbox.read_inbox(tmp_path / given_as)
    assert len(emails) == 2 and emails[0].text.endswith("€980.50")
    assert (file.stat().st_mtime_ns, sorted(tmp_path.rglob("*"))) == before


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_from_line_in_a_body_splits_no_mbox(tmp_path, end):
    body = "From Monday on:\nAmount: 5\n\nFrom a@x\nTotal: 6\nFrom Mon 9:00\n>From me\n>>From you"
    content = f"{GMAIL}To: a\n\n{body}\n\n{GMAIL}To: b\n\nBye\n".replace("\n", end)
    assert texts(saved(tmp_path, "a.mbox", content)) == [body.replace(">From", "From"), "Bye"]


LINES = st.sampled_from(["From here", "From: a@x", "", "Total: 5", GMAIL.strip(), "=", "é"])


@given(st.lists(st.lists(LINES, max_size=5).map("\n".join), max_size=3))
def test_what_the_mailbox_module_writes_is_read_back(tmp_path_factory, bodies):
    path = tmp_path_factory.mktemp("box") / "a.mbox"
    with closing(mailbox.mbox(path)) as box:
        for body in bodies:
            box.add(f"To: a\n\n{body}\n".encode())
    assert texts(path) == [body.strip() for body in bodies]


def test_a_bad_or_deleted_message_in_an_mbox_stops_no_other(tmp_path):
    parts = ["Content-Type: text/plain; charset=nope\n\nHi", f"X-Mozilla-Status: 0009\n{INVOICE}"]
    parts += [f"X-Mozilla-Status: 0001\n{QUESTION}"]
    box = saved(tmp_path, "Inbox", "".join(f"{THUNDERBIRD}{part}\n" for part in parts))
    (_, bad), (_, good) = read_inbox(box)
    assert "Inbox#1: cannot be read" in str(bad) and good.subject == "My kettle"


@pytest.mark.parametrize("limit, value", [("MAX_BYTES", 100), ("MAX_MESSAGES", 1)])
def test_an_mbox_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(mbox, limit, value)
    with pytest.raises(InputError, match="a.mbox: over the limit of .* for an mbox"):
        mail_files(saved(tmp_path, "a.mbox", BOTH))


@pytest.mark.parametrize(
    "name, words",
    [("a.mbox", "line 1: not an mbox"), ("a.pst", "Outlook's .pst"), ("a.txt", "not an mbox or")],
)
def test_a_file_that_is_no_inbox(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        mail_files(saved(tmp_path, name, QUESTION))


def test_a_whole_thunderbird_account_is_not_taken_for_an_inbox(tmp_path):
    write_files(
        dict.fromkeys(["Inbox", "Inbox.msf", "Trash", "Trash.msf"], BOTH.encode()), tmp_path
    )
    with pytest.raises(InputError, match="name one file in it"):
        mail_files(tmp_path)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, "07", "payment_agent.py")


@pytest.fixture
def desk(tmp_path):
    return lambda *words: python("-S", DESK, "try", *words, "--workdir", tmp_path / "desk")


def test_lesson_07_pays_the_whole_amount_from_an_mbox(shop):
    saved(shop.data, "inbox.txt", BOTH)
    assert shop.run("free-test").returncode == 0 and shop.outcomes == [("C-12", "paid")]
    assert "980.50" in " ".join(shop.lines("payments.txt")[0])


def test_lesson_04_reads_an_mbox_or_one_message_of_it(desk, tmp_path):
    done = desk("all.mbox#2", "--inbox", saved(tmp_path, "all.mbox", BOTH))
    assert "all.mbox#2 from ann@example.com" in done.stdout and "Total: 1 drafted," in done.stdout


@pytest.mark.parametrize("others", [{}, {"b.eml": QUESTION.encode()}])
@pytest.mark.parametrize("name", ["a.MSG", "a.pst", "a.emlx"])
def test_both_lessons_say_what_they_cannot_read(desk, tmp_path, name, others):
    write_files({name: b"\xd0\xcf\x11\xe0", **others}, tmp_path / "in")
    done = desk("--inbox", tmp_path / "in")
    assert done.returncode == 2 and f"{name}: " in done.stderr and "cannot be read" in done.stderr
    assert ("1 drafted" in done.stdout) == bool(others)
    bad, *good = inbox.read_inbox(tmp_path / "in")
    assert "save the mail as .eml" in bad.problem and len(good) == len(others)


@pytest.mark.parametrize(
    "keyword, outcome", [("auto-replied", "auto-reply"), ("auto-generated", "for a person")]
)
def test_lesson_04_asks_no_model_about_mail_from_a_program(desk, tmp_path, keyword, outcome):
    done = desk("--inbox", saved(tmp_path, "a.eml", f"Auto-Submitted: {keyword}\n{QUESTION}"))
    assert done.returncode == 0 and f"[{outcome}] 0 model calls" in done.stdout
    assert not list((tmp_path / "desk/drafts").iterdir())


@pytest.mark.parametrize("name", ["a.eml", "inbox.txt"])
@pytest.mark.parametrize("layout", ["{0}\nFrom: a@x\nSubject: Hi", "From: a@x\nSubject: Hi\n{0}"])
@pytest.mark.parametrize("keyword, read", [("auto-replied", 0), ("auto-generated", 1), ("no", 1)])
def test_lesson_07_skips_only_automatic_replies(tmp_path, capsys, name, layout, keyword, read):
    saved(tmp_path, name, layout.format(f"Auto-Submitted: {keyword}") + "\n\nInvoice C-12")
    assert len(inbox.read_inbox(tmp_path)) == read
    assert ("automatic reply" in capsys.readouterr().err) == (not read)
