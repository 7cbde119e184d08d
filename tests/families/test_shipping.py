"""A saved model, its file of predictions and its SQL all give the same answers."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

from auction_core import Model

CASES = {
    "poisson": ("count", {"exposure": "years"}),
    "gamma": ("amount", {}),
    "tweedie": ("loss", {"exposure": "years", "offset": "log_years"}),
    "ordinal": ("grade", {}),
    "cox": ("time", {"event": "died", "strata": "site"}),
}


@pytest.mark.parametrize("family", CASES)
def test_every_way_to_predict_agrees(fit, book, family, tmp_path):
    target, data = CASES[family]
    fitted = fit(family, target, forced=False, **data)
    assert fitted.terms == ["a", "b"]
    fitted.save(tmp_path / "model")
    model, new = Model.load(tmp_path / "model"), book[:50].drop(columns=[target, "died"])
    new.to_csv(tmp_path / "new.csv", index=False)
    model.predict_file(tmp_path / "new.csv", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv").drop(columns=new.columns)
    np.testing.assert_allclose(written.prediction, fitted.predict(new), rtol=1e-12)
    assert written.shape[1] == {"ordinal": 6, "cox": 4}.get(family, 1)
    assert all(len(reason) < 100 for reason in model.reasons(new)[0])
    if model.labels:
        assert "Thresholds" in model.summary()
    else:
        parts = model.contributions(new)
        np.testing.assert_allclose(np.exp(parts.sum(axis=1)), written.prediction)
    lite = sqlite3.connect(":memory:")
    new.to_sql("data", lite)
    for answer in (
        pd.read_sql(model.to_sql(dialect="sqlite"), lite),
        duckdb.sql(model.to_sql(table="new")).df(),
    ):
        np.testing.assert_allclose(answer[written.columns], written, rtol=1e-9)
        assert model.labels or answer.columns[-1] == "prediction"
