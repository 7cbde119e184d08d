"""Experts learn only accepted or refused."""

from dataclasses import fields, replace

import numpy as np
import pytest
from engine.arena import NULLS, SIGNALS, Times, hold, ledger, listed, problem
from pandas.testing import assert_frame_equal

from auction_core import Account, Expert, PluginError, Response, Verdict, View


def spied(look, data=None):
    """What `look(view)` gives after each verdict."""
    seen = []

    class Spy(Expert):
        kind = "test.spy"

        def react(self, view, verdict):
            seen.append(look(view))

    experts = {"all": listed(*SIGNALS, *NULLS[:3]), "spy": {"use": Spy.kind}}
    hold(experts, data, plugins=[Spy], alpha=0.001)
    return seen


def test_the_names_that_a_plugin_is_given():
    """A name that is added here must first be shown not to reveal the response."""
    assert {field.name for field in fields(Verdict)} == {"accepted", "features", "expert", "group"}
    assert {field.name for field in fields(Account)} == {"wealth", "refusals", "remaining"}
    assert {name for name in dir(View) if not name.startswith("_")} == {
        *("rows", "columns", "column", "group", "sequences", "documents", "values"),
        *("accepted", "facts", "fitted", "fitted_mean", "fitted_part", "sample", "monotone"),
        *("locators", "originals"),
    }


def test_two_responses_with_the_same_verdicts_look_the_same():
    def everything(view):
        readable = [*map(view.column, view.columns), *view.accepted, view.sequences, view.documents]
        fitted = view.fitted, view.fitted_mean, view.fitted_part(view.accepted)
        values = [view.values(feature).tobytes() for feature in readable]
        return view.rows, view.rng.random(), view.state, values, list(map(repr, fitted))

    data = problem()
    other = replace(
        data, response=Response(values=7 - data.response.values + 0.3 * data.table["x"][:, 3])
    )
    assert spied(everything, data) == spied(everything, other)


@pytest.mark.parametrize(
    "built",
    [
        lambda view: view.fitted,
        lambda view: view.fitted_mean,
        lambda view: view.fitted_part(view.accepted),
        lambda view: view.fitted_part([]),
        lambda view: Times(factor=1).of(view.fitted).named("innocent"),
        lambda view: (view.fitted * view.column("x"))[0],
        lambda view: view.fitted.shift(1, within=view.documents),
    ],
)
def test_nothing_built_from_the_fit_can_be_read(built):
    with pytest.raises(PluginError, match="built from the fit"):
        spied(lambda view: view.values(built(view)), problem("binomial"))


def test_values_cannot_be_written_to():
    with pytest.raises(PluginError, match="read-only"):
        spied(lambda view: view.values(view.column("x")).fill(0))


@pytest.mark.parametrize("batch", [1, 4])
def test_how_near_a_refusal_came_has_no_effect_on_later_bids(batch):
    experts = {"one": listed(*NULLS[:9]), "two": listed(*NULLS[9:], bidder={"use": "geometric"})}
    first, second = (
        ledger(experts, problem(seed=seed), alpha=1e-4, batch=batch) for seed in (0, 1)
    )
    assert not np.allclose(first.loss, second.loss)
    assert_frame_equal(
        *(rounds.drop(columns=["p_value", "p_bound", "loss"]) for rounds in (first, second))
    )
