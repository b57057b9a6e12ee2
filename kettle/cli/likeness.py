"""Tells whether one function is another under new names, by comparing the shapes of their code."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, Callable

Function = Callable[..., Any]
ALIKE = 0.9  # the share of the code that must match, so that one added line hides no copy


def is_copy(function: Function, original: Function) -> bool:
    """Names, texts, numbers, comments and type hints make no difference."""
    ours, theirs = _body(function), _body(original)
    if ours is None or theirs is None:
        return False
    shapes = [[kind for line in body for kind in _kinds(line)] for body in (ours, theirs)]
    return SequenceMatcher(None, shapes[0], shapes[1], autojunk=False).ratio() >= ALIKE


def returns_nothing(function: Function) -> bool:
    """Whether its code plainly has no way to return a true value."""
    body = _body(function)
    if body is None:
        return False
    nodes = [node for line in body for node in ast.walk(line)]
    values = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    return all(isinstance(value, ast.Constant) and not value.value for value in values)


def _body(function: Function) -> list[ast.stmt] | None:
    """Its statements, less the docstring. None if it is no `def` whose source can be read."""
    try:
        (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return None
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return None
    return node.body[1:] if ast.get_docstring(node) else node.body


def _kinds(node: ast.AST) -> Iterator[str]:
    if not isinstance(node, ast.expr_context):
        yield type(node).__name__
        for child in ast.iter_child_nodes(node):
            yield from _kinds(child)
