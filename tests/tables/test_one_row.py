"""The quick way for a few rows gives what the recipes give: numbers, warnings and errors."""

import pickle
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from auction_core import Auction, AuctionError, AuctionRegressor, Transform
from auction_core._api.feature import Column, stack
from auction_core._api.term import Term
from auction_core._model.preparation import Fill
from auction_core._recipes.shapes import Grid, Knots, Levels
from auction_core._tasks.table.model import TableModel
from experts._pieces import Centred
from experts.bumps import Bump
from experts.kernel import Gaussians
from experts.segments import Hinge, Step
from experts.splines import Tents
from featurizers.tables.dates import SeasonOf, Year
from featurizers.tables.missing import IsMissing
from featurizers.tables.numeric import Log, Number, Rank
from featurizers.tables.spikes import Equals
from featurizers.tokens.indicators import OneHot

TOWNS = ("north", "south", "20", "True")
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=120)
RAW = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}


class Wrapped(Number):
    """A plugin's subclass, which must not be given its parent's arithmetic."""

    kind = "test.wrapped.v1"

    def apply(self, x):
        return np.sin(np.nan_to_num(x))


class Signs(Transform):
    kind = "test.signs.v1"
    rowwise = True

    def apply(self, x):
        return sparse.csr_array(np.column_stack([x > 0, x <= 0]).astype(float))

    def output_width(self, inputs):
        return 2


class Side(Transform):
    kind = "test.side.v1"
    rowwise = True

    def apply(self, x, town):
        return np.where(x > 0, town, "south")


class Length(Transform):
    kind = "test.length.v1"
    rowwise = True

    def apply(self, text):
        return np.array([len(word) for word in text])  # It fails on a gap.


class Running(Transform):
    """Not rowwise."""

    kind = "test.running.v1"

    def apply(self, x):
        return np.cumsum(x, axis=0)


