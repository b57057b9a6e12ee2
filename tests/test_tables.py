"""CSV files and amounts as people save them."""

from decimal import Decimal

import pytest

from kettle import InputError
from kettle.parts.amounts import parse_amount
from kettle.parts.dates import iso_dates
from kettle.parts.tables import read_table

CLEAN = [{"product": "LT-1", "on_shelf": 40}, {"product": "LT-2", "on_shelf": 3}]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "stock.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        options = {"key": "product", "numbers": ["on_shelf"], **options}
        return read_table(path, ["product", "on_shelf"], **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "product,on_shelf\nLT-1,40\nLT-2,3",
        "\ufeffproduct,on_shelf\r\nLT-1,40\r\nLT-2,3\r\n",
        "product,on_shelf\rLT-1,40\rLT-2,3\r",
        "product;on_shelf\nLT-1;40,0\nLT-2;3,00\n",
        "product\tnote\ton_shelf\nLT-1\t\t40.0\nLT-2\ta, b; c\t3\n",
        "sep=:\nproduct:on_shelf\nLT-1:40\nLT-2:3\n",
        "Stock, January,,\n,,\n\nproduct,on_shelf,\n,,\nLT-1,40,\n\nLT-2,3\n,,\n",
        '"Tea" stock\nproduct,on_shelf\nLT-1,40\nLT-2,3\n',
        ' On Shelf , PRODUCT \n40 , "LT-1"\n 3,\u00a0LT-2\n',
        '"product";"on_shelf"\n"LT-1";"40"\n"product";"on_shelf"\n"LT-2";"3"\n',
        ",product,on_shelf\n0,LT-1,40\n1,LT-2,3\n",
    ],
)
def test_a_saved_file_reads_like_the_clean_one(read, text):
    rows = read(text)
    assert rows == CLEAN and [str(row["on_shelf"]) for row in rows] == ["40", "3"]


@pytest.mark.parametrize(
    "text, amount",
    [("180,50", "180.50"), ("2.400,00", 2400), ("2,400.00", 2400), ("€180", 180), ("180 EUR", 180)]
    + [("2 400,5", "2400.5"), ("2'400.50", "2400.50"), ("1,000,000", 10**6), ("1,00,000", 10**5)]
    + [("0,125", "0.125"), ("1234.567", "1234.567"), ("180,-", 180), (".5", "0.5"), ("-€5", -5)]
    + [
        ("4.0E+01", 40),
        ("3E+00", 3),
        ("1,805E+02", "180.5"),
        ("(5)", -5),
        ("€ -5", -5),
        ("2\u00a0400", 2400),
    ],
)
def test_amounts(text, amount):
    assert parse_amount(text) == Decimal(amount)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "NaN",
        "inf",
        "n/a",
        "1e3",
        "1.23E+05",
        "1,2,3",
        "1.2.3",
        "12 34",
        "1€2",
        "-",
        ",-",
        "\u0663",
        "1_0",
    ]
    + ["2.400", "1,000", "180 USD", "€180 USD", "-€5 USD", "9" * 51],
)
def test_what_is_not_plainly_an_amount_in_euros(text):
    with pytest.raises(ValueError):
        parse_amount(text, "EUR")


@pytest.mark.parametrize("other, meant", [("180,50", 2400), ("180.50", 2.4), ("1.000.000", 2400)])
def test_another_value_settles_an_ambiguous_one(read, other, meant):
    assert float(read(f"product;on_shelf\nA;2.400\nB;{other}")[0]["on_shelf"]) == meant


@pytest.mark.parametrize(
    "rows, words",
    [
        ("A;2.400\nB;7", "line 2, column on_shelf: '2.400' could be 2400 or 2.4"),
        ("A;1,000\nB;1,5\nC;1.5", "line 2, column on_shelf: '1,000' could be 1000 or 1"),
        ("A;1\n\nB;2;3", "line 4, column 3"),
        ('"A\n1";1\nB;n/a', "line 4, column on_shelf: 'n/a' is not a number"),
        ("A;" + "9" * 140_000, "line 2: a cell is over 131,072"),
        ("A", "line 2, column on_shelf: it is empty"),
        (";1", "line 2, column product: it is empty"),
        ("A;1\nA;2", "line 3, column product: 'A' is repeated from line 2"),
        ('A;1\n"B;2\nC;3', "line 3: unexpected end of data"),
        ("A;$1\nB;€2", "line 3, column on_shelf: '€2' is not in USD"),
    ],
    ids=lambda text: text[:20],
)
def test_an_error_names_the_place_and_the_cause(read, rows, words):
    with pytest.raises(InputError, match="stock.csv") as caught:
        read(f"product;on_shelf\n{rows}")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "no column named product, on_shelf"),
        (b"Title\nproduct;count\n", "line 2: no column named on_shelf"),
        (b"product,on_shelf,note\nA,2,400.00,\n", "more cells"),
        (b"product,on_shelf,,\nA,2,400.00,\n", "more cells"),
        (b"product,on_shelf,On shelf\n", "two columns are named on_shelf"),
        ("product,on_shelf\nThé,1".encode("cp1252"), "save it as CSV UTF-8"),
        ("product,on_shelf\n".encode("utf-16"), "save it as CSV UTF-8"),
        ("product,on_shelf\n".encode("utf-16-le"), "save it as CSV UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read(read, content, words):
    with pytest.raises(InputError, match=words):
        read(content)


def test_a_huge_file_is_refused(read):
    with pytest.raises(InputError, match="50 MB"):
        read(b"x" * 50_000_001)


def test_an_optional_column_may_be_missing_or_blank(read):
    options = {"optional": ["limit"], "numbers": ["limit"]}
    assert read("product,on_shelf\nA,1", **options)[0]["limit"] is None
    assert [r["limit"] for r in read("product,on_shelf,limit\nA,1,\nB,1,9", **options)] == [None, 9]


@pytest.mark.parametrize(
    "column",
    [["2027/1/8"], ["46395"], ["8 Jan 2027"], ["January 8, 2027"], ["2027-01-08T00:00:00"]]
    + [["08.01.2027", "31.01.2027"], ["1/8/2027 0:00", "1/31/2027"]],
)
def test_dates(column):
    assert iso_dates(column)[column[0]] == "2027-01-08"


def test_a_date_that_is_not_certain_stays_as_written():
    column = ["08/01/2027", "08/01/27", "next week", "", "31 Feb 2027", "2027-01-08 14:30"]
    assert iso_dates(column) == {text: text for text in column}
