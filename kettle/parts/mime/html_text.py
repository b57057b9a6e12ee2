"""The words of an HTML page, line by line."""

from __future__ import annotations

from html.parser import HTMLParser

LINE_BREAKERS = {"br", "p", "div", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote"}
LINE_BREAKERS |= {"hr", "pre", "dt", "dd", "table", "section", "article", "header", "footer"}


def without_tags(html: str) -> str:
    reader = _HtmlText()
    # The last tag pushes out the text before it. close() would too, but on tags that are
    # left open it takes time in proportion to the square of their number.
    reader.feed(html + "<br>")
    lines = (" ".join(line.split()) for line in "".join(reader.pieces).split("\n"))
    return "\n".join(filter(None, lines))


class _HtmlText(HTMLParser):
    """Keeps text that a style hides: a model that is given it reads it, and so should the log."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.in_code = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.in_code = tag in ("script", "style", "title")

    def handle_endtag(self, tag: str) -> None:
        self.in_code = False
        self.pieces.append("\n" if tag in LINE_BREAKERS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self.in_code:
            self.pieces.append(data.replace("\n", " "))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skip `<![anything]>` as a browser does. Python raises on a word that it does not know."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1
