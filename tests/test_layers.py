"""Imports run one way, and the offline kit needs nothing that is not in Python itself."""

import ast
import sys
from graphlib import TopologicalSorter

import pytest

from kettle.__main__ import all_commands

from support import ROOT, kettle

LAYERS = ["runtime", "parts", "lab", "cli", "course"]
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


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def test_there_is_no_import_circle():
    """Imports inside functions, and those that only a type checker sees, count too."""
    known, needs = set(map(module_name, FILES)), {}
    for path in FILES:
        names = imports(path, ast.walk(ast.parse(path.read_bytes())))
        modules = {".".join(name if ".".join(name) in known else name[:-1]) for name in names}
        needs[module_name(path)] = modules & known
    assert set(TopologicalSorter(needs).static_order()) == known  # it raises for a circle


def test_every_command_file_is_listed():
    files = {module_name(path) for path in ROOT.glob("kettle/*/commands/[a-z]*.py")}
    assert files == {*all_commands().values(), "kettle.cli.commands.drill"}


def test_a_project_has_the_commands_for_running_an_agent_and_no_course(tmp_path):
    project = tmp_path / "mine"
    assert kettle("new", project).returncode == 0 and not (project / "kettle/course").exists()
    shown = kettle(cwd=project).stdout
    assert "drill" in shown and "approve" in shown and "Learning" not in shown
    assert kettle("check", cwd=project).returncode == 2
    assert kettle("rubric", cwd=project).stdout.count("/5") == 5


@pytest.mark.skipif(sys.version_info < (3, 10), reason="needs sys.stdlib_module_names")
def test_importing_needs_only_the_standard_library():
    for path in FILES:
        for name in imports(path, ast.parse(path.read_bytes()).body):
            assert name[0] in {"kettle", *sys.stdlib_module_names}, f"{path} imports {name}"


def test_every_public_name_of_the_runtime_has_a_docstring():
    def lacking(node):
        for inner in node.body:
            if isinstance(inner, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
                is_overload = "overload" in map(ast.unparse, inner.decorator_list)
                if not inner.name.startswith("_") and not is_overload:
                    yield from [] if ast.get_docstring(inner) else [inner.name]
                    yield from lacking(inner) if isinstance(inner, ast.ClassDef) else []

    runtime = [path for path in FILES if layer(path.relative_to(ROOT).parts) == 0]
    assert [(p.name, name) for p in runtime for name in lacking(ast.parse(p.read_bytes()))] == []
