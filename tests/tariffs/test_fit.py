"""What the preset `tariff` finds, and what a fit can build on."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from tariffs.books import POISSON, REGIONS, cells_of, loans, looked_up, policies

from auction_core import Auction, ConfigError, Model, round_edges


def tables(model):
    return {table["name"]: table["cells"] for table in model.describe()["tariff"]["tables"]}


def test_it_finds_the_planted_cells_and_few_others(tariff):
    found = tables(tariff)
    assert {"base", "age", "car", "region", "age by car"} <= set(found)
    assert not any("noise" in name for name in found)
    ages = {cell["spans"][0]: cell["value"] for cell in found["age"]}
    assert any(span.endswith("below 25") for span in ages)
    assert len(ages) <= 6
    assert ages["(missing)"] == pytest.approx(1.6, rel=0.15)
    rows = pd.DataFrame({"age": 40, "car": 8, "region": REGIONS, "years": 1})
    assert tariff.predict(rows) == pytest.approx([0.75] * 3 + [0.5] * 5, rel=0.15)


def test_each_table_has_all_the_exposure_and_a_neutral_largest_cell(tariff, book):
    for name, cells in tables(tariff).items():
        assert sum(cell["exposure"] for cell in cells) == pytest.approx(book.years.sum())
        assert name == "base" or max(cells, key=lambda cell: cell["exposure"])["value"] == 1
        assert all(c["low"] <= c["value"] <= c["high"] for c in cells if c["exposure"])


def test_without_shrinkage_values_and_intervals_are_a_plain_regressions(book):
    import statsmodels.api as sm

    settings = POISSON | {"model.shrinkage": False}
    model = Auction("tariff", settings=settings).fit(book[["region", "years", "claims"]])
    groups = [cell for cell in tables(model)["region"] if cell["exposure"] and cell["value"] != 1]
    x = [book.region.isin(cell["spans"][0].split(" | ")) for cell in groups]
    x = np.column_stack([np.ones(len(book)), *x])
    glm = sm.GLM(book.claims, x, sm.families.Poisson(), exposure=book.years).fit(cov_type="HC0")
    assert [cell["value"] for cell in groups] == pytest.approx(np.exp(glm.params[1:]), rel=1e-3)
    assert [cell["high"] for cell in groups] == pytest.approx(
        np.exp(glm.conf_int()[1][1:]), rel=0.01
    )


def test_a_new_level_is_priced_as_the_largest_group_and_not_as_the_commonest_level():
    roofs = np.repeat(["tin", "slate", "tile", "felt"], [400, 300, 300, 300])
    claims = np.where(roofs == "tin", 1, 4) + np.arange(1300) % 2
    settings = {"model.family": "poisson", "auction.confirm": False}
    model = Auction("tariff", settings=settings).fit(pd.DataFrame({"roof": roofs, "n": claims}))
    assert model.predict({"roof": ["new", "tile", "tin"]}) == pytest.approx(
        [4.5, 4.5, 1.5], rel=0.1
    )


def test_edges_are_round():
    values = np.random.default_rng(0).lognormal(9, 1, 5000)
    assert round_edges(values, 4) == [5000, 10_000, 20_000]
    assert round_edges(np.repeat([0.0, 1.0, np.nan], 9), 10) == [1]


@pytest.mark.parametrize(("direction", "sign"), [("increasing", 1), ("decreasing", -1)])
def test_a_monotone_column_keeps_its_direction_in_a_fit_and_a_refit(book, direction, sign):
    bent = book.assign(claims=book.claims + (book.age > 55))
    model = Auction("tariff", settings=POISSON | {"model.monotone": {"age": direction}}).fit(bent)
    for own in (model, model.refit(policies(3000, seed=1))):
        for car in (1, 8):
            rows = pd.DataFrame({"age": range(10, 90), "car": car, "region": "west", "years": 1})
            assert (sign * np.diff(own.predict(rows.assign(noise=0))) >= -1e-4).all()
    assert any("age" in term for term in model.terms)


def test_it_keeps_to_a_number_of_cells(book):
    model = Auction("tariff", settings=POISSON | {"model.max_cells": 10}).fit(book)
    assert 1 < model.describe()["tariff"]["cells"] <= 10


@pytest.mark.parametrize("family", ["gaussian", "gamma", "tweedie", "ordinal", "cox"])
def test_every_family_with_one_score_goes_out_and_back_and_is_refitted(family, tmp_path):
    rng = np.random.default_rng(0)
    x, settings = rng.integers(0, 20, 1500), {"model.family": family, "auction.confirm": False}
    data = pd.DataFrame({"x": x, "y": rng.gamma(4, np.where(x >= 10, 2, 1))})
    if family == "ordinal":
        data["y"] = np.digitize(data.y, [4, 8])
    if family == "cox":
        data.insert(1, "died", (rng.random(1500) < 0.8) * 1)
        settings["data.event"] = "died"
    model = Auction("tariff", settings=settings).fit(data)
    assert any(cell["spans"][0].endswith("below 10") for cell in tables(model)["x"])
    model.export_tables(tmp_path / "t.csv")
    back = Model.import_tables(tmp_path / "t.csv")
    predict = "predict_proba" if family == "ordinal" else "predict"
    expected = getattr(model, predict)(data)
    np.testing.assert_array_equal(getattr(back, predict)(data), expected)
    np.testing.assert_allclose(getattr(back.refit(data), predict)(data), expected, rtol=0.01)


def test_several_classes_are_refused(book):
    with pytest.raises(ConfigError, match="one score"):
        Auction("tariff", settings={"data.target": "region"}).fit(book[:300])


@pytest.mark.parametrize("preset", ["tariff", "table"])
def test_a_cap_lets_severity_find_its_structure_and_keeps_the_mean(preset):
    rng = np.random.default_rng(1)
    kind = rng.choice(["van", "car"], 3000)
    amount = rng.gamma(2, np.where(kind == "van", 700, 500)) * np.where(
        rng.random(3000) < 0.004, 900, 1
    )
    claims = pd.DataFrame({"kind": kind, "amount": amount})
    model = Auction(preset, settings={"model.family": "gamma", "model.cap": "99%"}).fit(claims)
    van, car = model.predict({"kind": ["van", "car"]})
    assert van / car == pytest.approx(1.4, rel=0.1)
    for own in (model, model.refit(claims)):
        assert own.predict(claims).mean() == pytest.approx(amount.mean(), rel=0.01)
    assert "put back as a loading" in model.summary()


@pytest.mark.parametrize("preset", ["tariff", "table"])
def test_two_classes_take_an_offset_column(preset):
    data = loans()
    data = data.assign(old=data.debt - 1.5)[["debt", "home", "old", "default"]]
    model = Auction(preset, settings={"model.family": "binomial", "data.offset": "old"}).fit(data)
    rows = pd.DataFrame({"debt": 0, "home": ["own", "own", "none"], "old": [0, 1, 0]})
    assert special.logit(model.predict_proba(rows)[:, 1]) == pytest.approx([0, 1, 1], abs=0.2)
    assert list(model.findings().name) == ["home"]
    chances = model.predict_proba(data)[np.arange(len(data)), data.default]
    assert model.evaluate(data)["log_loss"] == pytest.approx(-np.log(chances).mean())


@pytest.mark.parametrize("preset", ["tariff", "table"])
@pytest.mark.parametrize("key", ["start", "offset"])
def test_a_fit_on_a_saved_model_adds_what_is_new(tariff, tmp_path, preset, key):
    tariff.save(tmp_path / "old.model")
    later = policies(6000, seed=2)
    later["claims"] += np.random.default_rng(0).poisson(tariff.predict(later) * (later.noise > 0))
    model = Auction(preset, settings=POISSON | {f"model.{key}": tmp_path / "old.model"}).fit(later)
    (tmp_path / "old.model").unlink()
    won = [term["name"] for term in model.describe()["terms"] if term["expert"]]
    assert "noise" in won[0]
    rows = later.assign(noise=np.sign(later.noise) + 0.1)
    ratios = model.predict(rows) / tariff.predict(rows) / np.where(rows.noise > 0.5, 2, 1)
    assert np.median(abs(ratios - 1)) < 0.1
    if preset == "tariff":
        model.export_tables(tmp_path / "t.csv")
        values = looked_up(cells_of(tmp_path / "t.csv"), later.iloc[0])
        assert np.prod(values) * later.years[0] == pytest.approx(model.predict(later)[0])
