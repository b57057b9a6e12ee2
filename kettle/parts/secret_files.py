"""Tells the files that may hold secrets, by their names and by the keys in them.

The analyst, the downloads, `kettle new` and `submit` all ask here, so they cannot disagree.
"""

from __future__ import annotations

import os
import re
from fnmatch import translate
from functools import lru_cache

KNOWN_NAMES = """
    .env .env[._-]* .envrc .flaskenv *.env .git .hg .svn .ssh .gnupg .aws .azure .kube .docker
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .s3cfg .htpasswd .*_history kubeconfig
    id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore
    *.kdbx *.token *.secret *.secrets *.tfstate *.tfstate.* *.tfvars *.tfvars.json audit*.jsonl*
    *service?account*.json *serviceaccount*.json *adminsdk*.json client_secret*.json
"""
KNOWN_NAME = re.compile("|".join(map(translate, KNOWN_NAMES.split())))

# Other names are judged by their last word: api_key.txt holds a key, and key_points.txt does not.
SURE_WORDS = r"secrets?|credentials?|creds|passwords|passwd"
SURE_WORDS += r"|(?:api|access|auth|root|secret|private)[ _-]?(?:key|token)s?"
WORDS = rf"{SURE_WORDS}|keys?|tokens?|password"
# Only settings and plain text are judged in this way, so secrets.py and token.go stay readable.
ENDINGS = r"txt|json|ya?ml|toml|ini|cfg|conf|csv|xml|properties"
TELLING_NAME = re.compile(
    rf"(?:.*[ ._-])?(?:{WORDS})(?:\..*)?\.(?:{ENDINGS})"
    # With no ending it may be a folder of code, such as token/, so it takes a surer word.
    rf"|(?:.*[ ._-])?(?:{SURE_WORDS})|.*[ ._-]token",
    re.DOTALL,
)

# What editors, file managers and people add to the name of a copy or a variant.
MARKS = r"bak|backup|old|new|orig|save|sw[a-p]|te?mp|copy|local|dev|staging|prod|production"
ADDITIONS = (
    re.compile(r"^(?:\.?#|~\$|copy of )|[~#]$"),
    re.compile(rf"(?:[ ._-]~?(?:{MARKS})| ?\(\d+\)|[ ._~-]?\d{{1,14}}| -|\.)(?=(?:\.\w+)?$)"),
    re.compile(r"^\.|\.txt$"),  # Vim hides its copy, and Notepad adds .txt to any name
)

# The line that opens a key, and the start of the key itself. Code may well mention only the line.
PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,40}[\w+/-]{7}")
API_KEY = re.compile(rb"sk-ant-[\w-]{16}")
SHORTEST_KEY = 12  # a shorter value is a placeholder, such as the manual's "your-key"


@lru_cache(maxsize=1024)  # a search asks about the same folders for every file in them
def is_secret(name: str) -> bool:
    """Whether a file or folder of this name usually holds secrets, or is a copy of such a one."""
    name = name.lower()
    while not (KNOWN_NAME.match(name) or TELLING_NAME.fullmatch(name)):
        plainer = _without_one_addition(name)
        if plainer == name:
            return False
        name = plainer
    return True


def _without_one_addition(name: str) -> str:
    for addition in ADDITIONS:
        if addition.search(name):
            return addition.sub("", name, count=1)
    return name


def has_secret_name(path: str) -> bool:
    """Whether any name in a path with forward slashes is a secret's."""
    return any(is_secret(name) for name in path.split("/"))


def holds_private_key(content: bytes) -> bool:
    """Whether a private key, as SSH, TLS and PGP write them, begins in these bytes."""
    return bool(PRIVATE_KEY.search(content))


def holds_key(content: bytes) -> bool:
    """Whether these bytes hold a private key, an Anthropic key, or the key that is in use."""
    content = content.replace(b"\0", b"")  # PowerShell saves UTF-16, with a NUL after each letter
    in_use = os.fsencode(os.environ.get("ANTHROPIC_API_KEY", "").strip())
    if len(in_use) >= SHORTEST_KEY and in_use in content:
        return True
    return bool(API_KEY.search(content)) or holds_private_key(content)
