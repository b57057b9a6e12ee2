"""Imports run one way, and the offline kit needs nothing that is not in Python itself."""

import ast
import sys

import pytest

from support import ROOT

LAYERS = ["runtime", "parts", "lab", "course"]
FILES = [path for path in (ROOT / "kettle").rglob("*.py") if path.name != "__main__.py"]


def layer(parts):
    return LAYERS.index(parts[1]) if len(parts) > 1 and parts[1] in LAYERS else 0


def imports(path, nodes):
    package = path.relative_to(ROOT).parts[:-1]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = node.module.split(".") if node.module else []
            yield from ([*base, *module, alias.name] for alias in node.names)


def test_no_layer_imports_one_above_it():
    for path in FILES:
        own = layer(path.relative_to(ROOT).parts)
        for name in imports(path, ast.walk(ast.parse(path.read_bytes()))):
            assert name[0] != "kettle" or layer(name) <= own, f"{path} imports {name}"


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs sys.stdlib_module_names")
def test_importing_needs_only_the_standard_library():
    for path in FILES:
        for name in imports(path, ast.parse(path.read_bytes()).body):
            assert name[0] in {"kettle", *sys.stdlib_module_names}, f"{path} imports {name}"
