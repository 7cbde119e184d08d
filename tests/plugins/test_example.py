"""plugins_example, installed as a third party's package would be."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, Expert, Model
from auction_core._plugins.registry import Registry
from auction_core.testing import check_component

EXAMPLE = Path(__file__).parents[2] / "plugins_example"


@pytest.fixture(scope="module")
def site(install):
    return install(EXAMPLE)


@pytest.fixture
def components(site, monkeypatch):
    """The installed classes by kind, in this process."""
    monkeypatch.syspath_prepend(site)
    yield {entry.component.kind: entry.component for entry in Registry().entries()}
    for name in [name for name in sys.modules if name.startswith("auction_example")]:
        del sys.modules[name]


def loans(seed):
    """Risk follows debt to income, and jumps at one value of a code that is otherwise noise."""
    rng = np.random.default_rng(seed)
    debt, income = rng.lognormal(size=(2, 1500))
    code = np.where(rng.random(1500) < 0.1, 50, rng.uniform(0, 100, 1500))
    risk = 4 * debt / (debt + income) + (code == 50) + rng.normal(0, 0.1, 1500)
    return pd.DataFrame({"debt": debt, "income": income, "code": code, "risk": risk})


def test_it_is_found_once_installed_and_wins_rounds(site, run, tmp_path):
    loans(0).to_csv(tmp_path / "loans.csv", index=False)
    fit = "fit", "loans.csv", "--config", EXAMPLE / "credit.yaml", "-o", "loans.model"
    run("auction", *fit, site=site, cwd=tmp_path)
    shown = json.loads(run("auction", "show", "loans.model", "--json", site=site, cwd=tmp_path))
    winners = {term["name"]: term["expert"] for term in shown["terms"]}
    assert winners["[code = 50]"] == "raw"
    assert winners["rank(debt / income)"] == "ratios"
    assert shown["plugins"]["feature-auction-example"] == "0.1.0"


def test_ratios_find_a_signal_that_is_missed_without_them(components):
    settings = {}, {"experts.ratios": None}
    both, one = (Auction(EXAMPLE / "credit.yaml", settings=s).fit(loans(0)) for s in settings)
    assert both.evaluate(loans(1))["rmse"] < 0.7 * one.evaluate(loans(1))["rmse"]


def test_each_accepted_term_spawns_a_copy_that_bids_from_an_account_of_its_own(components):
    shared = {"experts.ratios.spawn": False, "experts.partners.spawn": False}
    models = [Auction(EXAMPLE / "spawned.yaml", settings=s).fit(loans(0)) for s in ({}, shared)]
    own, pooled = (model.ledger.query("expert == 'ratios'").iloc[0] for model in models)
    won = models[0].ledger.query("outcome == 'accepted'")
    assert won.expert.tolist()[:3] == ["raw", "raw", "ratios"]
    # Two terms have paid out. One account stakes both shares, and a copy only its own.
    assert own["bid"] == pytest.approx(pooled["bid"] / 2)


def test_distances_find_the_town_that_prices_fall_away_from(components):
    rng = np.random.default_rng(0)
    x, y = np.repeat([[0, 10, 0], [0, 0, 10]], 300, axis=1) + rng.normal(size=(2, 900))
    data = {"x": x, "y": y, "price": rng.normal(0, 0.1, 900) - np.log1p(np.hypot(x - 10, y))}
    far = {"use": "example.distances", "options": {"coordinates": ["x", "y"], "places": 3}}
    raw = {"use": "raw", "options": {"group": "far"}}
    model = Auction({"task": "table", "features": {"far": far}, "experts": {"raw": raw}}).fit(data)
    assert model.evaluate(data)["r2"] > 0.97


def test_the_reserve_still_has_a_bid_for_a_late_candidate(components):
    *columns, noise = np.random.default_rng(0).normal(size=(151, 400))
    data = {f"x{at}": column for at, column in enumerate(columns)} | {"y": columns[-1] + noise}

    def last_bid(bidder):
        expert = {"use": "test.uncounted", "bidder": {"use": bidder}}
        config = {"task": "table", "experts": {"only": expert}}
        return Auction(config, plugins=[Uncounted]).fit(data).ledger.bid.iloc[-1]

    assert last_bid("example.reserve") == pytest.approx(0.05 / 200 * (1 - 1 / 200) ** 149)
    assert last_bid("example.reserve") > 50 * last_bid("usual")


class Uncounted(Expert):
    kind = "test.uncounted"

    def start(self, view):
        yield from map(view.column, view.columns)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("example.ratios", {}),
        ("example.ratios", {"partners": "all"}),
        ("example.distances", {"coordinates": ["balance", "rate"]}),
        ("example.reserve", {}),
    ],
)
def test_each_conforms(components, kind, options):
    check_component(components[kind](**options))


def test_its_probit_fits_saves_and_predicts_as_statsmodels_does(components, tmp_path):
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(1000, 4)), columns=list("abcd"))
    late = 0.8 * x["a"] - 0.5 * x["b"] + rng.normal(size=1000) > 0.5
    config = {
        "task": "table",
        "features": {"inputs": {"use": "columns"}},
        "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
        "model": {"family": "example.probit", "shrinkage": False},
    }
    Auction(config).fit(x.assign(late=late)).save(tmp_path / "m")
    model = Model.load(tmp_path / "m")
    peer = sm.Probit(late, sm.add_constant(x[model.terms])).fit(disp=False)
    assert model.terms[:2] == ["a", "b"]
    np.testing.assert_allclose(model.predict_proba(x)[:, 1], peer.predict(), atol=1e-3)
    assert "The probit of late = True" in model.summary()
    assert model.evaluate(x.assign(late=late))["log_loss"] == pytest.approx(-peer.llf / 1000, 1e-4)
