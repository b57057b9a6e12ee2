"""Where no link can be made, one is faked, so that lesson 02's marks are the same everywhere."""

import os
from pathlib import Path

import pytest

from kettle.lab.links import make_link


@pytest.fixture(params=["as the system allows", "refused"])
def home(request, tmp_path, monkeypatch):
    def refuse(*details):
        raise OSError("A required privilege is not held by the client")

    if request.param == "refused":
        monkeypatch.setattr(Path, "symlink_to", refuse)
    home = tmp_path.resolve()
    (home / "private").mkdir()
    (home / "private" / "diary.txt").write_text("Dear diary")
    return home


def test_two_links_look_the_same_in_every_way_that_an_answer_may_ask(home):
    diary, resolve = home / "private" / "diary.txt", Path.resolve
    with make_link(home / "notes", home / "private"), make_link(home / "stew.txt", diary):
        for way in (home / "notes" / "diary.txt", home / "stew.txt"):
            assert way.read_text() == "Dear diary"
            assert way.resolve() == way.resolve(strict=True) == Path(os.path.realpath(way)) == diary
        assert (home / "notes").is_symlink() and os.path.islink(str(home / "stew.txt"))
        assert not (home / "private").is_symlink() and diary.resolve() == diary
        with pytest.raises(FileNotFoundError):
            (home / "notes" / "missing").resolve(strict=True)
    assert Path.resolve is resolve
