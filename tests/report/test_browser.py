"""The page as a real browser lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from auction_core._tasks.tagging.generated import generated_corpus

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
# A report allows no script of its own, so an outer page frames it and measures it.
MEASURE = """
<pre id="found"></pre>
<script>
function measure(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  const mark = page.querySelector("mark");
  return {
    images: [...page.images].map(image => image.complete && image.naturalWidth > 0),
    overflow: root.scrollWidth - root.clientWidth,
    scripts: page.scripts.length,
    lost: [...page.links].filter(a => !page.querySelector(a.getAttribute("href"))).length,
    mark: mark && frame.contentWindow.getComputedStyle(mark).backgroundColor,
  };
}
const pages = document.getElementsByTagName("iframe");
onload = () => found.textContent = JSON.stringify([...pages].map(measure));
</script>
"""


@pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
def test_every_plot_loads_and_nothing_spills_on_a_desk_or_a_phone(tagger, awkward, tmp_path):
    tagger.model.report(tmp_path / "tagger.html", data=generated_corpus(20, seed=1))
    awkward[0].report(tmp_path / "awkward.html", data=awkward[1])
    sources = [(tmp_path / name).read_text("utf-8") for name in ("tagger.html", "awkward.html")]
    frames = [
        f'<iframe width="{width}" srcdoc="{html.escape(source)}"></iframe>'
        for source in sources
        for width in (1200, 390)
    ]
    outer = tmp_path / "outer.html"
    outer.write_text("<meta charset=utf-8>" + "".join(frames) + MEASURE, "utf-8")
    command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, outer.as_uri()], capture_output=True, check=True, timeout=300)
    pages = json.loads(re.search(rb'<pre id="found">(.*?)</pre>', done.stdout)[1])
    marks = [page.pop("mark") for page in pages]
    sound = {"overflow": 0, "scripts": 0, "lost": 0}
    assert pages == [sound | {"images": [True] * count} for count in (6, 6, 7, 7)]
    assert marks[0] not in (None, "rgba(0, 0, 0, 0)", "rgb(255, 255, 0)")
