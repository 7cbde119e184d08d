"""What the tests of the report share."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}
AWKWARD = ["<script>x()</script>", r"$x$ $\no{$", '_"&amp;', "{{ 7 * 7 }}", "東京\x0b", "w" * 300]


class Page(HTMLParser):
    """A page's tags, its text, the cells of its tables, and the words in each of its plots."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.tables, self.plots = [], "", {}, {}
        self._cell = False
        self.feed(html)

    @classmethod
    def of(cls, model, folder, data=None):
        model.report(folder / "report.html", data=data)
        return cls((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "table":
            self._rows = self.tables[attributes["class"]] = []
        elif tag == "tr":
            self._rows.append([])
        elif tag in ("td", "th"):
            self._rows[-1].append("")
            self._cell = True
        elif tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            words = [node.text for node in svg.iter("{http://www.w3.org/2000/svg}text")]
            self.plots[attributes["id"].removeprefix("plot-")] = words

    def handle_endtag(self, tag):
        self._cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._cell:
            self._rows[-1][-1] += data.strip("\n ")
