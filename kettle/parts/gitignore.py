"""What a project tells git to ignore. People list there the files that must not be shared."""

from __future__ import annotations

import os
from pathlib import Path
from unicodedata import normalize

from .ignore_rules import ANY_FOLDERS, ANY_NAME, FolderRules, Rule, parse_rules

MAX_BYTES = 1_000_000
Names = tuple[str, ...]  # a path from the root, split at its slashes


class GitIgnore:
    """The ignore files in and above a folder. Each is read once, when it is first needed."""

    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._prefix = os.path.join(self.root, "")
        self._folders: dict[Names, FolderRules | None] = {}  # None for a hidden folder

    def hides(self, path: str | Path) -> bool:
        """Whether a path, absolute or from the root, is ignored or lies in a folder that is."""
        place = os.path.normpath(os.path.join(self._prefix, path))
        if not place.startswith(self._prefix):  # the root itself, or a place outside it
            return False
        names = tuple(place.removeprefix(self._prefix).split(os.sep))
        rules = self._rules_in(names[:-1])
        return rules is None or rules.hides(_composed(names[-1]), os.path.isdir(place))

    def _rules_in(self, folder: Names) -> FolderRules | None:
        if folder not in self._folders:
            for depth in range(len(folder) + 1):
                if folder[:depth] not in self._folders:
                    self._folders[folder[:depth]] = self._enter(folder[:depth])
        return self._folders[folder]

    def _enter(self, folder: Names) -> FolderRules | None:
        """The rules of a folder whose parent has been entered already."""
        if not folder:
            return _with_own_rules(self.root, _rules_from_above(self.root))
        outer, name = self._folders[folder[:-1]], _composed(folder[-1])
        if outer is None or outer.hides(name, is_folder=True):
            return None
        return _with_own_rules(self.root.joinpath(*folder), outer.inside(name))


def _rules_from_above(root: Path) -> FolderRules:
    """The rules that reach `root` from the repository around it, if there is one."""
    way = [root, *root.parents]
    top = next((folder for folder in way if os.path.exists(folder / ".git")), root)
    rules, folder = FolderRules([]), top
    # Whoever chose this root wants it read, so we never ask whether a folder above it is hidden.
    for name in root.relative_to(top).parts:
        rules = _with_own_rules(folder, rules).inside(_composed(name))
        folder /= name
    # For the same reason, a line such as /root/* does not count. No real folder is named NUL.
    if rules.hides("\0", is_folder=True):
        return FolderRules([rule for rule in rules.rules if not _hides_everything(rule)])
    return rules


def _hides_everything(rule: Rule) -> bool:
    return rule.hides and set(rule.steps) <= {ANY_NAME, ANY_FOLDERS}


def _with_own_rules(folder: Path, inherited: FolderRules) -> FolderRules:
    own = _read_rules(folder / ".gitignore")
    if os.path.exists(folder / ".git"):
        own += _read_rules(_git_folder(folder) / "info" / "exclude")
    return FolderRules(own + inherited.rules) if own else inherited


def _git_folder(top: Path) -> Path:
    """In a submodule or a worktree, .git is a file that says where the real folder is."""
    git = top / ".git"
    if pointer := _read(git):
        git = top / pointer.removeprefix("gitdir:").strip()
    return git / (_read(git / "commondir") or "").strip()


def _read_rules(file: Path) -> list[Rule]:
    text = _read(file)
    # If we cannot tell what a file hides, it is safest to hide all that it could.
    return parse_rules("*" if text is None else _composed(text))


def _read(file: Path) -> str | None:
    """A file's text, which is empty if there is no such file. None if it cannot be read whole."""
    if not os.path.isfile(file):  # to open a pipe is to wait for ever
        return ""
    try:
        with open(file, "rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError:
        return None
    return content.decode("utf-8-sig", "surrogateescape") if len(content) <= MAX_BYTES else None


def _composed(text: str) -> str:
    """An accented letter has two spellings in Unicode, and macOS opens a file by either."""
    return normalize("NFC", text)
