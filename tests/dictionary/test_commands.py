import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.decomposition import PCA
from typer.testing import CliRunner

from auction_core import AuctionWarning, ConfigError, DataError
from featurizers import AttributeDictionary
from featurizers.dictionary import plots
from featurizers.dictionary.commands import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_from_text_to_neighbors_plot_and_export(text_file, classes, tmp_path):
    counts, direct, staged = (tmp_path / name for name in ("a.counts", "a.dict", "b.dict"))
    run("build", text_file, "--rank", 4, "-o", direct)
    run("count", text_file, "-o", counts)
    run("build", counts, "--rank", 4, "-o", staged)
    assert staged.read_bytes() == direct.read_bytes()

    run("export", direct, "-o", tmp_path / "a.vec")
    for source in (direct, tmp_path / "a.vec"):
        lines = run("neighbors", source, "Walked", "--count", 9).splitlines()
        assert {line.split()[1] for line in lines} == set(classes["verb"]) - {"walked"}

    run("plot", direct, "--group", "few=the,Ana", "--spectrum", "-o", tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_an_input_is_never_overwritten(text_file):
    with pytest.raises(DataError, match="one of the inputs"):
        run("build", text_file.parent, "-o", text_file)


def test_the_commands_import_nothing_heavy():
    code = "import sys, featurizers.dictionary.commands; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "polars", "scipy", "matplotlib"} & set(modules)


@pytest.mark.parametrize("name", ["speech", "names", "numbers"])
def test_no_labels_overlap(name):
    figure = AttributeDictionary.english().plot(plots.parse_groups([name]))
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in figure.axes[0].texts]
    assert len(boxes) > 15
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_words_stay_text_and_unknown_ones_are_named():
    dictionary = AttributeDictionary.build([["a", r"$\x$", "b", "7", "c", "a"]])
    with pytest.warns(AuctionWarning, match="lacks them: zebra"):
        figure = dictionary.plot({r"$\y$": [r"$\x$", "1", "2", "zebra"]})
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.axes[0].texts] == [r"$\x$", "1, 2"]
    with pytest.raises(ConfigError, match="NAME=WORD"):
        plots.parse_groups(["colours"])


def test_the_projection_is_pca():
    vectors = np.random.default_rng(0).normal(size=(20, 6))
    places, shares = plots.project(vectors)
    pca = PCA(2)
    np.testing.assert_allclose(np.abs(places), np.abs(pca.fit_transform(vectors)))
    np.testing.assert_allclose(shares, pca.explained_variance_ratio_)
