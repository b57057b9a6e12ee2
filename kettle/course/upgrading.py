"""Brings a kit's folder up to date, and leaves alone every file that its owner has edited.

The kit's manifests hold each file's hash as it was shipped. A file that still has such a hash is
ours to replace or remove. Any other file is the learner's.
"""

from __future__ import annotations

import json
import shutil
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..cli.picking import Files, write_whole
from .answers import FILE as ANSWERS
from .keeping import MARKER
from .manifests import is_manifest, manifest_bytes, read_manifest, shipped_hashes


class Changes(NamedTuple):
    """The names of the files that an upgrade wrote, kept as edited, and removed."""

    written: list[str]
    kept: list[str]
    removed: list[str]


def upgrade(folder: Path, release: Files) -> Changes:
    """Make `folder` hold the files of `release`. If this is cut off, a second call finishes it."""
    shipped = shipped_hashes(folder)
    manifests = [name for name in release if is_manifest(name)]
    markers = [name for name in release if name.endswith(f"/{MARKER}")]  # we replace nobody's work
    files = {name: release[name] for name in release if name not in manifests + markers}
    on_disk = _hashes_on_disk(folder, [*files, *shipped])
    edited = {name for name, found in on_disk.items() if found not in shipped.get(name, ())}
    differing = [name for name in files if on_disk.get(name) != sha256(files[name]).hexdigest()]
    written = [name for name in differing if name not in edited]
    kept = [name for name in differing if name in edited]
    removed = [name for name in _dropped(on_disk, files, kept) if name not in edited]

    for name in written:
        write_whole(folder / name, files[name])
    for name in removed:
        _remove(folder / name)
    # The manifests come last, because until now the old ones told us which files are ours.
    left = set(on_disk) - set(removed)
    for manifest in manifests:
        hashes = {n: found for n, found in read_manifest(folder / manifest).items() if n in left}
        hashes.update(json.loads(release[manifest])["files"])
        write_whole(folder / manifest, manifest_bytes(hashes))
    return Changes(written, kept, removed)


def _hashes_on_disk(folder: Path, names: list[str]) -> dict[str, str]:
    """The hashes of those files that exist. A name that leads out of the folder is passed over."""
    inside = [name for name in set(names) if not Path(name).anchor and ".." not in Path(name).parts]
    paths = {name: folder / name for name in sorted(inside) if (folder / name).is_file()}
    return {name: sha256(path.read_bytes()).hexdigest() for name, path in paths.items()}


def _dropped(on_disk: dict[str, str], files: Files, kept: list[str]) -> list[str]:
    """The files that an earlier release had and this one has not.

    A download may hold only one lesson, or no solutions, so a file that it lacks counts as
    dropped only if the download has that part of the kit. A starter that the learner has edited
    stays whole, because their files may import the others.
    """
    parts = {_part_of(name) for name in files}
    parts -= {_part_of(name) for name in kept if _part_of(name).endswith("/starter")}
    return [name for name in on_disk if name not in files and _part_of(name) in parts]


def _part_of(name: str) -> str:
    """The part of the kit that a file belongs to, such as kettle or modules/01-intro/data."""
    steps = name.split("/")
    if steps[0] != "modules":
        return steps[0]
    if steps[-1] == ANSWERS:  # a download has the answers only if it has the solution
        return "/".join([*steps[:2], "solution"])
    return "/".join(steps[:-1][:3])


def _remove(path: Path) -> None:
    """Remove a file, and each folder above it that is left with nothing but Python's cache."""
    path.unlink()
    for folder in path.parents:
        if any(entry.name != "__pycache__" for entry in folder.iterdir()):
            break
        shutil.rmtree(folder)
