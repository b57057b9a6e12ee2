import sys

import pytest

from kettle.parts.progress_bar import ProgressBar


def test_a_terminal_sees_the_bar_fill_and_then_vanish_even_after_an_error(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with pytest.raises(KeyError), ProgressBar(3, "Grading") as bar:
        bar.advance()
        raise KeyError
    shown = capsys.readouterr()
    third = f"Grading [{'#' * 10}{'.' * 20}] 1/3"
    assert shown.err.split("\r") == ["", f"Grading [{'.' * 30}] 0/3", third, " " * len(third), ""]
    assert shown.out == ""


@pytest.mark.parametrize(("terminal", "total"), [(False, 3), (True, 0)])
def test_a_pipe_or_an_empty_job_shows_nothing(capsys, monkeypatch, terminal, total):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with ProgressBar(total, "Grading") as bar:
        bar.advance()
    assert capsys.readouterr() == ("", "")