def generated(rows=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    frame["town"] = rng.choice(TOWNS, rows)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    frame["years"] = rng.uniform(0.5, 2, rows)
    signal = frame.a + frame.b + (frame.town == "north") + frame.day.dt.year - 2021
    return frame, signal + 0.3 * rng.normal(size=rows)


@pytest.fixture(scope="module")
def models():
    frame, y = generated()
    counts = np.random.default_rng(0).poisson(frame.years * np.exp(y / 2))
    fits = {
        "number": (y, {}),
        "classes": (pd.qcut(y, 3, labels=["x", "y", "z"]), {}),
        "counts": (counts, {"model.family": "poisson", "data.exposure": "years"}),
        "coded": (y, {"data.missing": ["-1", "south"]}),
    }
    return {
        name: Auction(RAW, settings=own).fit(frame.assign(y=response))
        for name, (response, own) in fits.items()
    }


def recipes(width):
    rng = np.random.default_rng(width)
    a, b, town, day = (Column(name=name).of() for name in ("a", "b", "town", "day"))
    x, z = Number(fill=0.5, low=-2, high=2).of(a), Fill(value=1.0).of(b)
    points, levels = np.array([-1.0, 0.0, 0.5, 3.0]), Levels(levels=TOWNS[:3])
    axes = [Knots(knots=points).of(x), Knots(knots=points[1:]).of(z), levels.of(town)]
    towns, sides = OneHot(levels=TOWNS).of(town), Side().of(x, town)
    tables = [rng.normal(size=(*shape, width)) for shape in [(4,), (4, 3), (4, 4)]]
    return [
        *(x, z, towns, towns[1] * x, towns * z, x * x * z, stack([x, z])[1], IsMissing().of(a)),
        *(Log(floor=0.1).of(x), Rank(points=points, shares=np.arange(4) / 3).of(z)),
        *(Equals(value=0.0).of(a), Centred(centre=0.2, low=-1, high=1).of(z), Step(knot=0).of(x)),
        *(Hinge(knot=0, end=1).of(x), Hinge(knot=0.5, end=-1).of(z), Tents(knots=(0, 1, 2)).of(x)),
        Bump(centres=(0, 1), widths=(1, 0.2)).of(x, z),
        Gaussians(centres=rng.normal(size=(1, 2)), scale=np.array([1, 2.0])).of(x, z),
        Gaussians(centres=rng.normal(size=(3, 2)), scale=np.array([1, 2.0])).of(x, z)[[2, 0]],
        Grid(parts=((0,),), values=tables[:1]).of(axes[0]),
        Grid(parts=((0,),), values=tables[:1]).of(axes[2]),
        Grid(parts=((0, 1),), values=tables[1:2]).of(*axes[:2]),
        Grid(parts=((0,), (0, 1), (2, 0)), values=tables).of(*axes),
        Fill(value=2020.0).of(Year().of(day)),
        OneHot(levels=("Jan", "May")).of(SeasonOf(season="month").of(day)),
        *(Wrapped(fill=0, low=0, high=1).of(a), Signs().of(x), Signs().of(z)[0] * x, b),
        *(levels.of(sides), OneHot(levels=("south",)).of(sides), Length().of(town)),
        *(Running().of(x), Centred(centre=1, low=0, high=2).of(stack([x, z]))),
    ]


def outcome(predict, data):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return predict(data), [str(each.message) for each in caught]
        except AuctionError as error:
            return None, str(error)


def assert_same(model, data):
    found, said = outcome(model._predicted_for, data)
    due, wanted = outcome(lambda rows: model._predicted(model._load(rows)), data)
    assert said == wanted
    if due is not None:
        np.testing.assert_allclose(found, due, rtol=1e-9, atol=1e-9, strict=True)
    return due


NUMBERS = st.floats(-4, 4) | st.sampled_from([0.0, 0.5, -1.0, 3.0, 1, None, np.nan])
PLAIN = {
    "a": NUMBERS,
    "b": NUMBERS,
    "town": st.sampled_from([*TOWNS, None]),
    "day": st.sampled_from(["2021-01-05", "2020-05-30", None]),
    "years": st.floats(0.1, 3),
}
ODD = st.sampled_from(
    [np.inf, 10**400, True, np.float32(0.1), 20, 20.0, "1,5", "x", "", " north", "NA", pd.NA, -1]
)


def tables(cells):
    rows = st.lists(st.fixed_dictionaries(cells), min_size=1, max_size=3)
    return rows.map(lambda rows: {name: [row[name] for row in rows] for name in cells})


@pytest.mark.parametrize("name", ["number", "classes"])
def test_every_recipe_gives_one_row_what_it_gives_a_table(models, name):
    record = models[name]._record
    width = len(record.intercept)
    features = recipes(width)

    def model_of(chosen):
        rng = np.random.default_rng(0)
        weights = [rng.normal(size=(item.width, width)) / 4 for item in chosen]
        return TableModel(replace(record, terms=list(map(Term, chosen)), weights=weights))

    @SEEDED
    @given(st.lists(st.sampled_from(features), max_size=8), tables(PLAIN))
    def agree(chosen, data):
        model = model_of(chosen)
        if assert_same(model, data) is not None and len(data["a"]) == 1:
            assert outcome(model._few_rows.predicted, data)[0] is not None

    agree()
    rows = generated(12)[0]
    for model in (model_of([feature]) for feature in features):
        for at in range(0, 12, 3):
            assert assert_same(model, rows[at : at + 1]) is not None


@pytest.mark.parametrize("name", ["number", "classes", "counts", "coded"])
def test_odd_cells_get_the_same_numbers_warnings_and_errors(models, name):
    assert {"a", "town", "day"} <= set(models[name]._schema.kinds)

    @SEEDED
    @given(tables(PLAIN), st.sampled_from(list(PLAIN)), ODD, st.booleans())
    def agree(data, column, cell, framed):
        assert_same(models[name], pl.DataFrame(data, strict=False) if framed else data)
        data[column][0] = cell
        assert_same(models[name], pd.DataFrame(data, dtype=object) if framed else data)

    agree()


@pytest.mark.parametrize(
    "change",
    [
        {"unused": [1, 2]},
        {"unused": 1},
        {" a": [1.0]},
        {"a": np.array([1], "M8[ns]")},
        {"a": np.array([0.1], np.float32)},
        {"a": np.ones((1, 1))},
        {"town": np.array(["north"])},
    ],
)
def test_columns_that_are_amiss_are_treated_as_in_a_long_table(models, change):
    row = generated(1)[0].to_dict("list")
    assert_same(models["number"], row | change)
    assert_same(models["number"], {name.upper(): cells for name, cells in row.items()})


def test_trees_and_a_pickled_estimator_predict_one_row_as_they_do_many():
    pytest.importorskip("lightgbm")
    frame, y = generated()
    frame = frame[["a", "b", "town"]]
    config = RAW | {
        "experts": {"trees": {"use": "trees", "options": {"group": "inputs", "rounds": 10}}},
    }
    for x in (frame, frame[["a", "b"]].to_numpy()):
        fitted = AuctionRegressor(config).fit(x, y)
        assert fitted.terms_[0].startswith("trees")
        each = [fitted.predict(x[at : at + 1])[0] for at in range(20)]
        assert "_few_rows" in vars(fitted.model_)
        np.testing.assert_allclose(each, pickle.loads(pickle.dumps(fitted)).predict(x)[:20])
