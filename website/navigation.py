"""The site's menu. Its order is also the order of the Previous and Next links."""

from __future__ import annotations

import json
from collections.abc import Collection

from kettle.course.lessons import Lesson

# The pages of docs/ in the order of reading. A name without a page is passed over.
MANUAL = {
    "The basics": ["runtime", "tools", "policy", "runs", "viewer"],
    "Real models": ["installing", "local-models", "recordings", "going-live"],
    "Building and testing": ["your-own-agent", "drill", "evals"],
    "Putting it to work": ["workdirs", "approvals", "hosting", "your-application"],
    "Other programs": ["mcp", "guard", "mcp-client"],
    "Reference": ["glossary", "formats", "guarantees", "figures"],
    "For teachers": ["teaching", "site", "authoring"],
}


def navigation(lessons: list[Lesson], files: Collection[str]) -> str:
    """The lines to add to zensical.toml."""
    without_code = [f"modules/{lesson.name}/no-code.md" for lesson in lessons]
    sections = {
        "Home": "index.md",
        "Syllabus": "syllabus.md",
        "Downloads": "downloads.md",
        "Lessons": [f"modules/{lesson.name}/index.md" for lesson in lessons],
        "Without code": [name for name in without_code if name in files],
        "Manual": [{part: pages} for part, pages in manual(files).items()],
    }
    return "".join(
        f"\n[[project.nav]]\n{_toml(name)} = {_toml(to)}\n" for name, to in sections.items() if to
    )


def manual(files: Collection[str]) -> dict[str, list[str]]:
    """The pages of each part. Those that MANUAL does not name come last, so that none is lost."""
    pages = {name for name in files if name.startswith("docs/") and name.endswith(".md")}
    parts = {
        part: [f"docs/{name}.md" for name in names if f"docs/{name}.md" in pages]
        for part, names in MANUAL.items()
    }
    parts["More"] = sorted(pages.difference(*parts.values()))
    return {part: found for part, found in parts.items() if found}


def _toml(value: object) -> str:
    """On one line, TOML is written like JSON with = in place of the colon."""
    return json.dumps(value, separators=(", ", " = "), ensure_ascii=False)
