"""Reads a report, and makes one whose every name is an attack on the page."""

from html.parser import HTMLParser
from pathlib import Path

import numpy as np
from harness import run
from tabular import AREAS, BRIEFLY, ROWS, write_table

HOSTILE = [
    "<script>document.title='run'</script>",
    '"><img src=x onerror=alert(1)>',
    "</table></bdi></svg>&amp;<!--",
    "' style='x\u202e\x1b[2J",
]


class Page(HTMLParser):
    """Keeps every element and, by the nearest id, the text and the rows of tables."""

    def __init__(self, text):
        super().__init__()
        self.elements, self.text, self.rows = [], {}, {}
        self.place, self.in_cell = "top", False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.place = dict(attrs).get("id", self.place)
        self.elements.append((self.place, tag, dict(attrs)))
        if tag == "tr":
            self.rows.setdefault(self.place, []).append([])
        if tag in ("td", "th"):
            self.rows[self.place][-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        self.in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text[self.place] = self.text.get(self.place, "") + data
        if self.in_cell:
            self.rows[self.place][-1][-1] += data

    def find(self, place, tag):
        return [found[2] for found in self.elements if found[:2] == (place, tag)]

    def assert_inert(self):
        for _, tag, attributes in self.elements:
            assert tag not in ("script", "link", "a", "iframe")
            assert not any(name.startswith("on") for name in attributes)
            assert attributes.get("src", "data:").startswith("data:")


def read_page(path="page.html"):
    return Page(Path(path).read_text(encoding="utf-8"))


def write_hostile_report():
    names = np.array(HOSTILE)
    random = np.random.default_rng(3)
    columns = {HOSTILE[0]: AREAS, **{name: random.choice(names, ROWS) for name in HOSTILE[1:]}}
    write_table("<b>.csv", {**columns, "kind": random.choice(names, ROWS)})
    run(f"train <b>.csv --target kind {BRIEFLY} -o <script> --epochs 2 --report page.html")
