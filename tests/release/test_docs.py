"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction
from auction_core._cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Tests of their own run these pages' examples, and compare what the pages show.
ELSEWHERE = {"tutorial", "documents", "senses", "cloze"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def pages_with(language):
    chosen = [page for page in PAGES if page.stem not in ELSEWHERE and blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Generated stand-ins for the files that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    with pytest.raises(SystemExit):
        main(["demo", "-o", str(folder / "demo")])
    for name in ("train.conll", "test.conll"):
        shutil.copy(folder / "demo" / name, folder)
    rng = np.random.default_rng(0)
    debt, county = rng.normal(size=600), rng.integers(0, 100, 600)
    loans = {"debt": debt, "county": county, "defaulted": (debt + rng.normal(size=600) > 1) * 1}
    pd.DataFrame(loans).to_csv(folder / "loans.csv", index=False)
    (folder / "loans.yaml").write_text(blocks(ROOT / "docs" / "config.md", "yaml")[0])
    (folder / "cities.txt").write_text("Oslo\n")
    return folder


@pages_with("python")
def test_python_examples_run(page, files, monkeypatch):
    monkeypatch.chdir(files)
    names = {}
    exec("".join(blocks(page, "python")), names)
    assert len(names) > 1


@pages_with("yaml")
def test_whole_configs_are_valid(page, files):
    for text in blocks(page, "yaml"):
        if "task:" in text and "acme." not in text and "example." not in text:
            (files / "example.yaml").write_text(text)
            assert Auction.from_yaml(files / "example.yaml")._plan.entrants


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
