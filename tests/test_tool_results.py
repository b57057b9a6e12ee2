"""Whatever a tool returns reaches the model as its whole JSON, or is reported as a bug."""

import email
import json
import sqlite3
from collections import deque
from datetime import date
from enum import Enum
from pathlib import PurePosixPath

import pandas
import pytest

from kettle import ToolCall

from support import records


class Size(Enum):
    SMALL = "small"


def rows(sql):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute(sql)


HUNDRED = [{"n": n, "half": n / 2} for n in range(100)]
DAYS = pandas.DataFrame({"day": pandas.to_datetime(["2027-01-02", None]), "n": [1.5, None]})


@pytest.mark.parametrize(
    "make, told",
    [
        (lambda: {10, 9, 2}, [2, 9, 10]),
        (lambda: Size.SMALL, "small"),
        (lambda: {Size.SMALL: deque([date(2027, 1, 2)])}, {"small": ["2027-01-02"]}),
        (lambda: [PurePosixPath("a/b"), {"a": 1}.keys(), range(2)], ["a/b", ["a"], [0, 1]]),
        (lambda: rows("SELECT 1 AS a, 'x' AS b").fetchone(), {"a": 1, "b": "x"}),
        (lambda: rows("SELECT 1 AS a UNION SELECT 2"), [{"a": 1}, {"a": 2}]),
        (lambda: (row for row in HUNDRED), HUNDRED),
        (lambda: {"rows": iter(HUNDRED)}, {"rows": HUNDRED}),
        (lambda: pandas.DataFrame(HUNDRED), HUNDRED),
        (lambda: pandas.DataFrame(HUNDRED).set_index("n"), HUNDRED),
        (lambda: pandas.DataFrame(HUNDRED)["n"].sum(), 4950),
        (lambda: pandas.DataFrame({"n": [1]}, index=[2027]), [{"index": 2027, "n": 1}]),
        (lambda: pandas.DataFrame(HUNDRED).set_index("n", drop=False), HUNDRED),
        (lambda: [pandas.Period("2027-01"), pandas.NA], ["2027-01", None]),
        (lambda: DAYS["day"].to_numpy("datetime64[ns]")[:1], ["2027-01-02T00:00:00.000000000"]),
        (lambda: pandas.DataFrame({"n": [1, 2]}).to_records(index=False), {"n": [1, 2]}),
        (lambda: email.message_from_string("Subject: Tea"), {"Subject": "Tea"}),
        (lambda: pandas.Series({"a": 1}), {"a": 1}),
        (lambda: DAYS, [{"day": "2027-01-02T00:00:00", "n": 1.5}, {"day": None, "n": None}]),
    ],
)
def test_a_result_reaches_the_model_as_its_whole_json(rig, make, told):
    rig.tools.tool(name="get")(make)
    (outcome,) = rig.run(ToolCall("get", {}), "Ok.").outcomes
    assert not outcome.is_error and json.loads(outcome.content) == told


def circular():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "make",
    [lambda: object(), circular, lambda: b"\xff", lambda: [print], lambda: Size]
    + [lambda: rows("SELECT 1 AS id, 2 AS id").fetchone()],
)
def test_a_result_with_no_json_form_is_a_bug_and_the_model_hears_that_the_tool_ran(
    rig, make, caplog
):
    rig.tools.tool(name="get")(make)
    (outcome,) = rig.run(ToolCall("get", {}), "Ok.").outcomes
    assert (
        outcome.is_error and "ran to its end" in outcome.content and "the tool get" in caplog.text
    )
    assert "bug" in records(rig.log, "tool_result")[0]
