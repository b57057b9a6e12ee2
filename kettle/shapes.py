"""A shape says which JSON a type accepts, and how that JSON becomes the Python value."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from .errors import ToolError, report_bug
from .model import Schema
from .schema import violation


class Shape(NamedTuple):
    """`build` is given JSON that fits `schema`. It returns a new value, or raises ValueError."""

    schema: Schema
    build: Callable[[Any], Any]

    def read(self, value: Any, name: str) -> Any:
        """Validate `value` and build it. The message of a ValueError is meant for the model."""
        if problem := violation(value, self.schema, name):
            raise ValueError(problem)
        try:
            return self.build(value)
        except (ValueError, ToolError) as error:
            raise ValueError(f"{name} cannot be used: {str(error).rstrip('.')}") from None
        except RecursionError:
            raise ValueError(f"{name} must not be nested so deeply") from None
        except Exception:  # a class's own code ran, and its message may hold paths or secrets
            report_bug(f"a class that the {name} became")
            raise ValueError(f"{name} cannot be used, because of an internal error") from None
