"""Curves, pooled factors, surfaces and trees, and their joint fit. All the data is generated."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core import Auction, AuctionWarning, ConfigError, Expert, Model, Transform

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the training range")


def fit(data, config="table", plugins=(), **keys):
    dotted = {key.replace("__", "."): value for key, value in keys.items()}
    return Auction(config, settings=dotted, plugins=plugins).fit(data)


def names(model):
    return [term["name"] for term in model.describe()["terms"]]


def uniform(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(-1, 1, (rows, len(columns))), columns=list(columns)), rng


def error(model, frame, truth):
    return np.sqrt(np.mean((model.predict(frame) - truth) ** 2))


@pytest.fixture(scope="module")
def hills():
    frame, rng = uniform(1500, "abcd")
    truth = np.sin(5 * frame.a) + frame.a + 2 * np.sin(4 * frame.b) * np.sin(4 * frame.c)
    frame = frame.assign(y=truth + 0.3 * rng.normal(size=1500))
    return frame, truth, fit(frame)


def test_a_wave_is_one_curve_and_an_egg_box_one_surface(hills):
    frame, truth, model = hills
    assert {"curve(a)", "surface(b, c)"} <= set(names(model))
    assert not {"a", "d", "curve(d)"} & set(names(model))
    assert error(model, frame, truth) < 0.15
    assert model.describe()["untested"] == 0


def test_shuffled_columns_give_the_same_model(hills):
    frame, _, model = hills
    other = fit(frame[list("dbcay")])
    assert names(other) == names(model)
    np.testing.assert_array_equal(other.predict(frame), model.predict(frame))


def test_a_row_far_outside_the_training_range_is_counted_and_bounded(hills):
    frame, _, model = hills
    later = frame[:3].assign(a=[1e6, frame.a.max(), 0.0], b=0.0, c=0.0)
    with pytest.warns(AuctionWarning, match="1 of 3 rows lie outside the training range of .a"):
        far, edge, _ = model.predict(later)
    assert far == pytest.approx(edge)


def test_nested_levels_are_pooled_and_a_new_school_takes_its_district():
    rng = np.random.default_rng(0)
    school = rng.integers(0, 300, 2400)
    districts, schools = rng.normal(size=30), 0.6 * rng.normal(size=300)
    truth = districts[school // 10] + schools[school]
    frame = pd.DataFrame({"district": school // 10, "school": school}).astype(str).radd("n")
    model = fit(frame.assign(y=truth + rng.normal(size=2400)))
    assert {"levels(district)", "levels(school)"} <= set(names(model))
    assert error(model, frame, truth) < 0.34  # Each school's own mean would give 0.354.
    new = pd.DataFrame({"district": [f"n{at}" for at in range(30)], "school": "new"})
    with pytest.warns(AuctionWarning, match="unseen"):
        assert error(model, new, districts) < 0.3


def test_a_proxy_that_later_terms_make_redundant_is_dropped_but_stays_in_the_ledger():
    frame, rng = uniform(2000, "bcn")
    frame = frame.assign(a=frame.b + frame.c + 0.3 * frame.pop("n"))
    frame = frame.assign(y=frame.b + frame.c + 0.2 * rng.normal(size=2000))
    model = fit(frame)
    assert sorted(names(model)) == ["b", "c"]
    assert "a" in model.ledger.query("outcome == 'accepted'").candidate.tolist()
    assert names(fit(frame, model__prune=False))[0] == "a"


@pytest.mark.parametrize("joint", [True, False])
def test_shrinkage_leaves_a_noise_free_slope_alone(joint):
    celsius = np.arange(30.0)
    model = fit({"celsius": celsius, "y": 1.8 * celsius + 32}, model__joint=joint)
    found = {row["name"]: row["coefficient"] for row in model.describe()["coefficients"]}
    assert found == pytest.approx({"(intercept)": 32, "celsius": 1.8})


def test_a_response_that_piles_up_at_its_ends_is_predicted_within_them():
    frame, _ = uniform(1000, "ab")
    truth = np.clip(2 * np.sin(4 * frame.a) + 2 * frame.b, -1, 1)
    assert error(fit(frame.assign(y=truth)), frame, truth) < 0.03


class Twist(Transform):
    kind = "test.twist.v1"

    def apply(self, a, b, c):
        return np.sin(9 * a * b * c)


class Twists(Expert):
    """Offers a weak true term, and then `more` others, or an endless run if that is None."""

    kind = "test.twists"
    more: int | None = 0

    def start(self, view):
        a, b, c = view.group("inputs")
        yield Twist().of(a, b, c)
        for power in range(10**9 if self.more is None else self.more):
            yield Twist().of(a, b, Scaled(by=100.0 + power).of(c))


class Scaled(Transform):
    kind = "test.scaled.v1"
    by: float

    def apply(self, x):
        return self.by * x


@pytest.mark.parametrize("more", [0, None])
def test_an_expert_appended_to_the_preset_is_heard(more):
    frame, rng = uniform(300, "abc")
    frame["y"] = np.sin(9 * frame.prod(axis=1)) + 0.8 * rng.normal(size=300)
    mine = {"use": "test.twists", "options": {"more": more}}
    model = fit(frame, plugins=[Twists, Twist, Scaled], experts__mine=mine, auction__max_terms=1)
    assert names(model) == ["twist(a, b, c)"]


def test_trees_add_what_no_picture_can_and_predict_without_lightgbm(tmp_path):
    frame, rng = uniform(1500, "abcd")
    frame["kind"], frame["side"] = (rng.choice(list(levels), 1500) for levels in ("uvwxyz", "lr"))
    truth = 3.0 * ((frame.a > 0) & (frame.b > 0) & frame.kind.isin(["u", "x", "y"])) + frame.d
    model = fit(frame.assign(y=truth + 0.2 * rng.normal(size=1500)), "table-boosted")
    found = model.describe()
    assert found["untested"] == 0
    assert 0.01 < found["trees"]["added"] < 0.5
    assert set(list(found["trees"]["columns"])[:4]) == {"a", "b", "d", "kind"}
    assert error(model, frame, truth) < 0.15
    model.save(tmp_path / "model")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    code = (
        "import sys; sys.modules['lightgbm'] = None; from auction_core import Model;"
        "print(Model.load('model').predict('rows.csv').sum())"
    )
    total = subprocess.check_output([sys.executable, "-W", "ignore", "-c", code], cwd=tmp_path)
    assert float(total) == pytest.approx(model.predict(frame).sum())
    assert Model.load(tmp_path / "model").describe() == found
    titles = [cell.get_suptitle() for cell in model.plot("shapes").subfigs]
    assert not any("trees" in title for title in titles)
    shown = [label.get_text() for label in model.plot("trees").axes[1].get_yticklabels()]
    assert shown == list(found["trees"]["columns"])


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    config=st.sampled_from(["table", "table-boosted"]),
    classes=st.booleans(),
    signs=st.tuples(st.sampled_from([1, -1]), st.sampled_from([1, -1, 0])),
)
@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_monotone_model_is_monotone_everywhere(seed, config, classes, signs):
    """The truth is not monotone, and has a product and a three-way effect."""
    frame, rng = uniform(700, "abc", seed)
    a, b, c = frame.a, frame.b, frame.c
    y = signs[0] * a + signs[1] * b + np.sin(6 * a) + 2 * a * c + 2 * (a * b * c > 0)
    y += 0.3 * rng.normal(size=700)
    frame.loc[:20, "a"] = np.nan
    words = {1: "increasing", -1: "decreasing"}
    wanted = {name: words[sign] for name, sign in zip("ab", signs, strict=True) if sign}
    model = fit(frame.assign(y=y > 1 if classes else y), config, model__monotone=wanted)
    rows = 2 * uniform(40, "abc", seed + 1)[0]
    for name, sign in zip("ab", signs, strict=True):
        lines = rows.loc[rows.index.repeat(100)].assign(
            **{name: np.tile(np.arange(-50, 50) / 30, 40)}
        )
        found = model.predict_proba(lines)[:, 1] if classes else model.predict(lines)
        steps = sign * np.diff(found.reshape(40, 100), axis=1)
        assert steps.min() >= -1e-12
        assert name == "b" or steps.sum(axis=1).mean() > 0.1


def test_a_line_keeps_its_coefficient_if_it_agrees_and_goes_if_it_does_not(loans):
    model = fit(loans, model__monotone={"debt": "increasing", "income": "increasing"})
    assert set(names(model)) == {"debt", "[region = west]"}


def test_a_curve_that_runs_against_its_direction_is_no_term():
    frame, rng = uniform(500, "ab")
    frame["y"] = frame.b - np.tanh(8 * frame.a) + 0.1 * rng.normal(size=500)
    assert names(fit(frame, model__monotone={"a": "increasing"})) == ["b"]


@pytest.mark.parametrize("family", ["gamma", "cox"])
def test_trees_learn_from_any_family(family):
    frame, rng = uniform(1200, "abc")
    mean = np.exp(2.0 * ((frame.a > 0) ^ (frame.b > 0) ^ (frame.c > 0)))
    y = rng.gamma(8, mean / 8)
    keys = {"model__family": family, "experts__kernels__max_rows": 1}
    if family == "cox":
        frame, keys = frame.assign(died=1), keys | {"data__event": "died"}
    model = fit(frame.assign(y=y), "table-boosted", **keys)
    assert model.describe()["trees"]["added"] > 0.5


@pytest.mark.parametrize(
    ("column", "target", "message"),
    [("region", "loss", "does not hold numbers"), ("debt", "region", "not several classes")],
)
def test_a_direction_needs_numbers_and_an_ordered_response(loans, column, target, message):
    with pytest.raises(ConfigError, match=message):
        fit(loans, model__monotone={column: "increasing"}, data__target=target)
