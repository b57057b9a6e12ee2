"""CSV files that were typed by hand, joined, passed through a spreadsheet, or are very large."""

import csv
import io
import tracemalloc
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kettle import InputError
from kettle.parts import tables
from kettle.parts.tables import parse_table, read_any_table

LIMITS = "supplier,account,limit_eur,limit_30_days_eur\n"
STOCK = [{"product": "LT-1", "on_shelf": 40}, {"product": "LT-2", "on_shelf": 3}]


def suppliers(rows):
    columns, numbers = ["supplier", "account", "limit_eur"], ["limit_eur", "limit_30_days_eur"]
    return parse_table((LIMITS + rows).encode(), "s.csv", columns, None, numbers, numbers[1:])


def table(text, number, *others):
    return parse_table(text.encode(), "t.csv", [*others, number], numbers=[number])


def stock(text):
    return table(text, "on_shelf", "product")


@pytest.mark.parametrize(
    "others", ["", "B,X,1000\n", "B,X,500,900\n", "B,X,500.00,900.00\n", "B,X,1000,\n"]
)
@pytest.mark.parametrize(
    "typed, mended",
    [("1,249.00", "1249.00"), ("1,000", "1000"), ("2,400", "2400"), ("1.249,00", "1249.00")]
    + [("€1,249.00", "€1249.00"), ("1.249,50 €", "1249.50 €"), ("25,000", "25000")]
    + [("120,500.50", "120500.50"), ("180,00", "180.00"), ("EUR 2,400", "EUR 2400")],
)
def test_a_split_limit_is_refused_with_its_line_and_a_mend_that_works(typed, mended, others):
    with pytest.raises(InputError) as caught:
        suppliers(f"Clay Co,ACC,{typed}\n{others}")
    assert str(caught.value).startswith(f"s.csv, line 2, column limit_eur: {typed} could be one")
    assert f"write {mended} if" in str(caught.value)
    row = suppliers(f"Clay Co,ACC,{mended}\n{others}")[0]
    assert row["limit_eur"] == Decimal(mended.strip("€EUR ")) and not row["limit_30_days_eur"]


@pytest.mark.parametrize("typed", ["12,500", "180,50"])
def test_a_pair_is_refused_where_the_other_rows_leave_that_column_out(typed):
    with pytest.raises(InputError, match=f"line 3, column limit_eur: {typed} could be"):
        suppliers(f"B,X,1000\nClay Co,ACC,{typed}\n")


@pytest.mark.parametrize(
    "rows, limits",
    [
        ("A,X,500,900", (500, 900)),
        ("A,X,500,900\nB,Y,1000\nC,Z,2000", (500, 900)),
        ("A,X,50,500\nB,Y,1000,3000\nC,Z,2000", (50, 500)),
        ("A,X,500.00,900.00\nB,Y,1000", (500, 900)),
        ("A,X,2, 400", (2, 400)),
        ('A,X,"2","400"', (2, 400)),
        ('A,X,2,"400"', (2, 400)),
        ('A,X,"1,249.00"', (1249, None)),
        ("A,X,1000,,,", (1000, None)),
    ],
)
def test_two_limits_are_read(rows, limits):
    row = suppliers(rows)[0]
    assert (row["limit_eur"], row["limit_30_days_eur"]) == limits


@pytest.mark.parametrize(
    "text, number",
    [
        ("product,on_shelf,note\nA,1,249.00", "on_shelf"),
        ("product,on_shelf,Comments\nA,120,500\nB,3,late", "on_shelf"),
        ("product,on_shelf,note\nA,2,5", "on_shelf"),
        ("product,on_shelf,name\nA,1,200\nB,3,Jasmine", "on_shelf"),
        ("product,on_shelf,bin\nA,1,200\nB,3", "on_shelf"),
        ("product,on_shelf,price\nA,1,000\nB,3,120", "on_shelf"),
        ("product,on_shelf,price\nA,4,249.00,", "on_shelf"),
        ("product,price,on_shelf,bin\nA,1,249.00,40\nB,9.50,3,7", "on_shelf"),
        ("product,total_eur,item\nA,1,249.00", "total_eur"),
        ("product,total_eur,status,item\nA,149,50,delivered\nB,24.00,sent,Pot", "total_eur"),
        ("product,total_eur,quantity\nA,1,249.00\nB,24.00,2", "total_eur"),
        ("product,total_eur,item\nA,1,249.00\nB,2,400.00", "total_eur"),
        ("product,total_eur,item\nA,1,249.00\nitem,product,total_eur\nPot,B,5", "total_eur"),
    ],
)
def test_a_split_number_that_runs_into_any_other_column_is_refused(text, number):
    with pytest.raises(InputError, match="t.csv, line 2, .* could be one number or two cells"):
        table(text, number, "product")


