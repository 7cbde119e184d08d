"""Contributions sum to the linear predictor, and are the Shapley values that the manual says."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from shipping.samples import later

from auction_core import Auction, Model

SAVED = Path(__file__).parents[1] / "release" / "saved"
pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


def linear_predictor(model, data):
    """Probabilities would round to 0 and 1 on the wildest rows."""
    scores = np.sort(model._scores(model._load(data)))
    return scores[:, 0] if scores.shape[1] == 1 else scores[:, -1] - scores[:, -2]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_contributions_sum(models, classes):
    frame = later(2000, seed=classes)
    frame[["x", "u"]] *= np.random.default_rng(classes).lognormal(0, 2, (2000, 2))
    total = models[classes].contributions(frame).sum(axis=1)
    np.testing.assert_allclose(total, linear_predictor(models[classes], frame), atol=1e-8)


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("1-table", {"x": 1.5, "z": -1.0, "kind": "b"}),
        ("2-table-boosted", {"x": 0.6, "z": 0.7, "kind": "k7"}),
        ("2-table-boosted", {"x": -0.6, "z": 0.4, "kind": "new"}),
    ],
)
def test_they_are_shapley_values_from_the_typical_row(name, row):
    model = Model.load(SAVED / f"{name}.model")
    model = type(model)(replace(model._record, clip=None))
    typical = model._record.census.typical
    assert abs(typical["x"]) < 0.2 and abs(typical["z"]) < 0.2 and typical["kind"]

    def score(own):
        return model.predict({name: [(row if name in own else typical)[name]] for name in row})[0]

    found = model.contributions({name: [value] for name, value in row.items()}).iloc[0]
    assert found["(baseline)"] == pytest.approx(score(()))
    for name in row:
        befores = [order[: order.index(name)] for order in permutations(row)]
        gains = [score((*before, name)) - score(before) for before in befores]
        assert found[name] == pytest.approx(np.mean(gains))


def test_the_contributions_of_trees_sum():
    model, rng = Model.load(SAVED / "2-table-boosted.model"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(0, 0.7, (500, 2)), columns=["x", "z"])
    frame["kind"] = [f"k{at}" for at in rng.integers(33, size=500)]
    np.testing.assert_allclose(
        model.contributions(frame).sum(axis=1), model.predict(frame), atol=1e-9
    )


def test_a_row_is_explained_alike_in_any_batch(models):
    frame = later(30)
    alone = models[3].contributions(frame[20:21])
    pd.testing.assert_frame_equal(alone, models[3].contributions(frame)[20:21])
    assert models[3].contributions(frame[:0]).shape == (0, alone.shape[1])


def test_a_clipped_score_is_shared_in_proportion():
    model = Model.load(SAVED / "1-table-wide.model")
    free, row = type(model)(replace(model._record, clip=None)), {"x0": [2e6], "x7": [-1e6]}
    (cut,), (whole,) = (each.contributions(row).to_numpy() for each in (model, free))
    assert cut.sum() == pytest.approx(model.predict(row)[0]) and abs(whole.sum()) > 1e5
    assert cut[0] == whole[0] and cut[1] / cut[2] == pytest.approx(whole[1] / whole[2])


def test_an_exposure_is_a_part_of_its_own():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=300), "years": rng.uniform(1, 3, 300)})
    frame["claims"] = rng.poisson(frame.years * np.exp(frame.a))
    config = {"task": "table", "model": {"family": "poisson"}}
    model = Auction(config | {"data": {"exposure": "years", "force": ["a"]}}).fit(frame)
    found = model.contributions(frame)
    assert list(found) == ["(baseline)", "(offset)", "a"]
    np.testing.assert_allclose(np.exp(found.sum(axis=1)), model.predict(frame))


def test_the_command_writes_each_row_back_with_its_reasons(auction, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"=debt": np.arange(201) % 3 * 10, "area": ["a", "a", "a", "b"] * 50 + ["a"]}
    )
    frame["loss"] = 2 * frame["=debt"] - 5 * (frame.area == "b") + rng.normal(size=201) / 1000
    config = {"task": "table", "data": {"force": ["=debt", "area"]}, "model": {"shrinkage": False}}
    Auction(config).fit(frame).save(model := tmp_path / "model")
    (data := tmp_path / "new.csv").write_text("id,=debt,area\n007,20,b\n008,10,a\n")
    out = tmp_path / "out.csv"
    assert auction("explain", model, data, "-o", out)[0] == 0
    first, typical = pd.read_csv(out, dtype={"id": str}).to_dict("records")
    assert first["id"] == "007"
    assert first["reason_1"] == "'=debt = 20 (typical: 10) raises loss by 20"
    assert first["reason_2"] == "area = b (typical: a) lowers loss by 5"
    parts = [first[name] for name in ("baseline", "contribution(=debt)", "contribution(area)")]
    assert parts == pytest.approx([20, 20, -5], abs=0.01)
    assert first["score"] == pytest.approx(sum(parts)) == pytest.approx(first["prediction"])
    assert pd.isna(typical["reason_1"])
    assert auction("explain", model, data, "-o", data)[0] == 1


def test_many_classes_are_explained_against_the_runner_up(models):
    frame = later(20)
    second, best = np.array(models[3].labels)[models[3].predict_proba(frame)[0].argsort()[-2:]]
    assert f"the log-odds of {best} against {second} by" in models[3].reasons(frame, count=1)[0][0]
