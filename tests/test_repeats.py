"""An invoice and a supplier keep their identity, and a person's no is remembered."""

import shutil
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kettle import Approval, ToolCall
from kettle.lab import load
from kettle.parts.approvals import Approvals
from kettle.parts.matters import matter_of

from pottery import C12, CLAY, G31, GLAZE, Shop, ask
from support import ALLOW, ASK, PAY, ROOT, kettle, lesson, python

HEADER = "supplier,account,limit_eur\n"
DAY = 86_400


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, "08", "approval_agent.py")


def pay(shop, suppliers=None, **changes):
    """One request through lesson 07's check, opened afresh as each command does."""
    if suppliers:
        (shop.data / "suppliers.csv").write_text(HEADER + suppliers)
    code = load(lesson("07").solution, "payment_check")
    check = code.PaymentCheck(shop.data / "suppliers.csv", shop.work)
    verdict = check.pay({**C12, **changes})
    check.books.db.close()
    return verdict


def waiting(shop):
    return Approvals(shop.work).open_requests()


@pytest.mark.parametrize(
    "first, second",
    [("INV-1042", "1042"), ("INV-1042", "No. 1042"), ("1042", "Invoice 001042")]
    + [("2027/1042", "1042"), ("1042", "1042-R"), ("INV-2027-1042", "20271042"), ("C-12", "#12")]
    + [("INV-2027-0042", "20270042"), ("2027-0049", "27-0049"), ("F2027-44", "44/2027")],
)
def test_another_spelling_of_a_paid_invoice_is_a_likely_repeat(shop, first, second):
    assert pay(shop, invoice=first).ok
    assert "likely a repeat" in pay(shop, invoice=second).why and shop.paid == [first]


@pytest.mark.parametrize(
    "first, second",
    [("JAN-2027", "FEB-2027"), ("2027-1", "2027-2"), ("1042", "10420"), ("G-31a", "G-31b")],
)
def test_a_regular_bill_for_the_same_amount_is_paid(shop, first, second):
    assert pay(shop, invoice=first).ok and pay(shop, invoice=second).ok


def test_a_look_alike_for_another_amount_or_supplier_is_paid(shop):
    assert pay(shop, invoice="INV-1042").ok and pay(shop, invoice="1042", amount="90").ok
    assert pay(shop, invoice="No. 1042", supplier="Glaze Works", account=GLAZE).ok


PARTS = st.lists(
    st.sampled_from(["INV", "A", "B", "1", "2", "12", "102", "27", "2027"]), min_size=1, max_size=3
)


@settings(max_examples=500)
@given(PARTS, PARTS)
def test_the_clues_find_every_pair_that_looks_alike(one, other):
    likeness = load(lesson("07").solution, "likeness")
    one, other = "-".join(one), "-".join(other)
    shared = likeness.clues_to_file(one).intersection(likeness.clues_to_seek(other))
    assert likeness.look_alike(one, other) == likeness.look_alike(other, one)
    assert not likeness.look_alike(one, other) or shared


@pytest.mark.parametrize("amount, is_paid", [("185", False), ("198", False), ("250", True)])
def test_a_reminder_may_add_a_late_fee(shop, amount, is_paid):
    pay(shop, invoice="INV-1042")
    assert pay(shop, invoice="No. 1042", amount=amount).ok == is_paid


def test_one_firm_that_is_listed_under_two_names(shop):
    assert pay(shop, f"Clay Co,{CLAY},1000\nClay Co BV,{CLAY},1000", invoice="INV-1042").ok
    assert pay(shop, supplier="Clay Co BV", invoice="1042").in_doubt
    shop.run(*ask({**C12, "amount": "900"}))
    kettle("deny", waiting(shop)[0].id, "--why", "No.", "--workdir", shop.work)
    assert "denied it" in pay(shop, supplier="Clay Co BV", amount="900").why


def test_a_yes_does_not_cover_a_repeat_that_came_up_after_the_question(shop):
    shop.run(*ask(G31)), shop.run(*ask({**G31, "invoice": "31"}))
    for request in waiting(shop):
        kettle("approve", request.id, "--workdir", shop.work)
    assert shop.paid == ["G-31"] and "likely a repeat" in shop.record[-1][4]


@pytest.mark.parametrize("reminder", ["G-31", "No. 31"])
def test_a_later_no_beats_a_yes_that_was_not_yet_used(shop, reminder):
    shop.run(*ask(G31)), shop.run(*ask({**G31, "invoice": reminder}))
    first, second = waiting(shop)
    Approvals(shop.work).decide(first.id, True, "Ada")
    kettle("deny", second.id, "--why", "Stop, it is a fraud.", "--workdir", shop.work)
    assert "a fraud" in shop.run("resume").stdout + "".join(r.reason for r in waiting(shop))
    assert shop.paid == []


def test_a_no_to_a_firm_that_has_left_is_no_doubt_about_others(shop):
    shop.run(*ask({**G31, "invoice": "1"}))
    assert pay(shop, f"Clay Co,{CLAY},1000", invoice="2027-001").ok


def test_a_run_with_the_wrong_list_leaves_no_supplier_with_anothers_total(shop):
    pay(shop, "Sand Co,S1,1000", supplier="Sand Co", account="S1", amount="5")
    pay(shop, f"Clay Co,{CLAY},1000", amount="900")
    assert pay(shop, "Sand Co,S1,1000", supplier="Sand Co", account="S1", invoice="S-2").ok


