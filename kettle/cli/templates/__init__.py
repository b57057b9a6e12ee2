"""Folders of files to start from. In each .tmpl file, @@name@@ stands for a value."""

from __future__ import annotations

import re
from pathlib import Path

from ..picking import Files, pick


def render(template: Path, **values: str) -> Files:
    """The files of one template folder, filled in and without their .tmpl ending."""
    return {
        name.removesuffix(".tmpl"): re.sub(
            r"@@(\w+)@@", lambda m: values[m[1]], text.decode()
        ).encode()
        for name, text in pick(template).items()
    }
