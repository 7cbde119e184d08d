"""Small and wide tables: the remainder, and the power that a few rows still have."""

import numpy as np
import pandas as pd
import pytest
from shipping.test_sql import run  # noqa: F401
from sklearn.linear_model import RidgeCV

from auction_core import Auction, Model
from benchmarks.engines import gap

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
RAW = {"raw": {"use": "raw", "bidder": {"use": "finite"}, "options": {"group": "inputs"}}}
PLAIN = {"task": "table", "features": {"inputs": {"use": "columns"}}, "experts": RAW}
UNHEARD = PLAIN | {"auction": {"alpha": 1e-6, "fallback": ["inputs"], "confirm": False}}


def normals(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


@pytest.fixture(scope="module")
def faint():
    """Thirty effects, of which none can pass alone; and new rows with their true means."""
    rng, x = normals(1150, 30)
    mean = 0.2 * x.sum(axis=1)
    return x[:150].assign(y=mean[:150] + rng.normal(size=150)), x[150:], mean[150:]


def error(predictions, mean):
    return np.mean(np.square(predictions - mean)) / mean.var()


def test_what_was_refused_predicts_as_ridge_does_and_is_no_discovery(faint, tmp_path):
    table, later, mean = faint
    model = Auction(UNHEARD).fit(table)
    ridge = RidgeCV(np.logspace(-1, 4, 20)).fit(table[later.columns], table.y)
    assert model.terms == ["remainder"] and "accepted" not in set(model.ledger.outcome)
    assert error(model.predict(later), mean) < error(ridge.predict(later), mean) + 0.05 < 0.4
    assert model.describe()["untested"] == 30 and "not tested" in model.summary()
    model.report(tmp_path / "page.html")
    assert "locked" not in (page := (tmp_path / "page.html").read_text()) and "remainder" in page
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(Model.load(tmp_path / "m").predict(later), model.predict(later))


def test_the_remainder_is_explained_and_exported(faint, run):  # noqa: F811
    table, later, _ = faint
    model, later = Auction(UNHEARD).fit(table), later[:20].reset_index(drop=True)
    np.testing.assert_allclose(model.contributions(later).sum(axis=1), model.predict(later))
    assert gap(model, later, run(model, later)) < 1e-9


def test_it_can_be_turned_off(faint):
    model = Auction(UNHEARD, settings={"auction.remainder": False}).fit(faint[0])
    assert not model.terms and model.describe()["untested"] == 0


def test_it_obeys_a_monotone_column(faint):
    table, later, _ = faint
    model = Auction(UNHEARD, settings={"model.monotone": {"x3": "decreasing"}}).fit(table)
    assert model.terms == ["remainder"]
    assert (model.predict(later.assign(x3=later.x3 + 1)) <= model.predict(later) + 1e-12).all()


def test_noise_leaves_next_to_none():
    errors = []
    for seed in range(6):
        rng, x = normals(400, 30, seed)
        model = Auction(UNHEARD).fit(x[:100].assign(y=rng.normal(size=100)))
        errors.append(model.predict(x[100:]).var())
    assert np.mean(errors) < 0.02


def test_one_more_expert_does_not_ruin_classes_that_are_easy_to_tell_apart():
    rng, x = normals(240, 60)
    y = np.arange(240) % 6
    x += 1.5 * rng.normal(size=(6, 60))[y]
    table = x.assign(y=[f"c{k}" for k in y])
    ridge = {"use": "learned", "share": 7, "options": {"group": "inputs"}}
    settings = {"experts.ridge": ridge, "auction.confirm": False}
    model = Auction("table", settings=settings).fit(table[:120])
    assert model.evaluate(table[120:])["log_loss"] < 0.1


def test_a_forest_takes_a_factor_of_many_levels(run):  # noqa: F811
    rng, x = normals(700, 2)
    town = np.arange(700) % 130
    table = x.assign(
        town=[f"t{at}" for at in town], y=x.x0 * x.x1 + town % 2 + rng.normal(size=700)
    )
    forest = {"forest": {"use": "forest", "options": {"group": "inputs"}}}
    model = Auction(PLAIN | {"experts": forest}, settings={"auction.confirm": False}).fit(table)
    assert model.terms[0].startswith("forest(")
    assert gap(model, table[:20], run(model, table[:20])) < 1e-9


def test_a_column_that_moves_many_classes_a_little_is_accepted():
    rng, x = normals(900, 30)
    y = np.argmax(
        x[["x5"]].to_numpy() * np.resize([0.22, -0.22], 12) + rng.gumbel(size=(900, 12)), 1
    )
    model = Auction(PLAIN, settings={"auction.confirm": False}).fit(x.assign(y=y.astype(str)))
    assert model.terms == ["x5"]


def test_a_straight_effect_is_a_line_and_a_bent_one_a_curve():
    rng, x = normals(600, 3)
    curves = {"curves": {"use": "curves", "options": {"group": "inputs"}}}
    table = x.assign(y=0.5 * x.x0 + np.sin(2 * x.x1) + 0.5 * rng.normal(size=600))
    model = Auction(PLAIN | {"experts": curves}).fit(table)
    assert model.terms == ["x0", "curve(x1)"]
    assert model.describe()["coefficients"][1]["coefficient"] == pytest.approx(0.5, abs=0.05)
