"""A single row is predicted as it is among many, in whatever form it comes."""

import pickle

import numpy as np
import pandas as pd
import pytest

from auction_core import AuctionRegressor


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    frame["town"] = rng.choice(["north", "south", "20", "True"], 300)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=300), "D")
    y = frame.a + abs(frame.b) + (frame.town == "20") + frame.day.dt.year - 2021
    frame.loc[::7, "a"] = np.nan
    return AuctionRegressor().fit(frame, y + 0.3 * rng.normal(size=300)), frame[:20]


def test_one_row_of_a_frame_or_a_mapping_gets_what_it_gets_among_many(fitted):
    estimator, frame = fitted
    model, rows = estimator.model_, [frame[at : at + 1] for at in range(len(frame))]
    together = model.predict(frame)
    np.testing.assert_allclose([model.predict(row)[0] for row in rows], together)
    np.testing.assert_allclose([model.predict(row.to_dict("list"))[0] for row in rows], together)


def test_an_estimator_that_has_predicted_can_be_pickled(fitted):
    estimator, frame = fitted
    first = estimator.predict(frame[:1])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(estimator)).predict(frame[:1]), first)
