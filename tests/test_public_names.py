"""`init` keeps the files that a learner edited, so whatever those files import must stay put.

public_names.txt lists every such name. Add to it when a lesson, template or page starts to use
another one, and never take one out.
"""

import pkgutil
import re

import pytest

from support import ROOT

PUBLIC = (ROOT / "tests/public_names.txt").read_text(encoding="utf-8").split()
IMPORT = re.compile(r"\bfrom (kettle[\w.]*) import (\([^)]*\)|[\w, ]+)")
DOTTED_NAME = re.compile(r"`(kettle(?:\.\w+)+)")
COPIED_FROM = ("README.md", "docs/*.md", "modules/**/*.py", "modules/*/*.md", "kettle/**/*.tmpl")


def names_used(text):
    """Each imported name, and each member that is used of an imported module, such as lab.load."""
    yield from DOTTED_NAME.findall(text)
    for module, names in IMPORT.findall(text):
        for name in re.findall(r"\w+", names):
            yield f"{module}.{name}"
            if name.islower():
                members = re.findall(rf"(?<![\w./]){name}\.(?!py\b)(\w+)", text)
                yield from (f"{module}.{name}.{member}" for member in members)


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def test_every_public_name_is_still_there():
    assert [name for name in PUBLIC if not exists(name)] == []


@pytest.mark.parametrize("pattern", COPIED_FROM)
def test_what_people_copy_from_uses_only_public_names(pattern):
    for path in ROOT.glob(pattern):
        used = set(filter(exists, names_used(path.read_text(encoding="utf-8"))))
        assert used - set(PUBLIC) == set(), f"{path} uses names that public_names.txt lacks"
