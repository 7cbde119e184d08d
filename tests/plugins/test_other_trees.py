"""Our trees give what scikit-learn's and LightGBM's learnt, on rounded values and on gaps."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor

from auction_core import Auction, Boosting, Expert, Sklearn
from auction_core._api.feature import Column
from auction_core._fitting.learners.scikit_fits import as_recipe
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


@pytest.mark.parametrize(
    "kind", [RandomForestRegressor, ExtraTreesRegressor, GradientBoostingRegressor]
)
def test_a_value_at_a_threshold_goes_where_scikit_learn_sends_it(kind):
    x, y = np.hsplit(load_iris().data, [3])
    estimator = kind(n_estimators=10, random_state=0).fit(x[::2], y[::2, 0])
    recipe = as_recipe(estimator, x[::2], [Column(name="x", width=3).of()])
    # Halves lie on thresholds, and so do their neighbours once they are rounded to float32.
    later = np.vstack([x, x + 0.05, *(np.round(x + 0.05, 2) + step for step in (1e-8, -1e-8))])
    gaps = Evaluator(Table({"x": later})).rows(recipe) - estimator.predict(later)
    assert np.ptp(gaps) < 1e-9


class Grown(Expert):
    """Trees on a raw column, gaps and all."""

    kind = "test.grown"
    library: str

    def start(self, view):
        if self.library == "lightgbm":
            yield Boosting().on(view, [view.column("x")])
        else:
            forest = RandomForestRegressor(10, min_samples_leaf=10)
            yield Sklearn(estimator=forest).of(view.column("x"))


def fitted(library, x, y):
    if library == "lightgbm":
        pytest.importorskip("lightgbm")
    experts = {"grown": {"use": Grown.kind, "options": {"library": library}}}
    return Auction({"task": "table", "experts": experts}, plugins=[Grown]).fit({"x": x, "y": y})


@pytest.mark.parametrize("library", ["lightgbm", "sklearn"])
def test_a_gap_is_predicted_as_it_was_learnt(library):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(900) < 0.2, np.nan, rng.uniform(-1, 1, 900))
    y = np.where(np.isnan(x), -2, 5 * (x > 0.5)) + rng.normal(0, 0.2, 900)
    found = fitted(library, x, y).predict({"x": [np.nan, 0, 0.9]})
    np.testing.assert_allclose(found, [-2, 0, 5], atol=0.3)


def test_a_column_that_lightgbm_cannot_split_ends_no_fit():
    model = fitted("lightgbm", np.r_[1.0, np.zeros(99)], np.random.default_rng(0).normal(size=100))
    assert model.terms == [] and model.stopped != "plugin error"
