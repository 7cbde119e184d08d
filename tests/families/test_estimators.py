import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from auction_core import AuctionClassifier, AuctionRegressor, DataError

FORCED = {
    "task": "table",
    "data": {"force": ["a", "b"]},
    "auction": {"ridge": 1e-9},
    "model": {"shrinkage": False},
}


@pytest.mark.parametrize(
    ("family", "target", "data"),
    [
        ("poisson", "count", {"exposure": "years"}),
        ("gamma", "amount", {}),
        ("tweedie", "loss", {"offset": "years"}),
        ("ordinal", "grade", {}),
        ("cox", "time", {"event": "died", "strata": "site"}),
    ],
)
def test_an_estimator_is_the_model_and_hands_it_to_statsmodels(fit, book, family, target, data):
    book = book[:500].assign(time=lambda rows: rows.time + rows.years)
    book.loc[0, ["time", "died"]] = 0
    x, model = book[["a", "b", *data.values()]], fit(family, target, book, **data)
    kind = AuctionClassifier if model.labels else AuctionRegressor
    settings = {f"data.{key}": name for key, name in data.items()}
    estimator = kind(FORCED, family=family, settings=settings).fit(x, book[target])
    np.testing.assert_allclose(estimator.predict(x), model.predict(book))
    measure = {"ordinal": "accuracy", "cox": "concordance"}.get(family, "d2")
    assert estimator.score(x, book[target]) == pytest.approx(model.evaluate(book)[measure])
    results, own = estimator.to_statsmodels(), model.describe()["coefficients"][1:]
    first = int(results.model.exog.shape[1] > 2)
    for theirs, key in ((results.params, "refit"), (results.bse, "robust_error")):
        np.testing.assert_allclose(np.array(theirs)[first:][:2], [r[key] for r in own], rtol=0.01)
    assert "not adjusted" in str(results.summary())


def test_times_and_events_may_come_together_as_y(book):
    estimator, x = AuctionRegressor(FORCED, family="cox"), book[["a", "b"]]
    scores = cross_val_score(estimator, x, book[["time", "died"]], cv=2)
    assert scores.min() > 0.6
    structured = np.rec.fromarrays([book.died == 1, book.time], names="event,time")
    np.testing.assert_allclose(cross_val_score(estimator, x, structured, cv=2), scores)
    assert estimator.fit(x, structured).predict_survival(x, [1, 5]).shape == (len(x), 2)
    with pytest.raises(DataError, match="y needs two columns"):
        estimator.fit(x, book.time)


def test_an_ordered_categorical_orders_the_grades(book):
    y = pd.Series(pd.Categorical.from_codes(book.grade, list("edcba"), ordered=True))
    estimator = AuctionClassifier(FORCED, family="ordinal").fit(book[["a", "b"]], y)
    assert estimator.model_.labels == tuple("edcba")
    chances = estimator.predict_proba(book[["a", "b"]]).mean(axis=0)
    np.testing.assert_allclose(chances, [(y == k).mean() for k in estimator.classes_], atol=0.01)
