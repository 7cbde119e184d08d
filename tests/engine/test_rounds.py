"""What is accepted, and when an auction stops."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import statsmodels.api as sm
from engine.arena import (
    COPY_OF_FIRST,
    NULLS,
    ROWS,
    SIGNALS,
    WIDTH,
    Crosser,
    endless,
    fixed,
    hold,
    ledger,
    listed,
    problem,
    selector,
)
from numpy.testing import assert_allclose

from auction_core import AuctionWarning
from auction_core._engine import run
from auction_core._recipes.table import Table

EVERYTHING = {"all": listed(*range(WIDTH))}


def names(selection):
    return [feature.name for feature in selection.fit.accepted]


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
@pytest.mark.parametrize(
    ("dtype", "rules"), [(np.float64, {}), (np.float32, {"batch": 9, "ridge": 1, "sample": 1000})]
)
def test_the_signals_are_found(family, dtype, rules):
    selection = hold(EVERYTHING, problem(family, rows=2000, dtype=dtype), alpha=0.001, **rules)
    assert names(selection) == ["x#0", "x#1", "x#2", "x#3"]
    assert (selection.fit.rows is None) == (family == "gaussian" or not rules)


def test_the_model_is_least_squares_on_its_terms_in_their_own_units():
    data = problem()
    fit = hold({"all": listed(COPY_OF_FIRST, (1, 2))}, data).fit
    intercept, weights = fit.coefficients()
    expected = sm.OLS(
        data.response.values, sm.add_constant(data.table["x"][:, [COPY_OF_FIRST, 1, 2]])
    ).fit()
    assert_allclose(np.vstack([intercept, *weights])[:, 0], expected.params)
    assert_allclose(fit.evaluator.rows(fit.scores()), expected.predict())


def test_a_spawned_copy_crosses_the_term_that_made_it():
    experts = {**EVERYTHING, "cross": {"use": Crosser.kind, "income": "payouts", "spawn": True}}
    terms = hold(experts).fit.terms
    assert "x#0 * x#1" in [term.feature.name for term in terms if term.expert == "cross"]


def test_a_batch_admits_one_of_two_near_twins():
    data = problem()
    x = data.table["x"].copy()
    x[:, COPY_OF_FIRST] = x[:, 0] + 0.1 * x[:, NULLS[1]]
    experts = {"all": listed(NULLS[0], 0, COPY_OF_FIRST, bidder=fixed(0.001))}
    rounds = ledger(experts, replace(data, table=Table({"x": x})), batch=2)
    assert rounds.outcome.tolist() == ["refused", "accepted", "refused"]


def test_locked_terms_enter_first_and_cost_nothing():
    experts = {"all": listed(NULLS[0], COPY_OF_FIRST, 1, bidder=fixed(0.01))}
    selection = hold(experts, locked=[NULLS[0], 0], max_terms=1)
    rounds = selection.ledger.to_frame()
    assert [term.expert for term in selection.fit.terms] == [None, None, "all"]
    assert rounds.outcome.tolist() == ["spanned", "accepted"]
    assert_allclose(rounds["wealth.all"], [0.05, 0.09])


def test_it_stops_with_no_candidates():
    selection = hold({"all": listed(*SIGNALS)})
    assert (selection.stopped, len(selection.ledger)) == ("no candidates", 4)


def test_it_stops_with_no_wealth():
    selection = hold({"all": endless("noise", bidder=fixed(0.0003))}, alpha=0.001)
    assert selection.stopped == "no wealth"
    assert_allclose(selection.ledger.to_frame().bid, [0.0003, 0.0003, 0.0003, 0.0001])


@pytest.mark.parametrize("batch", [1, 50])
@pytest.mark.parametrize("limit", [0, 2, 3])
def test_it_stops_at_a_count(batch, limit):
    selection = hold(EVERYTHING, batch=batch, max_rounds=limit)
    assert (selection.stopped, len(selection.ledger)) == ("max_rounds", limit)
    selection = hold(EVERYTHING, batch=batch, max_terms=limit)
    assert (selection.stopped, len(selection.fit.terms)) == ("max_terms", limit)


def test_it_stops_on_time(monkeypatch):
    monkeypatch.setattr(run, "time", SimpleNamespace(monotonic=itertools.count().__next__))
    selection = hold({"all": endless("noise")}, max_seconds=10)
    assert selection.stopped == "max_seconds"
    assert 0 < len(selection.ledger) <= 10


@pytest.mark.parametrize("batch", [1, 50])
@pytest.mark.parametrize("offers", ["noise", "repeats", "constants"])
def test_an_endless_expert_neither_hangs_nor_starves_the_others(offers, batch):
    experts = {"endless": endless(offers, share=100), "all": listed(*SIGNALS)}
    selection = hold(experts, batch=batch, min_bid=1e-5, max_rounds=3000)
    assert selection.stopped in ("no wealth", "no candidates")
    assert {"x#0", "x#1", "x#2"} <= set(names(selection))


def test_more_columns_than_rows_end_in_a_model_that_is_not_saturated():
    selection = hold({"all": endless("noise", bidder=fixed(0.2))}, problem(rows=8), alpha=0.9)
    assert selection.stopped == "no wealth"
    assert len(selection.fit.terms) < 7


@pytest.mark.parametrize(
    ("clusters", "message"),
    [(np.arange(ROWS) // 10, "only 30 clusters"), (np.minimum(np.arange(ROWS), 150), "holds 50%")],
)
def test_few_or_dominant_clusters_are_warned_of(clusters, message):
    with pytest.warns(AuctionWarning) as caught:
        selector(EVERYTHING).select(
            replace(data := problem(), response=replace(data.response, clusters=clusters))
        )
    assert message in str(caught[0].message)
