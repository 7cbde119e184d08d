"""The HTML page, the plots and the notebook's card."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from report.pages import AWKWARD, RAW, Page

from auction_core import Auction, AuctionWarning, ConfigError, DataError, Model
from auction_core._report import plots, style
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.files import read_archive, write_archive


@pytest.fixture(scope="module")
def numbers():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 200))
    return {"x": x, "z": z, "y": 2 * x + noise}


def test_the_command_reports_on_a_tagger_with_and_without_data(auction, tagger, tmp_path):
    model, data, output = tmp_path / "news.model", tmp_path / "test.conll", tmp_path / "r.html"
    tagger.save(model)
    pairs = [zip(s.tokens, s.tags, strict=True) for s in generated_corpus(5, seed=3)]
    sentences = ["\n".join(map(" ".join, sentence)) for sentence in pairs]
    data.write_text("\n\n".join(["<script> B-ORG\nrose O", *sentences]))

    assert auction("report", model, "-o", output)[0] == 0
    page = Page(output.read_text("utf-8"))
    assert set(page.plots) >= {"run", "effects", "calibration"}
    assert "This is on training data" in page.text
    assert [
        row[2].removesuffix("†").strip() for row in page.tables["terms"][1:]
    ] == tagger.model.terms
    accepted = tagger.model.ledger.query("outcome == 'accepted'").expert.value_counts()
    assert {row[0]: int(row[2]) for row in page.tables["experts"][1:]} == accepted.to_dict()

    assert auction("report", model, "-o", output, "--data", data)[0] == 0
    page = Page(output.read_text("utf-8"))
    assert "confusions" in page.plots
    assert f"{tagger.evaluate(data)['f1']:#.4g}" in page.text
    assert {row[0] for row in page.tables["classes"][1:]} == {"PER", "ORG", "LOC"}
    assert "<script>" in page.text
    assert {"mark", "script"} & {tag for tag, _ in page.tags} == {"mark"}


def test_the_report_never_replaces_its_inputs(auction, numbers, tmp_path):
    Auction(RAW).fit(numbers).save(model := tmp_path / "m.model")
    before = model.read_bytes()
    status, _, err = auction("report", model, "-o", model)
    assert (status, "one of the inputs" in err, model.read_bytes()) == (1, True, before)


def test_awkward_names_stay_text_among_many_classes(awkward, tmp_path):
    model, frame = awkward
    page = Page.of(model, tmp_path, frame)
    assert "script" not in {tag for tag, _ in page.tags}
    assert {row[0] for row in page.tables["classes"][1:]} == set(frame.label)
    assert [row[2] for row in page.tables["terms"][1:]] == model.terms
    assert set(AWKWARD[:3]) <= set(page.plots["run"])
    assert AWKWARD[0] in page.plots["effects"]
    assert "(6 others)" in page.plots["confusions"]
    links = [
        value for _, named in page.tags for key, value in named.items() if key in ("src", "href")
    ]
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.parametrize(("rounds", "drawn"), [(0, set()), (1, {"run", "effects", "shapes"})])
def test_the_shortest_runs(numbers, tmp_path, recwarn, rounds, drawn):
    model = Auction(RAW, settings={"auction.max_rounds": rounds}).fit(numbers)
    recwarn.clear()
    page = Page.of(model, tmp_path, numbers)
    assert set(page.plots) == {"findings", "calibration", "columns", *drawn}
    assert ("there are no terms" in page.text) == (rounds == 0)
    assert not [
        str(w.message) for w in recwarn if issubclass(w.category, UserWarning | RuntimeWarning)
    ]


def test_a_run_that_accepts_nothing(numbers, tmp_path):
    with pytest.warns(AuctionWarning, match="no terms"):
        model = Auction(RAW).fit({"x": numbers["x"], "y": numbers["z"]})
    assert set(Page.of(model, tmp_path).plots) == {"run", "calibration"}
    with pytest.raises(DataError, match="no terms"):
        model.plot("effects")


def test_a_million_rounds_make_a_small_picture_that_keeps_each_acceptance(awkward):
    rng, count, won = np.random.default_rng(0), 1_000_000, [5, 400_000, 400_001, 999_999]
    rounds = {
        "expert": np.arange(count) % 3,
        "outcome": np.isin(np.arange(count), won),
        "bid": 10 ** rng.uniform(-9, -2, count),
        "loss": np.linspace(1, 0.5, count),
        "wealth": rng.random((count, 3)),
    }
    figure = plots.draw("run", replace(awkward[0]._contents(None), rounds=rounds))
    refused, accepted = (dots.get_offsets() for dots in figure.axes[2].collections)
    assert accepted.tolist() == [[at + 1, rounds["bid"][at]] for at in won]
    assert len(refused) < count / 20
    assert len(style.as_svg(figure)) < 1_500_000


def test_the_run_plot_shows_the_ledger(tagger):
    figure, ledger = tagger.model.plot(), tagger.model.ledger
    assert isinstance(figure, Figure)
    loss, wealth, bids, _ = figure.axes
    rounds, losses = loss.lines[0].get_data()
    np.testing.assert_array_equal(losses, ledger.loss[rounds])
    assert rounds[-1] == len(ledger)
    total = ledger.filter(like="wealth.").sum(axis=1)
    assert wealth.dataLim.ymax == pytest.approx(total[rounds].max())
    won = ledger[ledger.outcome == "accepted"]
    assert bids.collections[1].get_offsets().tolist() == np.c_[won.index, won.bid].tolist()


def test_a_plot_that_cannot_be_drawn_says_why(tagger):
    with pytest.raises(ConfigError, match="did you mean 'shapes'"):
        tagger.model.plot("shape")
    with pytest.raises(DataError, match="needs labelled data"):
        tagger.model.plot("confusions")


def test_a_notebook_gets_a_card_and_a_picture(awkward):
    model, _ = awkward
    card = Page(model._repr_html_())
    assert [row[2] for row in card.tables["terms"][1:]] == model.terms[:15]
    assert "script" not in {tag for tag, _ in card.tags}
    assert model.plot("effects")._repr_png_().startswith(b"\x89PNG")


def test_a_damaged_profile_is_our_own_error(awkward, tmp_path):
    model, _ = awkward
    model.save(path := tmp_path / "m")
    meta, arrays, version = read_archive(path, kind="model", version=99)
    meta["parts"]["profile"] = {"effects": [{"size": "big"}]}
    write_archive(path, kind="model", version=version, meta=meta, arrays=arrays)
    with pytest.raises(DataError, match="damaged"):
        Model.load(path)
