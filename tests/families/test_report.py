"""The report's figures, against the data and against the model's own predictions."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter

from auction_core import Model


def lines(model, name, data):
    return model.plot(name, data=data).axes[0].lines


def test_relativities_are_ratios_of_predictions(fit, book, tmp_path):
    book = book.assign(b=np.where(book.b == 1, "<b>yes", "no"))
    fit("poisson", "count", book, exposure="years").save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    levels = {table["column"]: table["levels"] for table in model.describe()["ratios"]}["b"]
    shares = book.groupby("b").years.sum() / book.years.sum()
    base = model.predict(book[:1].assign(b=shares.idxmax()))
    assert [row["level"] for row in levels] == list(shares.index)
    for row in levels:
        assert row["share"] == pytest.approx(shares[row["level"]])
        assert row["ratio"] == pytest.approx(model.predict(book[:1].assign(b=row["level"])) / base)
    model.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(
        f"<h2>{title}" in page for title in ("Rate relativities", "Actual against", "Lorenz")
    )
    assert "&lt;b&gt;yes" in page and "<b>yes" not in page


def test_deciles_and_the_lorenz_curve_count_exposure(fit, book):
    model = fit("poisson", "count", exposure="years")
    ranked = book.assign(rate=model.predict(book) / book.years).sort_values("rate")
    reached = (ranked.years.cumsum() - ranked.years / 2) / ranked.years.sum()
    top = ranked[reached >= 0.9]
    expected, actual = (line.get_ydata()[-1] for line in lines(model, "calibration", book))
    assert actual == pytest.approx(top["count"].sum() / top.years.sum())
    assert expected == pytest.approx(np.average(top.rate, weights=top.years))
    curve = lines(model, "lorenz", book)[0].get_ydata()
    assert curve[90] == pytest.approx(1 - top["count"].sum() / book["count"].sum(), abs=0.003)


def test_survival_curves_are_kaplan_and_meiers(fit, book):
    model = fit("cox", "time", event="died", strata="site")
    hazards = model.predict(book)
    safest = book[hazards < np.quantile(hazards, 0.25)]
    times, shares = lines(model, "survival", book)[0].get_data()
    theirs = KaplanMeierFitter().fit(safest.time, safest.died).predict(times[1:])
    np.testing.assert_allclose(shares[1:], theirs)
    predicted, seen = lines(model, "calibration", book)[0].get_data()
    assert len(seen) == 10 and np.abs(predicted - seen).max() < 0.12
    ratio, row = model.describe()["term_ratios"][0], model.describe()["coefficients"][1]
    assert ratio["high"] == pytest.approx(np.exp(row["refit"] + 1.96 * row["robust_error"]))


@pytest.mark.filterwarnings("ignore:no candidate passed")
@pytest.mark.parametrize(
    ("family", "target", "data"),
    [("gamma", "amount", {}), ("ordinal", "grade", {}), ("cox", "time", {"event": "died"})],
)
def test_a_model_with_no_terms_has_its_plots(fit, book, family, target, data):
    model = fit(family, target, book.assign(a=1.0, b=1.0), forced=False, **data)
    assert model.terms == [] and model.describe()["ratios"] == []
    assert len(lines(model, "calibration", book)[0].get_xdata()) == 1