@pytest.mark.parametrize(
    "text",
    [
        "product,on_shelf,price\nLT-1,4,249.00",
        "product,on_shelf,price\nLT-1,4,249.00\nLT-2,3\nLT-3,1,n/a",
        "order_id,product,on_shelf,Unit price\nA-1,LT-1,4,249.00\nA-1,LT-2,1,100",
        "on_shelf,product\n4,101\n2,102\n1,GIFT",
        "product,on_shelf,bin\nLT-1,4,007\nLT-2,3,120",
        "product,on_shelf,aisle\nLT-1,4,03",
        "product,on_shelf,size\nLT-1,4,42\nLT-2,3,M\nLT-3,3,L",
        "product,on_shelf,reorder_at\nLT-1,4,100\nLT-2,3,\nLT-3,3,",
        "product,on_shelf,note\nLT-1,4,100 more on Monday",
        "product,price,on_shelf\nLT-1,12,4",
        "product;on_shelf;note\nLT-1;4;249.00;",
        "product,on_shelf\nLT-1,4,",
        "product,on_shelf,note\nLT-1,4,late,,",
        "product,on_shelf,price\nLT-1,4,9.50,",
    ],
)
def test_two_cells_that_are_meant_as_two_are_read(text):
    assert stock(text)[0]["on_shelf"] == 4


@pytest.mark.parametrize("optional", [[], ["price"]])
def test_a_count_beside_a_price_that_is_read_too(optional):
    columns = ["on_shelf"] if optional else ["on_shelf", "price"]
    data, numbers = b"product,on_shelf,price\nLT-1,4,249.00", ["on_shelf", "price"]
    rows = parse_table(data, "t.csv", columns, numbers=numbers, optional=optional)
    assert rows == [{"on_shelf": 4, "price": 249}]


@given(st.lists(st.tuples(st.integers(1, 5000), st.integers(1, 99_999)), min_size=1, max_size=5))
def test_counts_and_prices_as_a_program_writes_them_are_never_refused(rows):
    text = "".join(f"P,{count},{cents / 100:.2f}\n" for count, cents in rows)
    found = stock(f"product,on_shelf,price\n{text}")
    assert [row["on_shelf"] for row in found] == [count for count, _ in rows]


@given(st.integers(100_000, 99_999_999), st.sampled_from(["", "B,X,1000", "B,X,500,900"]))
def test_an_amount_typed_with_a_comma_and_cents_is_never_read(cents, others):
    with pytest.raises(InputError, match="line 2"):
        suppliers(f"A,X,{cents / 100:,.2f}\n{others}")


@pytest.mark.parametrize(
    "cell", ["9.40011E+21", "9,40011E+21", "1E+21", "9.40011e+21", "1.2345678901234500E+16"]
)
def test_an_id_that_has_lost_digits_is_refused_unless_its_column_is_not_read(cell):
    with pytest.raises(InputError, match="line 3, column product: .* has lost digits"):
        stock(f"product;on_shelf\nA;1\n{cell};2")
    assert stock(f"product;on_shelf;barcode\nLT-1;40;{cell}") == STOCK[:1]


@pytest.mark.parametrize(
    "cell, product",
    [('="00417"', "00417"), ('"=""00417"""', "00417"), ("1.23456E+05", "123456")]
    + [(same, same) for same in ("2E10", "1E+1", "Size+ 1E+21", "=A1", '="a"&"b"', "a\ufeffb")],
)
def test_an_id_as_an_export_writes_it(cell, product):
    assert stock(f'product,on_shelf\n{cell},="40"') == [{"product": product, "on_shelf": 40}]


@pytest.mark.parametrize("join", ["\r\n\ufeff", "\ufeff", "\n\x1a\ufeff", "\x1a", "\n\x1a\n", "\n"])
@pytest.mark.parametrize(
    "title, second",
    [
        ("", "product,on_shelf\nLT-2,3"),
        ("", '"product","on_shelf"\n"LT-2","3"\n'),
        ("", "On Shelf,PRODUCT\n3,LT-2\n\x1a"),
        ("sep=,\n", "sep=,\nproduct,on_shelf\nLT-2,3\x1a"),
        ("Stock,2027\n\n", "Stock,2027\n\nproduct,on_shelf\nLT-2,3\r\n\x1a\r\n"),
    ],
)
def test_two_exports_joined(title, second, join):
    text = f"\ufeff{title}product,on_shelf\nLT-1,40{join}{second}"
    rows = stock(text)
    lines = [number for number, line in enumerate(text.split("\n"), 1) if "LT-" in line]
    assert rows == STOCK and [row.line for row in rows] == lines


@pytest.mark.parametrize(
    "text",
    [
        "January\nproduct,on_shelf\nLT-1,40\n\ufeffFebruary\nproduct,on_shelf\nLT-2,3",
        "product,on_shelf\nLT-1,40\n\ufeffbin;on_shelf;product\n7;3;LT-2",
        "product,on_shelf\ufeffproduct,on_shelf\nLT-1,40\nLT-2,3",
        "product,on_shelf\n\ufeffLT-1,40\nproduct,on_shelf\nLT-2,3",
        '\ufeffproduct,on_shelf\n\ufeff"LT-1",40\n\ufeffLT-2,3',
        ",\ufeffproduct,on_shelf\n0,LT-1,40\n1,LT-2,3",
    ],
)
def test_no_row_is_lost_or_gained_at_a_byte_order_mark(text):
    assert stock(text) == STOCK


