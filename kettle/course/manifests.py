"""The lists of each file's hash as it was shipped, by which `init` tells what was edited.

Every download replaces the list at the top of the kit. So each lesson has a list of its own too,
which only a download of that lesson replaces.
"""

from __future__ import annotations

import json
from collections import defaultdict
from hashlib import sha256
from pathlib import Path, PurePosixPath

from ..cli.picking import Files
from ..jsontext import read_json
from .lessons import Lesson, needed_by

MANIFEST = ".kit-files.json"


def manifests_for(files: Files, lessons: list[Lesson]) -> Files:
    """The lists that go with a download of these lessons."""
    hashes = _hashes(files, lessons[0].kit)
    manifests = {MANIFEST: manifest_bytes(hashes)}
    for lesson in lessons:
        # The lessons that it needs may have no download of their own here, so it lists them too.
        folders = tuple(f"modules/{each.name}/" for each in (lesson, *needed_by([lesson])))
        own = {name: found for name, found in hashes.items() if name.startswith(folders)}
        manifests[f"modules/{lesson.name}/{MANIFEST}"] = manifest_bytes(own)
    return manifests


def _hashes(files: Files, kit: Path) -> dict[str, str]:
    hashes = {name: sha256(content).hexdigest() for name, content in files.items()}
    if not (kit / MANIFEST).exists():
        return hashes
    # We are copying a learner's own kit. What they changed in it must not pass as shipped.
    shipped = shipped_hashes(kit)
    return {
        name: found if found in shipped[name] else min(shipped[name])
        for name, found in hashes.items()
        if name in shipped
    }


def shipped_hashes(kit: Path) -> dict[str, set[str]]:
    """Every hash that a list gives for each file. Downloads of two releases may differ."""
    hashes = defaultdict(set)
    for path in (kit / MANIFEST, *kit.glob(f"modules/*/{MANIFEST}")):
        for name, found in read_manifest(path).items():
            hashes[name].add(found)
    return dict(hashes)


def read_manifest(path: Path) -> dict[str, str]:
    return dict(read_json(path).get("files", {})) if path.exists() else {}


def manifest_bytes(hashes: dict[str, str]) -> bytes:
    return json.dumps({"version": 1, "files": dict(sorted(hashes.items()))}, indent=1).encode()


def is_manifest(name: str) -> bool:
    return PurePosixPath(name).name == MANIFEST
