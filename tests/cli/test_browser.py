"""Reports as headless Chromium lays them out. `./dev check --full` runs this."""

import html
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, run
from pages import Page, write_hostile_report
from tabular import HOUSES, TRAIN_HOUSES, write_table

# A window cannot be as narrow as a phone, but a frame can.
FRAME = """<!doctype html><pre></pre><iframe width="%d" srcdoc="%s" onload="
    const page = this.contentDocument, root = page.documentElement;
    document.querySelector('pre').textContent = JSON.stringify({
        overflow: root.scrollWidth - root.clientWidth,
        title: page.title,
        sections: [...page.querySelectorAll('main > section')].map(section => section.id),
        pictures: [...page.images].map(image => image.naturalWidth),
        ink: getComputedStyle(page.body).color,
        paper: getComputedStyle(page.body).backgroundColor,
    })"></iframe>"""


def write_digits_report():
    digits = ROOT / "examples" / "data" / "digits20-test"
    data = f"{digits}-images.idx.gz --labels {digits}-labels.idx.gz"
    run(f"train {data} -o model --epochs 2 --report page.html")


def write_houses_report():
    write_table("houses.csv", HOUSES)
    run(f"{TRAIN_HOUSES} --report page.html")


def lay_out(width, dark):
    page = html.escape(Path("page.html").read_text(encoding="utf-8"))
    Path("frame.html").write_text('<meta charset="utf-8">' + FRAME % (width, page), "utf-8")
    options = ["--headless", "--no-sandbox", "--user-data-dir=profile", "--dump-dom"]
    options += ["--disable-background-networking"]
    options += [f"--blink-settings=preferredColorScheme={0 if dark else 1}"]
    command = ["chromium", *options, Path("frame.html").resolve().as_uri()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", result.stdout)[1]))


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.parametrize(("width", "dark"), [(360, True), (1200, False)])
@pytest.mark.parametrize("write", [write_digits_report, write_houses_report, write_hostile_report])
def test_a_report_fits_the_screen_and_shows_all_that_it_holds(write, width, dark):
    write()
    source = Page(Path("page.html").read_text(encoding="utf-8"))
    seen = lay_out(width, dark)
    assert seen["overflow"] == 0
    assert seen["title"] in ("model", "<script>")
    assert seen["sections"] == [place for place, tag, _ in source.elements if tag == "section"]
    assert seen["pictures"] == [20] * len(source.find("mistakes", "img"))
    assert bool(seen["pictures"]) == (write is write_digits_report)
    contrast = brightness(seen["ink"]) - brightness(seen["paper"])
    assert contrast > 150 if dark else contrast < -150
