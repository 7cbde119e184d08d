"""The scikit-learn estimators, on generated data."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from auction_core import (
    AuctionClassifier,
    AuctionFeatures,
    AuctionRegressor,
    AuctionWarning,
    DataError,
)

RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "bidder": {"use": "finite"}, "options": {"group": "inputs"}}},
}
NOT_REPEATS = "a repeated row is fresh evidence to the test, and a heavier row is not"
EXPECTED_TO_FAIL = {
    "check_sample_weight_equivalence_on_dense_data": NOT_REPEATS,
    "check_sample_weight_equivalence_on_sparse_data": NOT_REPEATS,
}


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@parametrize_with_checks(
    [kind(max_terms=3) for kind in (AuctionRegressor, AuctionClassifier, AuctionFeatures)],
    expected_failed_checks=lambda _: EXPECTED_TO_FAIL,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_matrix, np.ndarray.tolist])
def test_every_kind_of_matrix_gives_the_frames_model(loans, convert):
    frame = loans[["income", "debt", "noise"]]
    x = convert(frame.to_numpy())
    expected = AuctionRegressor().fit(frame, loans.loss).predict(frame)
    np.testing.assert_allclose(AuctionRegressor().fit(x, loans.loss).predict(x), expected)


def test_pandas_and_polars_frames_are_matched_by_name(loans):
    frame = loans.drop(columns="loss")
    polar = pl.DataFrame(frame.to_dict("list"))
    first, second = (AuctionRegressor().fit(x, loans.loss) for x in (frame, polar))
    assert "[region = west]" in first.terms_
    assert first.terms_ == second.terms_
    np.testing.assert_array_equal(first.predict(polar[:, ::-1]), second.predict(loans))
    with pytest.raises(DataError, match="no column 'noise'"):
        first.predict(frame.drop(columns="noise"))


def test_a_categorical_of_numbers_is_a_factor(loans):
    codes = loans.region.map({"north": 1, "west": 2, "south": 3}).astype("category")
    frame = loans.drop(columns="loss").assign(region=codes)
    fitted = AuctionRegressor().fit(frame, loans.loss)
    assert "[region = 2]" in fitted.terms_
    assert fitted.score(frame, loans.loss) > 0.9


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_a_wide_matrix_is_searched_whole(convert):
    rng = np.random.default_rng(0)
    x = (rng.random((300, 2500)) < 0.2).astype(np.float32)
    y = 3 * x[:, 5] - 3 * x[:, 2400] + rng.normal(size=300)
    fitted = AuctionRegressor(RAW, alpha=0.001).fit(convert(x), y)
    assert sorted(fitted.terms_) == ["x2400", "x5"]
    np.testing.assert_allclose(fitted.predict(convert(x)), 3 * x[:, 5] - 3 * x[:, 2400], atol=0.5)


@pytest.mark.parametrize("labels", [["b ", "NA"], [10, 2], [True, False], ["10", "9"], [0.0, -1.0]])
def test_labels_come_back_as_they_went_in(loans, labels):
    y = np.array(labels)[(loans.loss > -6).astype(int)]
    fitted = AuctionClassifier(max_terms=3).fit(loans.drop(columns="loss"), y)
    assert fitted.classes_.tolist() == sorted(labels)
    assert (fitted.predict(loans) == y).mean() > 0.85


def test_the_terms_feed_another_model(loans):
    x, y = loans.drop(columns="loss"), loans.loss + 0.03 * loans.debt * loans.income
    pipeline = make_pipeline(AuctionFeatures(), LinearRegression()).set_output(transform="pandas")
    unshrunk = AuctionRegressor(settings={"model.shrinkage": False}).fit(x, y)
    np.testing.assert_allclose(pipeline.fit(x, y).predict(x), unshrunk.predict(x))
    assert list(pipeline[0].transform(x).columns) == unshrunk.terms_


def test_groups_are_routed_through_a_search(loans):
    x, groups = loans.drop(columns="loss"), np.arange(400) // 2
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = AuctionRegressor(max_terms=3).set_fit_request(groups=True)
        search = GridSearchCV(estimator, {"alpha": [0.01, 0.05]}, cv=GroupKFold(2))
        search.fit(x, loans.loss, groups=groups)
        with pytest.raises(DataError, match="groups were requested"):
            estimator.fit(x, loans.loss)
    assert search.best_score_ > 0.8
    assert search.best_estimator_.to_statsmodels().cov_type == "cluster"


def test_a_cluster_column_is_the_same_as_groups(loans):
    x, county = loans.drop(columns="loss"), [f"c{n % 20}" for n in range(400)]
    with pytest.warns(AuctionWarning, match="only 20 clusters"):
        by_name = AuctionRegressor(cluster="county").fit(x.assign(county=county), loans.loss)
        by_groups = AuctionRegressor().fit(x, loans.loss, groups=county)
    assert by_name.summary() == by_groups.summary()
    with pytest.raises(DataError, match="no column 'county'"):
        AuctionRegressor(cluster="county").fit(x, loans.loss)


def test_columns_labelled_with_numbers_are_matched_by_name():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[10, 11, 12])
    model = AuctionRegressor(max_terms=1).fit(frame, 3 * frame[10] + np.sin(99 * frame[11]))
    assert model.terms_ == ["10"]
    assert np.array_equal(model.predict(frame[[12, 11, 10]]), model.predict(frame))
    with pytest.raises(DataError, match="not a dict"):
        model.fit({"a": [1, 2]}, [1, 2])
