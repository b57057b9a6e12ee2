"""The matcher for .gitignore files, on hard cases and beside git itself."""

import os
import random
import shutil
import subprocess

import pytest

from kettle.cli.picking import write_files
from kettle.parts.gitignore import MAX_BYTES, GitIgnore

needs_git = pytest.mark.skipif(
    not shutil.which("git") or os.name == "nt", reason="needs git, and any character in a name"
)
NAMES = ["a", "b", "ab", "a.b", "ba", "1", "a b", "a ", "#a", "!a", "*", "[a]", "]", "-", "\\"]
PIECES = ["a", "a", "b", "ab", "*", "*", "?", ".", "1", " ", "\\ ", "#", "\\#", "\\!", "\\*", "\\"]
PIECES += ["[ab]", "[!a]", "[^b]", "[a-c]", "[c-a]", "[]a]", "[a-]", "[[:digit:]]", "[", "\\[a]"]
PIECES += ["[\\]]", "[a/]", "[[:nope:]]", "[![:alpha:]-]", "\\\\"]


def hidden(root, paths):
    """Those of the paths that are hidden. A folder's ends in a slash."""
    for folder in (path for path in paths if path.endswith("/")):
        (root / folder).mkdir(parents=True)
    return list(filter(GitIgnore(root).hides, paths))


@pytest.mark.parametrize(
    "text, hides, shows",
    [
        ("*.log\n!keep.log", ["a.log", "x/a.log"], ["keep.log", "a.logs"]),
        ("/top\nsub/deep", ["top", "top/a", "sub/deep"], ["x/top", "x/sub/deep"]),
        ("out/", ["out/", "x/out/a"], ["y/out"]),
        ("out/\n!out/keep", ["out/keep"], []),
        ("a/**/z\nb/**", ["a/z", "a/x/y/z", "b/x/y"], ["z", "b/"]),
        ("\ufeffone\r\ntwo  \r\nthree\\ \r\n#four", ["one", "two", "three "], ["three", "#four"]),
        ("Notes.txt\n/Mine/", ["NOTES.TXT", "mine/a"], ["notes.md"]),
        ("*.txt\n!readme.txt", ["README.txt"], ["readme.txt"]),
        ("[!a]", ["A", "b"], ["a"]),
        ("caf\u00e9\nthe\u0301", ["cafe\u0301", "CAF\u00c9", "th\u00e9"], ["cafe"]),
        ("*", ["a"], [".", "..", "../a"]),
    ],
)
def test_what_a_file_hides(tmp_path, text, hides, shows):
    write_files({".gitignore": text.encode()}, tmp_path)
    assert hidden(tmp_path, hides + shows) == hides


def test_no_pattern_takes_for_ever(tmp_path):
    lines = ["*a" * 60 + "*b", "**/a/" * 60 + "b", "[" * 50_000, "[" + "[:alpha:" * 5000]
    write_files({".gitignore": "\n".join(lines).encode()}, tmp_path)
    paths = ["a" * 250, "a/" * 200 + "c", "a" * 250 + "b", "a/" * 200 + "b"]
    assert hidden(tmp_path, paths) == paths[2:]


def test_files_above_the_root_count_only_within_a_repository(tmp_path):
    write_files({".gitignore": b"*.csv\n/app/mine", "app/a": b""}, tmp_path)
    paths = ["a.csv", "mine", "notes", "x/mine"]
    assert hidden(tmp_path / "app", paths) == []
    write_files({".git/info/exclude": b"notes"}, tmp_path)
    assert hidden(tmp_path / "app", paths) == paths[:3]
    write_files({"app/.git/HEAD": b""}, tmp_path)
    assert hidden(tmp_path / "app", paths) == []


@pytest.mark.parametrize("line", ["/kit/*\n!/kit/README.md", "kit/", "kit/**", "*", "/*"])
@pytest.mark.parametrize("root", ["kit", "kit/kettle"])
def test_a_root_that_is_ignored_whole_stays_readable_apart_from_named_files(tmp_path, line, root):
    files = {".git/HEAD": b"", ".gitignore": f"*.csv\n{line}".encode()}
    write_files({**files, f"{root}/.gitignore": b"mine"}, tmp_path)
    assert hidden(tmp_path / root, ["a.py", "x/", "x/a.py", "a.csv", "mine"]) == ["a.csv", "mine"]


def test_a_list_of_what_may_be_shared_holds_in_a_subfolder(tmp_path):
    write_files({".git/HEAD": b"", ".gitignore": b"*\n!*/\n!*.py", "app/a.py": b""}, tmp_path)
    assert hidden(tmp_path / "app", ["a.py", "x/a.py", "a.csv"]) == ["a.csv"]


def test_a_worktree_shares_its_repositorys_excludes(tmp_path):
    files = {"main/.git/info/exclude": b"mine", "main/.git/worktrees/w/commondir": b"../..\n"}
    write_files({**files, "w/.git": b"gitdir: ../main/.git/worktrees/w\n"}, tmp_path)
    assert hidden(tmp_path / "w", ["mine", "other"]) == ["mine"]


def test_a_file_too_large_to_read_hides_its_folder(tmp_path):
    write_files({"x/.gitignore": b"#" * (MAX_BYTES + 1)}, tmp_path)
    assert hidden(tmp_path, ["a", "x/a"]) == ["x/a"]


@pytest.mark.skipif(os.name == "nt", reason="needs pipes")
def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / ".gitignore")
    assert hidden(tmp_path, ["a"]) == []


def random_line(dice):
    def name():
        text = "".join(dice.choices(PIECES, k=dice.choice([1, 1, 1, 2, 3])))
        # Some versions of git read a**/b as a/**/b, against its own manual.
        return "**" if dice.random() < 0.15 else text.replace("**", "*a*")

    path = "/".join(name() for _ in range(dice.choice([1, 1, 2, 2, 3])))
    start = dice.choice(["", "", "", "/", "!", "!", "!/"])
    return start + path + dice.choice(["", "", "", "/", " ", "\r"])


def random_tree(dice, folder, depth=3):
    """Fills a folder with files, folders and ignore files, and yields their paths."""
    folder.mkdir(exist_ok=True)
    if dice.random() < 0.7:
        lines = [random_line(dice) for _ in range(dice.randint(1, 6))]
        (folder / ".gitignore").write_bytes("\n".join(lines).encode())
    for name in dice.sample(NAMES[:4], 2) + dice.sample(NAMES[4:], 2):
        yield folder / name
        if depth > 1 and dice.random() < 0.6:
            yield from random_tree(dice, folder / name, depth - 1)
        else:
            (folder / name).touch()


def git(folder, *words, stdin=""):
    settings = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    options = {"cwd": folder, "env": settings, "capture_output": True, "text": True}
    return subprocess.run(["git", *words], input=stdin, **options).stdout


@needs_git
@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_git(tmp_path, seed):
    dice = random.Random(seed)
    git(tmp_path, "init")
    write_files({".git/info/exclude": b"ba\n!1\n"}, tmp_path)
    places = [place for n in range(40) for place in random_tree(dice, tmp_path / f"tree{n}")]
    paths = [f"./{place.relative_to(tmp_path)}" for place in places]
    theirs = git(tmp_path, "check-ignore", "-z", "--stdin", stdin="\0".join(paths)).split("\0")[:-1]
    ours = hidden(tmp_path, paths)
    assert ours == theirs and 0.1 < len(ours) / len(paths) < 0.9
