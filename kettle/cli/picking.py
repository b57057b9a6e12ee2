"""Which files may leave this computer. An allowlist, so that a stray .env or log never does."""

from __future__ import annotations

import os
from pathlib import Path

from ..parts.secret_files import has_secret_name

Files = dict[str, bytes]  # content by path, with forward slashes

SUFFIXES = {".py", ".json", ".md", ".txt", ".csv", ".eml", ".toml", ".tmpl", ".typed"}
SUFFIXES |= {".html", ".css", ".js", ".svg", ".png", ".recording"}
NAMES = {"Makefile"}
SKIPPED_FOLDERS = {"__pycache__", "_kit", "runs", "venv", "node_modules"}


def pick(folder: Path, prefix: str = "") -> Files:
    """The shippable files under `folder`, each named `prefix` + its path within it."""
    files = pick_with_secrets(folder)
    return {prefix + name: files[name] for name in files if not has_secret_name(name)}


def pick_with_secrets(folder: Path, prefix: str = "") -> Files:
    """Also those named like secrets. A lesson's sample data may have a made-up secrets.json."""
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name not in SKIPPED_FOLDERS]
        for path in (Path(parent, name) for name in names):
            if is_shippable(path):
                files[prefix + path.relative_to(folder).as_posix()] = path.read_bytes()
    return dict(sorted(files.items()))


def is_shippable(path: Path) -> bool:
    allowed = path.name[0] != "." and (path.suffix in SUFFIXES or path.name in NAMES)
    return allowed and path.is_file() and not path.is_symlink()


def write_files(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_whole(path: Path, content: bytes) -> None:
    """Write under another name first. On a full disk, half a file would later pass as an edit."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.unfinished")
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
