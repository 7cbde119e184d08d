"""No fit depends on the unit of its response, its weights or a column."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_predict

from auction_core import Auction, AuctionClassifier, DataError

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
AMOUNTS = ["gaussian", "poisson", "gamma", "tweedie"]
CASES = [(family, "y") for family in (*AMOUNTS, "cox")]
CASES += [(f, c) for f in (*AMOUNTS, "cox", "binomial", "multinomial", "ordinal") for c in "wz"]


def table(family, rows=300):
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, rows))
    score = 0.5 * x + 0.6 * np.abs(z)
    grades = np.digitize(score + 0.4 * noise, [0, 0.8])
    y = {
        "gaussian": score + 0.3 * noise,
        "poisson": rng.poisson(5 * np.exp(score)),
        "gamma": rng.gamma(5, np.exp(score)),
        "tweedie": rng.poisson(np.exp(score)) * rng.gamma(5, 1, rows),
        "cox": rng.exponential(np.exp(-2 * score)),
        "binomial": grades > 1,
    }.get(family, grades)
    events = {"event": rng.random(rows) < 0.8} if family == "cox" else {}
    return pd.DataFrame({"x": x, "z": z, "w": rng.uniform(0.5, 2, rows), **events, "y": y})


@cache
def predicted(family, column="w", unit=1):
    frame = table(family)
    frame[column] = frame[column] * unit
    settings = {"model.family": family, "data.weight": "w"}
    settings |= {"data.event": "event"} if family == "cox" else {}
    model = Auction("table", settings=settings).fit(frame)
    found = model.predict_proba(frame) if model.labels else model.predict(frame)
    return found / (unit if column == "y" and family in AMOUNTS else 1), list(model.findings().name)


@pytest.mark.parametrize("unit", [1e-8, 1e8])
@pytest.mark.parametrize(("family", "column"), CASES)
def test_a_change_of_unit_changes_nothing(family, column, unit):
    (expected, names), (found, same) = predicted(family), predicted(family, column, unit)
    assert "x" in names and same == names
    np.testing.assert_allclose(found, expected, atol=0.01 * expected.std())


@pytest.mark.parametrize("declared", [False, True])
def test_grades_keep_their_order_when_scikit_learn_recodes_them(declared):
    frame, levels, folds = table("ordinal"), ["low", "medium", "high"], KFold(2)
    x, y = frame[["x"]], pd.Series(pd.Categorical.from_codes(frame.y, levels, ordered=True))
    y, settings = (y, {}) if declared else (y.astype(str), {"model.levels": levels})
    model = AuctionClassifier(family="ordinal", settings=settings)
    loop = [model.fit(x.iloc[a], y.iloc[a]).predict_proba(x.iloc[b]) for a, b in folds.split(x)]
    found = cross_val_predict(model, x, y, cv=folds, method="predict_proba")
    np.testing.assert_allclose(found, np.vstack(loop), atol=1e-6)
    with pytest.raises(DataError, match=r"order of the grades .* is not known"):
        cross_val_predict(
            AuctionClassifier(family="ordinal"), x, y.astype(str), method="predict_proba"
        )
