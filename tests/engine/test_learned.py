"""Learned candidates: trained forward, tested once, and kept with honest training values."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge as PeerRidge

from auction_core import (
    Auction,
    AuctionWarning,
    ConfigError,
    Expert,
    Learner,
    Lesson,
    Model,
    PluginError,
    Response,
    Ridge,
    Transform,
)
from auction_core._arrays import Coded
from auction_core._stats.families.gaussian import Gaussian

FEATURES = {
    "levels": {"use": "indicators", "options": {"column": "place", "forms": ["exact"]}},
    "noise": {"use": "indicators", "options": {"column": "code", "forms": ["exact"]}},
    "numbers": {"use": "numbers", "options": {"columns": ["x"]}},
}


def places(seed, classes=0, rows=2000):
    """200 places each have an effect far too small to be found alone."""
    effects, rng = np.random.default_rng(0).normal(0, 0.5, (200, 3)), np.random.default_rng(seed)
    place, code = rng.integers(200, size=(2, rows))
    x = rng.normal(size=rows)
    y = x + effects[place, 0] + rng.normal(size=rows)
    if classes:
        utility = 2 * effects[place] + np.outer(x, [1, 0, -1]) + rng.gumbel(size=(rows, 3))
        y = np.array(list("abc"))[utility[:, :classes].argmax(axis=1)]
    names = {"place": [f"p{at}" for at in place], "code": [f"c{at}" for at in code]}
    return pd.DataFrame({**names, "x": x, "y": y})


def auction(learner="ridge", plugins=(), **settings):
    experts = {
        "raw": {"use": "raw", "options": {"group": "numbers"}},
        "pool": {"use": "learned", "options": {"group": ["levels", "noise"], "learner": learner}},
    }
    config = {"task": "table", "features": FEATURES, "experts": experts}
    return Auction(
        config, plugins=plugins, settings={"auction.alpha": 0.01, "data.target": "y", **settings}
    )


@pytest.mark.parametrize(("classes", "sample"), [(0, None), (2, None), (3, None), (3, 1500)])
def test_a_factor_of_weak_effects_wins_as_one_term_and_noise_does_not(classes, sample, tmp_path):
    fitted = auction(**{"auction.sample": sample}).fit(places(1, classes))
    fitted.save(tmp_path / "m")
    model, loss = Model.load(tmp_path / "m"), "log_loss" if classes else "rmse"
    without = auction(**{"experts.pool": None}).fit(places(1, classes))
    shown = model.describe()
    assert model.terms == ["x", "ridge(levels)"]
    assert (shown["untested"], shown["terms"][1]["pooled"]) == (0, 200)
    assert model.evaluate(places(2, classes)) == fitted.evaluate(places(2, classes))
    assert (
        model.evaluate(places(2, classes))[loss] < 0.95 * without.evaluate(places(2, classes))[loss]
    )


class Slope(Transform):
    kind = "test.slope.v1"
    slope: float

    def apply(self, x):
        return self.slope * x


LESSONS = []


class Spy(Learner):
    kind = "test.spy"
    fault: str = ""

    def fit(self, lesson):
        LESSONS.append(lesson)
        x = lesson.x[:, 0]
        slope = x @ lesson.residuals[:, 0] / (x @ x)
        return {"": Slope(slope=slope), "array": x, "nan": Slope(slope=np.nan)}[self.fault]


def spied(fault="", **settings):
    LESSONS.clear()
    options = {"group": "numbers", "learner": {"use": Spy.kind, "options": {"fault": fault}}}
    settings |= {"experts.raw": None, "experts.pool.options": options}
    return auction(plugins=[Spy, Slope], **settings).fit(
        places(1).assign(farm=np.arange(2000) // 8)
    )


def test_it_is_trained_forward_on_whole_clusters_and_then_cross_fitted():
    assert spied(**{"data.cluster": "farm"}).terms == ["spy(numbers)"]
    farms = [lesson.response.clusters.tolist() for lesson in LESSONS]
    assert [len(rows) for rows in farms] == [*range(200, 2000, 200), *[1600] * 5, 2000]
    assert all(len(rows) == 8 * len(set(rows)) for rows in farms)
    assert all(set(farms[at]) < set(farms[at + 1]) for at in range(8))
    assert [lesson.previous is not None for lesson in LESSONS] == [False, *[True] * 8, *[False] * 6]


@pytest.mark.parametrize(
    ("fault", "message"), [("array", "must return a Transform"), ("nan", "NaN"), ("?", "KeyError")]
)
def test_a_faulty_learner_is_named(fault, message):
    with pytest.raises(PluginError, match=f"expert 'pool'.*{message}"):
        spied(fault)


def test_a_wrong_learner_is_refused_before_any_work():
    with pytest.raises(ConfigError, match=r"unknown learner 'rigde'; did you mean 'ridge'"):
        auction("rigde")


def test_others_hear_of_the_new_term_but_cannot_read_it():
    heard = []

    class Listener(Expert):
        kind = "test.listener"

        def react(self, view, verdict):
            heard.append(verdict)

    auction(plugins=[Listener], **{"experts.other": {"use": Listener.kind}}).fit(places(1))
    (learned,) = [verdict for verdict in heard if verdict.group]
    assert learned.accepted and learned.features[0].uses_fit and learned.group[0].width == 200


@pytest.mark.parametrize("lazily", [False, True])
def test_an_expert_that_reads_every_accepted_term_passes_over_a_learned_one(lazily):
    class Reader(Expert):
        kind = "test.reader"

        def react(self, view, verdict):
            offers = (f * f for f in verdict.features if verdict.accepted and view.values(f).any())
            return offers if lazily else list(offers)

    model = auction(plugins=[Reader], **{"experts.other": {"use": Reader.kind}}).fit(places(1))
    assert "ridge(levels)" in model.terms
    assert model.ledger.query("expert == 'other'")["candidate"].tolist() == ["x^2"]


def test_a_learned_term_is_not_marked_as_approximate():
    model = auction().fit(places(1))
    assert "ridge(levels)" in (card := model._repr_html_())
    assert "†" not in card and "approximate" not in card + model.summary()


def test_with_nothing_won_the_fallback_says_that_it_is_untested():
    settings = {"auction.fallback": ["numbers"], "auction.passes": [1e-11], "experts.raw": None}
    with pytest.warns(AuctionWarning, match="untested"):
        model = auction(**settings).fit(places(1, rows=60))
    assert model.describe()["untested"] == 1 and "the whole model is untested" in model.summary()
    assert model.evaluate(places(2))["r2"] > 0.3


@pytest.mark.parametrize("form", ["dense", "sparse", "looked up"])
def test_a_ridge_with_a_given_penalty_is_scikit_learns(form):
    rng = np.random.default_rng(0)
    table, codes, weights = rng.normal(size=(30, 6)), rng.integers(30, size=300), rng.random(300)
    table = np.maximum(table, 0) if form == "sparse" else table
    x = table[codes]
    y = x @ rng.normal(size=6) + rng.normal(size=300)
    y -= np.average(y, weights=weights)
    value = {"dense": x, "sparse": sparse.csr_array(x), "looked up": Coded(codes, table)}[form]
    lesson = Lesson(
        residuals=y[:, None],
        weights=weights[:, None],
        scores=np.zeros((300, 1)),
        response=Response(values=y),
        family=Gaussian(),
        rng=rng,
        _values=[value],
    )
    fitted = Ridge(penalty=5).fit(lesson)
    peer = PeerRidge(fitted.penalty[0], fit_intercept=form != "sparse").fit(x, y, weights)
    np.testing.assert_allclose(
        fitted.apply(x)[:, 0], peer.predict(x), atol=0.1 * (form == "sparse") + 1e-9
    )
