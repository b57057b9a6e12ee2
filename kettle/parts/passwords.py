"""Blanks out the passwords and tokens that stand in an ordinary file, such as settings.py.

Each becomes as many stars as it had bytes, so that every offset into the file stays true.
"""

from __future__ import annotations

import re
from pathlib import Path

from .secret_files import is_secret

MARGIN_BYTES = 600  # more than a name and its value together, so that no page can cut one off
NAME = rb"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)"
# In each pattern, the first group is the secret.
PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        # password = "hunter22", "api_key": "...", token: str = '...'
        NAME + rb"""["']?(?:: ?str)? {0,20}(?::=|=>|[:=]) {0,20}["']([^\s"']{6,300})["']""",
        # A whole line of a settings file. In code, such a line would have spaces around its `=`.
        rb"^[ \t]{0,20}(?:export |- )?[\w.-]{0,60}" + NAME + rb"=([^\s\"'$(),]{6,300})\r?$",
        # In YAML and INI files a bare word could also be code, so it must have a digit in it.
        NAME + rb"(?: =|:) {1,20}((?=\S{0,299}\d)[^\s\"'$()\[\],]{6,300})\r?$",
        rb"://[^\s:/@]{0,100}:([^\s/@]{3,200})@",  # postgres://shop:hunter22@db.example
        rb"\b(?-i:sk-ant-|sk-proj-|[sr]k_live_|whsec_|gh[pousr]_|github_pat_|xox[abprs]-|AKIA)"
        rb"([\w-]{16,300})",
    )
]


def without_passwords(data: bytes) -> bytes:
    """The same bytes, with stars in place of whatever is written like a password or a token."""
    blanked = bytearray(data)
    for pattern in PATTERNS:
        for found in pattern.finditer(data):
            blanked[found.start(1) : found.end(1)] = b"*" * len(found[1])
    return bytes(blanked)


def read_without_passwords(file: Path, offset: int, count: int) -> bytes:
    """Up to `count` bytes of a file, from `offset` on.

    A file with a secret's name is for the caller to refuse whole: stars would not make it safe.
    """
    before = min(offset, MARGIN_BYTES)
    with open(file, "rb") as stream:
        stream.seek(offset - before)
        data = stream.read(before + count + MARGIN_BYTES)
    return (data if is_secret(file.name) else without_passwords(data))[before : before + count]
