"""Turns bytes into text by their label, as the WHATWG Encoding Standard says. It never guesses.

Mail programs write `iso-8859-1` and then use a euro sign, which only Windows' larger set has. So
the standard, which browsers follow, reads several labels as the larger set.
"""

from __future__ import annotations

import codecs
import re

LARGER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
    "euc_kr": "cp949",
}
# The standard's labels that Python does not know, under Python's name for what they mean.
OTHER_LABELS = {
    "utf-8": "unicode-1-1-utf-8 unicode11utf8 unicode20utf8 x-unicode20utf8",
    "utf-16": "csunicode iso-10646-ucs-2 ucs-2 unicode unicodefeff",
    "utf-16-be": "unicodefffe",
    "iso8859-6": "csiso88596e csiso88596i iso-8859-6-e iso-8859-6-i",
    "iso8859-7": "sun_eu_greek",
    "iso8859-8": "csiso88598e csiso88598i iso-8859-8-e iso-8859-8-i logical visual",
    "iso8859-15": "csisolatin9",
    "koi8-r": "koi koi8",
    "koi8-u": "koi8-ru",
    "mac-roman": "csmacintosh mac x-mac-roman",
    "mac-cyrillic": "x-mac-cyrillic x-mac-ukrainian",
    "cp874": "dos-874 windows-874",
    "gbk": "csgb2312 gb_2312 gb_2312-80 x-gbk",
    "big5": "cn-big5 x-x-big5",
    "euc_jp": "cseucpkdfmtjapanese x-euc-jp",
    "shift_jis": "windows-31j x-sjis",
    "euc_kr": "cseuckr csksc56011987 iso-ir-149 ks_c_5601-1989 ksc_5601 windows-949",
}
ALIASES = {label: name for name, labels in OTHER_LABELS.items() for label in labels.split()}
ALIASES.update({f"iso8859{number}": f"iso8859-{number}" for number in range(1, 16)})
ALIASES.update({f"x-cp{number}": f"cp{number}" for number in range(1250, 1259)})


def codec_for(label: str) -> str:
    """Python's name for a label, or a LookupError. One that only Python knows, as utf-7, works."""
    label = label.strip().lower()
    if "punycode" in label or "idna" in label:  # Python knows them, and can take hours
        raise LookupError(f"unknown encoding: {label}")
    name = codecs.lookup(ALIASES.get(label, label)).name
    return LARGER.get(name, name)


def decode(data: bytes, label: str) -> str:
    codec = codec_for(label)
    return data.decode(codec, "kettle-gbk-euro" if codec == "gb18030" else "replace")


def _gbk_euro(error: UnicodeError) -> tuple[str, int]:
    """Chinese Windows writes the euro sign as one byte, which Python's codec lacks."""
    assert isinstance(error, UnicodeDecodeError)
    return "€" if error.object[error.start] == 0x80 else "\ufffd", error.start + 1


codecs.register_error("kettle-gbk-euro", _gbk_euro)


def with_known_labels(header: str) -> str:
    """A header whose encoded words, as =?iso-8859-1?q?=80?=, name the codec that reads them."""

    def relabel(word: re.Match[str]) -> str:
        try:
            return f"=?{codec_for(word[1])}"
        except (LookupError, ValueError):
            return word[0]

    return re.sub(r"=\?([\w.:-]+)(?=(?:\*[\w-]*)?\?[bBqQ]\?[^?]*\?=)", relabel, header)


def clean(text: str) -> str:
    """One kind of line end, and no half characters, which a few character sets can produce."""
    return re.sub(r"\r\n?", "\n", text).encode("utf-8", "replace").decode()
