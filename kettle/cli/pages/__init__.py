"""A web page in one file, which can load nothing and send nothing."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path

PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
{body}
{script}
</body>
</html>
"""


def page(title: str, body: str, style: str = "", script: str = "") -> str:
    """The whole page, in ASCII. `body` is HTML: pass other people's text through `html.escape`.

    Only base.css, `style` and `script` take effect, so a slip in escaping still runs no code.
    That also rules out `style=` and `onclick=` attributes: draw a bar with <meter> or <svg>.
    """
    style = Path(__file__).with_name("base.css").read_text("ascii") + style
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_fingerprint(style)}; script-src {_fingerprint(script)}"
    )
    script = f"<script>{script}</script>" if script else ""
    whole = PAGE.format(policy=policy, title=escape(title), style=style, body=body, script=script)
    return whole.encode("ascii", "xmlcharrefreplace").decode()


def _fingerprint(code: str) -> str:
    """How a policy names one style or script. It is ASCII: write any other character escaped."""
    return f"'sha256-{b64encode(sha256(code.encode('ascii')).digest()).decode()}'"
