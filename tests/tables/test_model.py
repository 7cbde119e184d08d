"""Fitting tables as people bring them. All the data is generated."""

import json
import logging

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from auction_core import Auction, AuctionWarning, ConfigError, DataError, Model

PLAIN = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"main": {"use": "raw", "options": {"group": "inputs"}}},
}


def fit(data, config="table", **settings):
    dotted = {key.replace("__", "."): value for key, value in settings.items()}
    return Auction(config, settings=dotted).fit(data)


def test_a_linear_truth_gives_a_linear_formula(loans):
    model = fit(loans)
    found = {row["name"]: row for row in model.describe()["coefficients"]}
    for name, truth in {"debt": 0.5, "income": -0.3, "[region = west]": 4}.items():
        assert found[name]["coefficient"] == pytest.approx(
            truth, abs=4 * found[name]["robust_error"]
        )
    assert len(model.terms) <= 4
    assert "not adjusted for selection" in model.summary()


def test_a_saved_model_predicts_the_same_alone_and_in_a_batch(loans, tmp_path):
    model = fit(loans.assign(loss=loans.loss + 0.02 * loans.debt * loans.income))
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(loans), model.predict(loans))
    np.testing.assert_allclose(loaded.predict(loans[7:8]), model.predict(loans)[7:8])
    assert loaded.summary() == model.summary()
    assert json.dumps(loaded.describe(), allow_nan=False)


@pytest.mark.parametrize(
    ("labels", "family"),
    [
        (["no", "yes"], "binomial"),
        ([0, 1], "binomial"),
        ([False, True], "binomial"),
        (["a", "b", "c"], "multinomial"),
    ],
)
def test_the_family_follows_from_the_response(loans, labels, family, caplog):
    frame = loans.assign(loss=np.array(labels)[pd.qcut(loans.loss, len(labels), labels=False)])
    with caplog.at_level(logging.INFO, "auction"):
        model = fit(frame, PLAIN)
    assert f"{family} family" in caplog.text
    assert list(model.labels) == labels
    chances, scores = model.predict_proba(frame), model.evaluate(frame)
    assert scores["accuracy"] == metrics.accuracy_score(frame.loss, model.predict(frame).tolist())
    assert scores["accuracy"] > 0.8
    assert scores["log_loss"] == pytest.approx(metrics.log_loss(frame.loss, chances))
    assert ("auc" in scores) == (len(labels) == 2)


def test_the_family_can_be_set(loans):
    frame = loans.assign(loss=pd.qcut(loans.loss, 3, labels=False))
    assert fit(frame, PLAIN).labels == ()
    assert fit(frame, PLAIN, model__family="multinomial").labels == (0, 1, 2)
    with pytest.raises(DataError, match="needs two classes"):
        fit(frame, PLAIN, model__family="binomial")
    with pytest.raises(DataError, match="needs numbers"):
        fit(frame, PLAIN, model__family="gaussian", data__target="region")


def test_missing_predictors_take_the_training_median_and_offer_an_indicator(loans):
    gone = np.arange(400) % 5 == 0
    frame = loans.assign(debt=loans.debt.mask(gone), loss=loans.loss + 20 * gone)
    model = fit(frame, PLAIN)
    assert "[debt is missing]" in model.terms
    row = loans[:1]
    filled = model.predict(row.assign(income=loans.income.median()))
    np.testing.assert_allclose(model.predict(row.assign(income=np.nan)), filled)


def test_rows_with_no_response_go_with_their_weights_and_clusters(loans):
    frame = loans.assign(w=1 + np.arange(400) % 3, county=np.arange(400) // 2)
    roles = {"data__target": "loss", "data__weight": "w", "data__cluster": "county"}
    holed = frame.astype({"w": float, "county": float})
    holed.loc[:9, ["loss", "w", "county"]] = np.nan
    with pytest.warns(AuctionWarning, match="dropped 10 of 400 rows"):
        model = fit(holed, PLAIN, **roles)
    expected = fit(frame[10:], PLAIN, **roles)
    np.testing.assert_array_equal(model.predict(loans), expected.predict(loans))
    assert not {"w", "county"} & set(model.ledger.candidate)


def test_columns_are_matched_by_name(loans):
    model = fit(loans, PLAIN)
    moved = loans[loans.columns[::-1]].assign(extra="x").rename(columns={"debt": "Debt "})
    np.testing.assert_array_equal(model.predict(moved), model.predict(loans))
    with pytest.raises(DataError, match="no column 'debt'"):
        model.predict(loans.drop(columns="debt"))
    with pytest.raises(DataError, match="no column 'loss'"):
        model.evaluate(loans.drop(columns="loss"))


def test_an_unseen_level_takes_the_baseline_and_is_counted(loans):
    model = fit(loans, PLAIN)
    with pytest.warns(AuctionWarning, match="3 of 3 rows.*'region'.*'east'"):
        predicted = model.predict(loans[:3].assign(region="east"))
    np.testing.assert_array_equal(predicted, model.predict(loans[:3].assign(region=None)))


def test_an_unseen_label_is_a_miss(loans):
    model = fit(loans.assign(loss=np.where(loans.loss > -6, "high", "low")), PLAIN)
    with pytest.warns(AuctionWarning, match="'other'"):
        assert model.evaluate(loans.assign(loss="other"))["accuracy"] == 0


def test_ids_constants_and_duplicates_are_ignored_and_named(loans, caplog):
    ordered = loans.sort_values("loss")
    junk = {
        "loan_id": range(400),
        "ref": [f"r{n}" for n in range(400)],
        "one": 1,
        "twin": ordered.debt,
    }
    with caplog.at_level(logging.INFO, "auction"):
        model = fit(ordered.assign(**junk), data__target="loss")
    assert model.terms == fit(ordered).terms
    for note in ("counter: loan_id", "free text: ref", "constant: one", "a duplicate: twin"):
        assert note in caplog.text


def test_forced_and_excluded_columns(loans):
    model = fit(loans, data__force="noise", data__exclude=["debt"])
    assert model.terms[0] == "noise"
    assert model.describe()["terms"][0]["expert"] is None
    assert not model.ledger.candidate.str.contains("debt").any()


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"data__cluster": "county"}, DataError, "no column 'county'"),
        ({"data__weight": "noise"}, DataError, "'noise' is missing or negative"),
        ({"data__weight": "region"}, DataError, "not numbers"),
        ({"data__force": "det"}, DataError, "did you mean 'debt'"),
        ({"data__cluster": "loss"}, ConfigError, "both the response and data.cluster"),
        ({"data__force": "debt", "data__exclude": "debt"}, ConfigError, "in both"),
    ],
)
def test_wrong_roles_are_refused(loans, settings, error, message):
    with pytest.raises(error, match=message):
        fit(loans, **settings)