@given(st.lists(st.lists(st.text('ab ,;"\n€', max_size=6), min_size=2, max_size=2), max_size=5))
def test_what_the_csv_module_writes_is_read_back(rows):
    file = io.StringIO()
    csv.writer(file).writerows([["x", "y"], *rows])
    trimmed = [[cell.strip() for cell in row] for row in rows]
    found = parse_table(file.getvalue().encode(), "t.csv", ["x", "y"])
    assert [list(row.values()) for row in found] == [row for row in trimmed if any(row)]


def test_a_bad_byte_far_down_is_named_by_its_line():
    with pytest.raises(InputError, match="line 5002: not UTF-8"):
        parse_table(b"x,y\n" + b"a,b\n" * 5000 + b"\xe9,b", "t.csv", ["x"])


@pytest.mark.parametrize("limit, value", [("MAX_ROWS", 2), ("MAX_CELLS", 4)])
def test_the_limit_on_rows_counts_all_exports_and_no_empty_row(monkeypatch, limit, value):
    monkeypatch.setattr(tables, limit, value)
    text = "product,on_shelf\nLT-1,40\n,\n\ufeffproduct,on_shelf\nLT-2,3\n"
    assert stock(text) == STOCK
    with pytest.raises(InputError, match="t.csv, line 6: over the limit of 2 rows"):
        stock(text + "LT-3,1")


@pytest.mark.parametrize("piece", [",", '"\n",'])
def test_an_endless_row_is_refused(piece):
    with pytest.raises(InputError, match="line 2: a row is over 1,000,000 characters"):
        stock("product,on_shelf\n" + piece * (1_100_000 // len(piece)))


def test_reading_takes_little_more_memory_than_the_rows_keep():
    data = b"id,status,note\n" + b"".join(b"%d,sent,%s\n" % (n, b"x" * 500) for n in range(5000))
    tracemalloc.start()
    rows = parse_table(data, "t.csv", ["id", "status"])
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < kept * 1.2 and rows[0]["status"] is rows[-1]["status"]


@pytest.mark.parametrize("text", ["a,b\n1,2", '\ufeff"a"; "b";\r1;2;'])
def test_a_table_whose_columns_are_not_known(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_any_table(tmp_path / "t.csv") == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize(
    "closing", ["Total,43", "TOTAL:,43.00", "Grand total,43", "Sum,43", "\nTotals,43"]
)
def test_a_row_of_totals_is_left_out(closing):
    assert stock(f"product,on_shelf\nLT-1,40\nLT-2,3\n{closing}\n,\n") == STOCK


def test_each_joined_export_may_have_its_own_totals():
    header = "\ufeffproduct,on_shelf\n"
    assert stock(f"{header}LT-1,40\nTotal,40\n{header}LT-2,3\nTotal,3\n") == STOCK


def test_totals_are_added_up_with_the_files_decimal_mark_and_blank_cells():
    rows = suppliers('A,X,"2.400",\nB,Y,"180,50",900\nTotal,,"2.580,50",900\n')
    assert [row["limit_eur"] for row in rows] == [2400, Decimal("180.5")]


@pytest.mark.parametrize("closing", ["Total,2,3000,", "Total,,2999,", "Total,,3000,7", "Total,,,"])
def test_a_row_that_may_be_totals_never_becomes_a_supplier(closing):
    with pytest.raises(InputError, match="s.csv, line 4: 'Total' may be a row of totals"):
        suppliers(f"A,X,1000,\nB,Y,2000,\n{closing}\n")


@pytest.mark.parametrize(
    "rows", ["A,X,10,\nTotal,FR76 3000,10,\n", "Total,123,10,\nA,X,10,\n", "Total,123,10,\n"]
)
def test_a_company_may_be_named_total(rows):
    assert "Total" in [row["supplier"] for row in suppliers(rows)]


def test_a_customer_may_write_total():
    rows = parse_table(b"ticket,text\n1,Hello\n2,Total\n", "t.csv", ["ticket", "text"])
    assert [row["text"] for row in rows] == ["Hello", "Total"]


def test_totals_are_also_left_out_where_the_numbers_are_read_as_text(tmp_path):
    (tmp_path / "t.csv").write_text("product,on_shelf\nLT-1,40\nLT-2,3\nTotal,43\n")
    assert [row["on_shelf"] for row in read_any_table(tmp_path / "t.csv")] == ["40", "3"]


def test_the_whole_row_decides_whichever_columns_are_read():
    totals = b"name,iban,limit\nShell,DE1,500\nBP,GB2,500\nTotal,,1000\n"
    company = b"name,iban,limit\nShell,DE1,500\nTotal,FR76,500\n"
    for columns in (["name"], ["limit"], ["name", "limit"], ["limit", "name"]):
        assert [len(parse_table(data, "t.csv", columns)) for data in (totals, company)] == [2, 2]
