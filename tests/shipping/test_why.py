"""`why`, the ledger's bounds, and stability."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, AuctionWarning, ConfigError, DataError, Featurizer, Model
from auction_core._api.response import Response
from auction_core._fitting.judge import RowJudge
from auction_core._tasks.table.stability import halves

SAVED = Path(__file__).parents[1] / "release" / "saved"
RAW = {"use": "raw", "options": {"group": "inputs"}}
PAIRS = {"use": "interactions", "options": {"group": "inputs"}}
CONFIG = {"task": "table", "features": {"inputs": {"use": "columns"}}}
CONFIG |= {"experts": {"raw": RAW, "pairs": PAIRS}}


def homes(rows=600):
    """Generated homes. The price depends on the area alone, which the rooms follow."""
    rng = np.random.default_rng(0)
    area, noise, other, error = rng.normal(size=(4, rows))
    columns = {"area": area, "rooms": (3 * area + other).round(), "area code": noise}
    columns |= {"fixed": 1, "street": np.arange(rows) // 5, "price": area + error}
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    auction = Auction(CONFIG, settings={"data.cluster": "street"})
    auction.fit(homes(), stability=4).save(path := tmp_path_factory.mktemp("why") / "model")
    return path


def test_a_refused_column_has_its_offers_and_its_stand_in(saved, auction):
    why = Model.load(saved).why("Rooms")
    ledger = Model.load(saved).ledger
    assert (
        why.offers.index.tolist() == ledger.index[ledger.candidate.str.contains("rooms")].tolist()
    )
    assert why.terms == [] and set(why.offers.expert) == {"raw", "pairs"}
    assert why.stand_ins == [("area", pytest.approx(0.89, abs=0.05))]
    status, out, _ = auction("why", saved, "rooms")
    assert status == 0 and out.startswith("rooms was not shown to matter: for each")
    assert "rooms is not in the model.\nIt was used in " in out
    assert ">= " in out and "These terms stand in for it" in out


def test_columns_are_told_apart_by_what_was_read_and_not_by_name(saved):
    why = Model.load(saved).why("area")
    assert why.terms == ["area"] and "area code" not in why.offers.candidate.tolist()
    assert Model.load(saved).why("area code").stand_ins == []


@pytest.mark.parametrize(
    ("column", "cause"), [("fixed", "constants"), ("street", "another role"), ("price", "response")]
)
def test_a_column_that_was_never_offered(saved, column, cause):
    why = Model.load(saved).why(column)
    assert why.offers.empty and cause in str(why)


def test_an_unknown_column_is_an_error(saved):
    with pytest.raises(DataError, match="did you mean 'rooms'"):
        Model.load(saved).why("room")


def test_a_released_model_is_searched_by_name_and_says_so():
    model = Model.load(SAVED / "1-table.model")
    why = model.why("z")
    assert len(why.offers) and why.offers.p_bound.isna().all() and why.stand_ins is None
    assert "only the names" in str(why)
    x = np.linspace(-2, 2, 200)
    data = {"x": x, "z": np.cos(99 * x), "kind": ["a"] * 200, "twin": 2 * x}
    assert model.why("twin", data=data).stand_ins[0][1] > 0.9


def test_an_acceptance_is_shown_though_its_name_is_offered_again(saved):
    why = Model.load(saved).why("area")
    again = why.offers.assign(outcome=why.offers.outcome.where(why.offers.index < 0, "refused"))
    twice = replace(why, offers=pd.concat([why.offers, again], ignore_index=True))
    assert "accepted  area\n" in str(twice)


def test_a_wide_table_keeps_its_columns_apart():
    x = np.random.default_rng(0).normal(size=(60, 2010))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=9 * x[:, 1] + x[:, 0] / 9)
    model = Auction(CONFIG | {"experts": {"raw": RAW}}).fit(frame)
    assert model.why("x1").offers.candidate.tolist() == ["x1"]


@pytest.mark.parametrize("rows", [100, 600])
def test_a_bound_lies_below_the_p_value_of_the_full_test(monkeypatch, rows):
    screened = Auction(CONFIG).fit(homes(rows)).ledger
    glance = RowJudge._glance
    monkeypatch.setattr(RowJudge, "_glance", lambda *given: glance(*given)._replace(hope=0.0))
    full = Auction(CONFIG).fit(homes(rows)).ledger
    bounded = screened.p_bound.notna()
    assert screened.candidate.tolist() == full.candidate.tolist() and bounded.sum() > 5
    assert (bounded == (screened.p_value.isna() & (screened.outcome == "refused"))).all()
    assert (screened.p_bound <= full.p_value * (1 + 1e-9))[bounded].all()
    assert (screened.p_bound > screened.level)[bounded].all()


def test_a_resumed_run_keeps_its_bounds(tmp_path):
    first, again = (Auction(CONFIG).fit(homes(), checkpoint=tmp_path / "run") for _ in range(2))
    pd.testing.assert_frame_equal(first.ledger, again.ledger)


def test_stability_is_saved_and_shown_and_leaves_the_model_alone(saved, auction, tmp_path):
    model = Model.load(saved)
    found = model.describe()["stability"]
    assert (found["runs"], found["unit"]) == (4, "clusters")
    assert found["columns"][0] == {"name": "area", "runs": 4, "share": 1.0, "in_model": True}
    assert "   4   100%  yes       area" in auction("show", saved)[1]
    model.report(page := tmp_path / "page.html")
    assert '<section id="stability">' in page.read_text("utf-8")
    plain = Auction(CONFIG, settings={"data.cluster": "street"}).fit(homes())
    assert plain.describe()["stability"] is None
    np.testing.assert_array_equal(plain.predict(homes()), model.predict(homes()))


def test_halves_repeat_no_row_and_split_no_cluster():
    clusters, labels = np.arange(100) // 7, (np.arange(100) < 6).astype(int)
    by_cluster = halves(Response(values=labels, clusters=clusters), seed=0)
    one, other, third = (next(by_cluster) for _ in range(3))
    assert sorted([*one, *other]) == list(range(100)) and set(third) not in (set(one), set(other))
    assert not set(clusters[one]) & set(clusters[other])
    by_class = halves(Response(values=labels, labels=(0, 1)), seed=0)
    assert [labels[next(by_class)].sum() for _ in range(6)] == [3] * 6


class Fussy(Featurizer):
    kind = "test.fussy"

    def features(self, view):
        return [view.column("area" if view.rows == 600 else "absent")]


def test_a_failed_half_does_not_cost_the_model():
    auction = Auction(CONFIG | {"features": {"inputs": {"use": Fussy.kind}}}, plugins=[Fussy])
    with pytest.warns(AuctionWarning, match="stability stopped after 0 of 2 runs.*absent"):
        assert auction.fit(homes(), stability=2).terms == ["area"]


@pytest.mark.parametrize(("config", "runs"), [("table", 1), ("table", 0), ("documents", 5)])
def test_stability_is_refused_before_any_work(config, runs):
    with pytest.raises(ConfigError, match="stability"):
        Auction(config).fit("absent.csv", stability=runs)
