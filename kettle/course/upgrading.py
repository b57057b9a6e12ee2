"""Brings a kit's folder up to date, and leaves alone every file that its owner has edited.

The kit's manifest holds each file's hash as it was shipped. A file that still has that hash is
ours to replace or remove. Any other file is the learner's.
"""

from __future__ import annotations

import json
import shutil
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..cli.picking import Files
from .answers import FILE as ANSWERS
from .downloads import MANIFEST, manifest_bytes, shipped_hashes


class Changes(NamedTuple):
    """The names of the files that an upgrade wrote, kept as edited, and removed."""

    written: list[str]
    kept: list[str]
    removed: list[str]


def upgrade(folder: Path, release: Files) -> Changes:
    """Make `folder` hold the files of `release`. If this is cut off, a second call finishes it."""
    shipped = shipped_hashes(folder)
    files = {name: content for name, content in release.items() if name != MANIFEST}
    on_disk = _hashes_on_disk(folder, [*files, *shipped])
    edited = {name for name, found in on_disk.items() if found != shipped.get(name)}
    differing = [name for name in files if on_disk.get(name) != sha256(files[name]).hexdigest()]
    written = [name for name in differing if name not in edited]
    kept = [name for name in differing if name in edited]
    removed = [name for name in _dropped(on_disk, files, kept) if name not in edited]

    for name in written:
        _write_whole(folder / name, files[name])
    for name in removed:
        _remove(folder / name)
    # The manifest comes last, because until now the old one told us which files are ours.
    hashes = {name: shipped[name] for name in shipped if name in on_disk and name not in removed}
    hashes.update(json.loads(release[MANIFEST])["files"])
    _write_whole(folder / MANIFEST, manifest_bytes(hashes))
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


def _write_whole(path: Path, content: bytes) -> None:
    """Write under another name first. On a full disk, half a file would later pass as an edit."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None


def _remove(path: Path) -> None:
    """Remove a file, and each folder above it that is left with nothing but Python's cache."""
    path.unlink()
    for folder in path.parents:
        if any(entry.name != "__pycache__" for entry in folder.iterdir()):
            break
        shutil.rmtree(folder)
