import pytest

from kettle import verify
from kettle.errors import InputError
from kettle.parts import logs
from kettle.parts.logs import read_log

from support import PAY, records


def test_every_record_comes_with_its_line_number(rig):
    rig.run(PAY, "Paid.")
    expected = [(number, record, "") for number, record in enumerate(records(rig.log), 1)]
    assert list(read_log(rig.log)) == expected
    rig.log.write_bytes(b"\xef\xbb\xbf" + rig.log.read_bytes().replace(b"\n", b"\r\n"))
    assert list(read_log(rig.log)) == expected


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (b"", "an empty line"),
        (b'{"v": 1, "ev', "not valid JSON"),
        (b"\xff\x00\xfe", "not valid JSON"),
        (b"[" * 2000, "not valid JSON"),
        (b"[1]", "not an audit record"),
        (b'{"v": 1, "event": "run_end", "run": []}', "not an audit record"),
        (b'{"v": 2, "event": "run_end", "run": "a"}', "does not know"),
        (b"x" * 9999, "longer than the limit"),
        (b"x" * 2999, "longer than the limit"),
    ],
    ids=range(9),
)
def test_a_damaged_line_costs_only_itself(rig, monkeypatch, damage, problem):
    monkeypatch.setattr(logs, "MAX_LINE", 3000)
    rig.run(PAY, "Paid.")
    lines = rig.log.read_bytes().split(b"\n")
    rig.log.write_bytes(b"\n".join([*lines[:2], damage, *lines[3:]]))
    read = list(read_log(rig.log))
    assert [line.number for line in read if line.record] == [1, 2, 4, 5, 6]
    assert problem in read[2].problem
    assert verify(rig.log) == (False, read[2].number)


def test_what_is_not_a_file_is_one_clear_error(tmp_path):
    for path, cause in ((tmp_path, "not a file"), (tmp_path / "gone", "gone: ")):
        with pytest.raises(InputError, match=cause):
            list(read_log(path))
