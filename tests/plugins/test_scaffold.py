"""`auction new-plugin`."""

import json

import numpy as np
import pandas as pd
import pytest

AUCTION = "-c", "from auction_core._cli.main import main; main()"


def test_a_new_plugin_installs_passes_its_tests_and_wins(auction, install, tmp_path):
    folder = tmp_path / "Acme-credit"
    assert auction("new-plugin", folder)[0] == 0
    python = install(folder)
    assert "2 passed" in python("-m", "pytest", "-p", "no:hypothesispytest", cwd=folder)

    x, noise = np.random.default_rng(1).uniform(-1, 1, (2, 500))
    pd.DataFrame({"x": x, "y": (abs(x) < 0.2) + noise}).to_csv(tmp_path / "t.csv", index=False)
    model = tmp_path / "t.model"
    python(
        *AUCTION, "fit", tmp_path / "t.csv", "--config", folder / "Acme-credit.yaml", "-o", model
    )
    shown = json.loads(python(*AUCTION, "show", model, "--json"))
    assert "bands" in {term["expert"] for term in shown["terms"]}
    assert shown["plugins"]["Acme-credit"] == "0.1.0"


@pytest.mark.parametrize(
    "name", ["2fast", "a b", "a--b", "naïve", "class", "json", "experts", "sklearn"]
)
def test_a_name_that_would_not_import_is_refused(auction, tmp_path, name):
    status, _, err = auction("new-plugin", tmp_path / name)
    assert status == 1
    assert repr(name) in err
    assert not any(tmp_path.iterdir())


def test_nothing_is_written_over(auction, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "README.md").write_text("precious")
    status, _, err = auction("new-plugin", folder)
    assert (status, "is there already" in err) == (1, True)
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]