def test_a_row_with_no_cluster_is_refused_with_its_line(loans, tmp_path):
    frame = loans.assign(region=loans.region.mask(loans.index == 5))
    frame.to_csv(tmp_path / "loans.csv", index=False)
    with pytest.raises(DataError, match=r"line 7.*'region' is missing"):
        fit(tmp_path / "loans.csv", data__cluster="region")


def test_nothing_to_learn_from_is_an_error(loans):
    with pytest.raises(DataError, match="only one class, 'paid'"):
        fit(loans.assign(loss="paid"))
    with pytest.raises(DataError, match="no rows"):
        fit(loans[:0])
    with pytest.raises(DataError, match="no columns to predict"):
        fit(loans[["loss"]])


def test_separation_gives_finite_coefficients_and_names_the_term(loans):
    frame = loans.assign(loss=loans.debt > 15)
    with pytest.warns(AuctionWarning, match="perfect separation by 'debt'"):
        model = fit(frame, PLAIN)
    assert json.dumps(model.describe(), allow_nan=False)
    assert model.evaluate(frame)["accuracy"] > 0.98


def test_with_nothing_accepted_the_model_predicts_the_mean(loans):
    frame = loans[["noise", "loss"]]
    with pytest.warns(AuctionWarning, match="no candidate passed"):
        model = fit(frame)
    np.testing.assert_allclose(model.predict({"other": [1, 2]}), frame.loss.mean())
    assert "No candidate passed" in model.summary()


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_pure_noise_rarely_gives_a_term():
    tables = np.random.default_rng(0).normal(size=(40, 6, 100))
    models = [fit(dict(zip("abcdey", table, strict=True))) for table in tables]
    # At a rate of 0.05, six or more of 40 has a chance of 0.014.
    assert sum(bool(model.terms) for model in models) <= 5


def test_clusters_stop_a_shared_shock_from_passing_as_an_effect():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 11)).repeat(30, axis=0), columns=[*"abcdefghij", "y"])
    frame += 0.3 * rng.normal(size=frame.shape)
    assert len(fit(frame, PLAIN, data__dependence=False).terms) >= 4
    with pytest.warns(AuctionWarning, match="no candidate passed"):
        fit(frame.assign(g=frame.index // 30), PLAIN, data__target="y", data__cluster="g")


def test_a_wild_value_gives_a_bounded_prediction(loans):
    frame = loans.assign(loss=loans.loss + 0.05 * loans.debt**2 + 0.03 * loans.debt * loans.income)
    predicted = fit(frame).predict(loans[:2].assign(debt=[1e12, -1e12], income=1e300))
    assert np.abs(predicted - frame.loss.mean()).max() < 2 * np.ptp(frame.loss)


def test_the_units_of_the_data_do_not_matter(loans):
    scaled = loans.assign(income=loans.income * 1e9, debt=loans.debt * 1e-9, loss=loans.loss * 1e6)
    np.testing.assert_allclose(fit(scaled).predict(scaled), 1e6 * fit(loans).predict(loans), 1e-6)


def test_a_wide_table_keeps_its_names_and_needs_only_the_columns_it_uses():
    x = np.random.default_rng(0).normal(size=(2101, 150))
    data = {f"gene {at}": column for at, column in enumerate(x[:-1])}
    model = fit(
        data | {"y": 3 * x[7] - 3 * x[2050] + x[-1]}, PLAIN | {"auction": {"passes": [1e-6]}}
    )
    assert sorted(model.terms) == ["gene 2050", "gene 7"]
    assert model.ledger.candidate.iloc[0] == "gene 0"
    few = {"gene 7": [1.0, np.nan], "gene 2050": [0.0, 0.0]}
    np.testing.assert_allclose(model.predict(few), [3, 0], atol=0.5)


def test_predictions_are_appended_in_the_files_own_format(loans, tmp_path):
    frame = loans.assign(loss=np.where(loans.loss > -6, "high", "low"))
    model = fit(frame, PLAIN)
    frame.drop(columns="loss").to_csv(tmp_path / "new.txt", sep=";", decimal=",", index=False)
    model._predict_file(str(tmp_path / "new.txt"), model._read_options(), str(tmp_path / "out"))
    written = pd.read_csv(tmp_path / "out", sep=";", decimal=",")
    assert list(written.columns[-4:]) == ["region", "prediction", "p(high)", "p(low)"]
    assert written.prediction.tolist() == model.predict(frame).tolist()
    np.testing.assert_allclose(written.iloc[:, -2:], model.predict_proba(frame))
