"""Draws a `mermaid` block as an SVG file while the site is built, so no reader loads a script."""

from __future__ import annotations

import json
import re
from hashlib import sha256
from html import escape

from kettle.cli.picking import Files
from kettle.errors import import_extra

SETTINGS = {
    "theme": "base",
    "look": "classic",
    "layout": "dagre",
    "flowchart": {"nodeSpacing": 30, "rankSpacing": 30, "padding": 10},
    "themeVariables": {
        "fontFamily": "Arial, Helvetica, sans-serif",
        "fontSize": "15px",
        "primaryColor": "#e3f2ef",
        "primaryBorderColor": "#0b6760",
        "primaryTextColor": "#1f2423",
        "lineColor": "#5a625f",
        "edgeLabelBackground": "#ffffff",
        "clusterBkg": "#f7f6f2",
        "clusterBorder": "#c9c5ba",
    },
}
# Smaller words on the arrows keep clear of each other.
STYLE = """<style>
.node rect { rx: 6px; }
text[data-merman-source-classes*="edgeLabel"] { font-size: 13px !important; }
</style>"""


def diagram(source: str) -> tuple[str, Files]:
    """The HTML, and the file that belongs beside its page."""
    name = f"diagram-{sha256(source.encode()).hexdigest()[:8]}.svg"
    words = "; ".join(line.strip() for line in source.strip().splitlines()[1:])
    html = f'<div class="diagram"><img src="{name}" alt="Diagram: {escape(words)}"></div>'
    # A chart that runs sideways would shrink to fit the column, until nobody could read it.
    downwards = re.sub(r"\A(\s*(?:flowchart|graph)) +(?:LR|RL)", r"\1 TD", source)
    return html, {name: _svg(downwards).encode()}


def _svg(source: str) -> str:
    mmdr = import_extra("mmdr", "mmdr")
    svg: str = mmdr.render(f"%%{{init: {json.dumps(SETTINGS)}}}%%\n{source}").svg()
    # Without a size of its own, a browser would stretch it.
    width, height = re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg)[0]
    sized = svg.replace('width="100%"', f'width="{width}" height="{height}"', 1)
    return sized.replace("</svg>", f"{STYLE}</svg>")