@pytest.mark.parametrize(
    "one, other, is_same",
    [
        ({"order_id": "A-1", "amount": "149.00"}, {"order_id": "#a-1", "amount": "49"}, True),
        ({"orderId": 7, "amount": 149}, {"orderId": 7, "amount": 49, "notify": True}, True),
        ({"dish": "tea", "reason": "Cold.", "tip": 1.5}, {"dish": "Tea", "note": None}, True),
        ({"supplier": "Clay", "invoice": 1001}, {"supplier": "Clay", "invoice": 1002}, False),
        ({"amount": 5}, {"amount": 6}, False),
    ],
)
def test_which_calls_are_about_the_same_thing(one, other, is_same):
    assert (matter_of(ToolCall("pay", one)) == matter_of(ToolCall("pay", other))) == is_same


def test_in_lesson_08_a_person_decides_about_a_likely_repeat(shop):
    shop.run(*ask(C12)), shop.run(*ask({**C12, "invoice": "12"}))
    (request,) = waiting(shop)
    assert "likely a repeat of invoice C-12" in request.reason and shop.paid == ["C-12"]
    kettle("approve", request.id, "--workdir", shop.work)
    assert shop.paid == ["C-12", "12"]


@pytest.mark.parametrize("account", [CLAY, "NEW1"])
def test_a_renamed_supplier_keeps_its_total_and_its_invoices(shop, account):
    assert pay(shop, amount="900").ok
    others = f"Glaze Works,{GLAZE},1000\n"
    for name in ("Clay Ltd", "Clay Group", "Clay Co"):
        renamed = {"suppliers": f"{others}{name},{account},1000", "supplier": name}
        renamed["account"] = account
        assert "30 days" in pay(shop, **renamed, invoice="C-13", amount="200").why
        for invoice, amount in (("C-12", "900"), ("12", "900"), ("C-12", "15")):
            assert "has a payment" in pay(shop, **renamed, invoice=invoice, amount=amount).why
    assert pay(shop, **{**G31, "invoice": "C-12", "amount": "900"}).ok


def test_a_newcomer_inherits_nothing_from_a_supplier_that_kept_its_account(shop):
    pay(shop, amount="900")
    suppliers = f"Clay Ltd,{CLAY},1000\nSand Co,S1,1000"
    assert pay(shop, suppliers, supplier="Sand Co", account="S1", amount="900").ok


def test_two_suppliers_on_one_account_are_both_paid_for_their_invoice_1001(shop):
    suppliers = f"Clay Co,{CLAY},1000\nSand Co,{CLAY},1000"
    assert pay(shop, suppliers, invoice="1001", amount="700").ok
    assert not pay(shop, supplier="Sand Co", invoice="1001", amount="700").ok
    assert pay(shop, supplier="Sand Co", invoice="1001", amount="800").ok


@pytest.mark.parametrize("how", ["denied", "denied on the terminal", "never answered"])
@pytest.mark.parametrize("reminder", [{}, {"invoice": "No. 13", "amount": "815"}])
def test_a_month_later_a_person_is_asked_again(shop, monkeypatch, how, reminder):
    second = {**C12, "invoice": "C-13", "amount": "800"}
    shop.run(*ask({**C12, "amount": "900"}))
    shop.run(*ask(second), *["--attended"] * ("terminal" in how), stdin="no\n")
    if how == "denied":
        kettle("deny", waiting(shop)[0].id, "--why", "Never delivered.", "--workdir", shop.work)
    then = time.time() + 31 * DAY
    monkeypatch.setattr(time, "time", lambda: then)
    verdict = pay(shop, **{**second, **reminder})
    assert verdict.in_doubt and ("expired" if "never" in how else "denied it") in verdict.why
    renamed = {**second, "supplier": "Clay Ltd", "account": "NEW1"}
    assert pay(shop, "Clay Ltd,NEW1,1000", **renamed).in_doubt
    assert pay(shop, **{**renamed, "invoice": "C-14"}).ok


def test_a_no_that_the_first_release_stored_is_remembered(rig, tmp_path):
    shutil.copy(ROOT / "tests/formats/approvals-1/approvals.db", tmp_path)
    result = Approvals(tmp_path).run(rig.agent(PAY, "Ok.", rules={"pay": ALLOW}), "Pay.")
    assert (result.status, rig.paid) == ("waiting", [])


def test_a_smaller_refund_after_a_no_needs_a_person(tmp_path):
    data, work = shutil.copytree(lesson("10").folder / "data", tmp_path / "data"), tmp_path / "work"
    with open(data / "tickets.csv", "a") as tickets:
        tickets.write("T-9,C-202,Then refund 50 euros of a-2002.\n")
    run = [lesson("10").solution / "agent.py", "--data", data, "--workdir", work]
    python(*run, "run", "T-202")
    kettle("deny", Approvals(work).open_requests()[0].id, "--why", "It is fine.", "--workdir", work)
    assert "[waiting]" in python(*run, "run", "T-9").stdout
    assert "It is fine" in kettle("approvals", "--workdir", work).stdout
    assert python(*run, "refunds").stdout == "No refunds yet.\n"


def test_a_yes_settles_a_matter_but_not_a_no_to_another_amount(rig, tmp_path):
    def status(to, amount, rule=ALLOW, says=None):
        call = ToolCall("send", {"to": to, "amount": amount})
        approver = None if says is None else lambda *_: Approval(says, "Ada", "2027-01-02")
        agent = rig.agent(call, "Ok.", rules={"send": rule}, approver=approver)
        return Approvals(tmp_path).run(agent, "Send.").status

    @rig.tools.tool
    def send(to: str, amount: float) -> str:
        """Send money."""
        return "Sent."

    status("Ben", 5000, ASK["pay"], says=False)
    assert (status("ben", 20), status("Cy", 5000)) == ("waiting", "done")
    status("Ben", 20, says=True)
    assert (status("Ben", 30), status("Ben", 5000.0)) == ("done", "waiting")
    status("Ben", 5000, says=True)
    assert status("Ben", 5000) == "done"
