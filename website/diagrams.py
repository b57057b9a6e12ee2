"""Draws a `mermaid` block as an SVG file while the site is built, so no reader loads a script."""

from __future__ import annotations

import json
import re
import textwrap
from hashlib import sha256
from html import escape

from kettle.cli.picking import Files
from kettle.errors import import_extra

LOOK = {
    "fontFamily": "Arial, Helvetica, sans-serif",
    "fontSize": "14px",
    "primaryColor": "#e3f2ef",
    "primaryBorderColor": "#0b6760",
    "primaryTextColor": "#1f2423",
    "lineColor": "#5a625f",
    "edgeLabelBackground": "#ffffff",
    "clusterBkg": "#f7f6f2",
    "clusterBorder": "#c9c5ba",
}
SETTINGS = {"theme": "base", "look": "classic", "layout": "dagre", "themeVariables": LOOK}
WIDE = {"nodeSpacing": 30, "rankSpacing": 30, "padding": 10}
# A phone gets a drawing of its own, since shrinking the wide one would shrink its words too.
NARROW = {
    "nodeSpacing": 12,
    "rankSpacing": 30,
    "padding": 6,
    "diagramPadding": 6,
    "minNodeWidth": 0,
    "wrappingWidth": 80,
}
# The words on an arrow, as in `a -- words --> b` or `a -->|words| b`.
ARROW_WORDS = r'(?P<start> (?:--|-\.|==) |>\|)"?(?P<words>[^"|\n]+?)"?(?P<end> (?:--|\.-|==)>|\|)'
# Smaller words on the arrows keep clear of each other.
STYLE = """<style>
.node rect { rx: 6px; }
text[data-merman-source-classes*="edgeLabel"] { font-size: 13px !important; }
</style>"""


def diagram(source: str) -> tuple[str, Files]:
    """The HTML, and the files that belong beside its page."""
    name = f"diagram-{sha256(source.encode()).hexdigest()[:8]}"
    words = "; ".join(line.strip() for line in source.strip().splitlines()[1:])
    html = (
        '<div class="diagram"><picture>'
        f'<source media="(max-width: 44em)" srcset="{name}-narrow.svg">'
        f'<img src="{name}.svg" alt="Diagram: {escape(words)}"></picture></div>'
    )
    # A chart that runs sideways would not fit the column.
    downwards = re.sub(r"\A(\s*(?:flowchart|graph)) +(?:LR|RL)", r"\1 TD", source)
    wide = _svg(downwards, WIDE)
    narrow = _svg(re.sub(ARROW_WORDS, _in_short_lines, downwards), NARROW)
    return html, {f"{name}.svg": wide.encode(), f"{name}-narrow.svg": narrow.encode()}


def _in_short_lines(arrow: re.Match[str]) -> str:
    lines = textwrap.wrap(arrow["words"], 11, break_long_words=False)
    return f'{arrow["start"]}"{"<br>".join(lines)}"{arrow["end"]}'


def _svg(source: str, spacing: dict[str, int]) -> str:
    mmdr = import_extra("mmdr", "mmdr")
    if "subgraph" in source:  # its title is drawn in the gap above its first box
        spacing = {**spacing, "rankSpacing": 60}
    settings = json.dumps({**SETTINGS, "flowchart": spacing})
    svg: str = mmdr.render(f"%%{{init: {settings}}}%%\n{source}").svg()
    # Without a size of its own, a browser would stretch it.
    width, height = re.findall(r'viewBox="\S+ \S+ (\S+) (\S+)"', svg)[0]
    sized = svg.replace('width="100%"', f'width="{width}" height="{height}"', 1)
    return sized.replace("</svg>", f"{STYLE}</svg>")
