"""Results that would mislead if they came with no word, or in another form."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import estimator_checks

from auction_core import Auction, AuctionClassifier, AuctionFeatures, AuctionWarning
from auction_core._cli.main import main

RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}


@pytest.mark.parametrize("odd", [None, "once"])
def test_one_odd_cell_of_a_forced_factor_leaves_the_errors_as_they_were(odd):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"zone": rng.choice(list("aabbc"), 300), "y": rng.random(300) < 0.5})

    def errors():
        model = Auction({"task": "table", "data": {"force": "zone"}}).fit(frame)
        return model._record.estimates.errors

    clean, frame.loc[0, "zone"] = errors(), odd
    np.testing.assert_allclose(errors(), clean, rtol=0.02)


def test_rows_without_history_are_counted():
    x = np.random.default_rng(0).normal(size=60)
    frame = pd.DataFrame({"t": range(60), "x": x, "y": np.roll(x, 1) + np.cos(9 * x) / 9})
    past = {"inputs": {"use": "lags", "options": {"time": "t", "lags": [1]}}}
    with pytest.warns(AuctionWarning, match="1 of 60 rows have no history for a lag of 1"):
        model = Auction(RAW | {"features": past}).fit(frame)
    with pytest.warns(AuctionWarning, match="1 of 2 rows have no history"):
        model.predict(frame[-2:])


def test_a_small_score_keeps_its_digits(tmp_path, capsys):
    pd.DataFrame({"x": range(8), "y": [3e-6, -1e-6, 1e-6, -3e-6] * 2}).to_csv(
        data := tmp_path / "a.csv"
    )
    Auction({"task": "table"}).fit(data).save(tmp_path / "model")
    with pytest.raises(SystemExit):
        main(["evaluate", str(tmp_path / "model"), str(data)])
    assert "2.236e-06" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_the_names_of_the_outputs_follow_those_of_the_inputs():
    for check in ("", "_pandas"):
        name = f"check_transformer_get_feature_names_out{check}"
        getattr(estimator_checks, name)("AuctionFeatures", AuctionFeatures(RAW))
    x = np.random.default_rng(0).normal(size=(80, 3))
    fitted = AuctionFeatures(RAW).fit(x, x[:, 1] + np.cos(9 * x[:, 0]) / 9)
    assert fitted.get_feature_names_out(["a", "b", "c"]).tolist() == ["b"]


def test_statsmodels_names_the_classes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 1))
    y = np.array(["low", "mid", "top"])[np.digitize(x[:, 0] + rng.normal(size=200), [-1, 1])]
    results = AuctionClassifier(RAW).fit(x, y).to_statsmodels()
    assert list(results.params) == list(results.pvalues) == ["mid", "top"]
    assert list(results.predict(results.model.data.orig_exog)) == ["low", "mid", "top"]
