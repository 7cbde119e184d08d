"""Faulty plugins and Ctrl-C, met through the public interface."""

import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from engine.arena import hold, listed, problem, selector
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from auction_core import Auction, AuctionWarning, Bidder, Expert, Model, PluginError, Transform
from auction_core._recipes.table import Table

GOOD = ["a", "b"]
PRESSES = []
FAULTY_VALUES = {
    "raises": lambda x: 1 / 0,
    "nan": lambda x: np.where(x > 1, np.nan, x),
    "short": lambda x: x[1:],
    "text": lambda x: x.astype(str),
    "writes": lambda x: np.negative(x, out=x),
}


class Broken(Transform):
    kind = "acme.broken.v1"
    how: str

    def apply(self, x):
        return FAULTY_VALUES[self.how](x)


class Careless(Expert):
    """Offers two good columns, and then goes wrong."""

    kind = "acme.careless"
    how: str = "never"

    def start(self, view):
        yield from map(view.column, GOOD)
        if self.how == "start":
            raise KeyError("lost")
        if self.how == "array":
            yield view.values(view.column("c"))
        if self.how in FAULTY_VALUES:
            yield Broken(how=self.how).of(view.column("c"))
        yield from map(view.column, "cd")

    def react(self, view, verdict):
        if len(view.accepted) == len(GOOD):
            if self.how == "react":
                raise KeyError("lost")
            for _ in range(PRESSES.pop() if PRESSES else 0):
                signal.raise_signal(signal.SIGINT)
        return ()


class Wild(Bidder):
    """Goes wrong once two acceptances have made it rich."""

    kind = "acme.wild"
    amount: str

    def bid(self, account):
        return 0.001 if account.wealth < 0.14 else float(self.amount)


@pytest.fixture(scope="module")
def frame():
    data = problem()
    return pd.DataFrame(data.table["x"][:, :4], columns=list("abcd")).assign(y=data.response.values)


def fit(frame, *, checkpoint=None, batch=1, **entry):
    experts = {"mine": {"use": Careless.kind, **entry}}
    config = {"task": "table", "auction": {"batch": batch}, "experts": experts}
    return Auction(config, plugins=[Careless, Broken, Wild]).fit(frame, checkpoint=checkpoint)


def assert_whole(model, frame, folder):
    assert model.terms == GOOD
    assert model.ledger.outcome.tolist() == ["accepted"] * len(GOOD)
    assert model.evaluate(frame)["r2"] > 0.5
    model.save(folder / "model")
    assert_allclose(Model.load(folder / "model").predict(frame), model.predict(frame))


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("start", "KeyError: 'lost'"),
        ("react", "KeyError: 'lost'"),
        ("array", "ndarray, where a Feature"),
        ("raises", "acme.broken.v1.*ZeroDivisionError"),
        ("nan", "acme.broken.v1.*NaN"),
        ("short", r"acme.broken.v1.*shape \(299,\)"),
        ("text", "broken.*not numbers"),
        ("writes", "acme.broken.v1.*read-only"),
    ],
)
def test_a_faulty_expert_or_transform_is_named_and_earlier_rounds_are_kept(
    frame, tmp_path, how, cause
):
    with pytest.raises(PluginError, match=rf"expert 'mine' \(acme.careless\).*{cause}") as caught:
        fit(frame, options={"how": how})
    assert caught.value.model.stopped == "plugin error"
    assert_whole(caught.value.model, frame, tmp_path)


@pytest.mark.parametrize("amount", ["-1", "nan", "inf", "plenty"])
def test_a_faulty_bidder_is_named_and_earlier_rounds_are_kept(frame, tmp_path, amount):
    with pytest.raises(
        PluginError, match=f"bidder 'acme.wild' of expert 'mine'.*{amount}"
    ) as caught:
        fit(frame, bidder={"use": Wild.kind, "options": {"amount": amount}})
    assert_whole(caught.value.model, frame, tmp_path)


def test_a_fault_in_a_batch_keeps_the_batches_before_it(frame):
    with pytest.raises(PluginError, match="NaN") as caught:
        fit(frame, options={"how": "nan"}, batch=10)
    model = caught.value.model
    assert model.terms == model.ledger.candidate.tolist() == GOOD[:1]


def test_a_value_that_is_nan_only_on_undrawn_rows_is_caught():
    data = problem("binomial", rows=3000)
    drawn = hold({}, data, sample=1000).fit.rows
    x = data.table["x"].copy()
    x[np.setdiff1d(np.arange(3000), drawn)[0], 0] = np.nan
    with pytest.raises(PluginError, match="NaN"):
        hold({"all": listed(0)}, replace(data, table=Table({"x": x})), sample=1000)


@pytest.fixture
def ctrl_c():
    """Has the expert press Ctrl-C so many times, under Python's usual handler."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield PRESSES.append
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_ctrl_c_leaves_a_whole_model_and_a_run_to_resume(frame, tmp_path, ctrl_c):
    ctrl_c(1)
    with pytest.warns(AuctionWarning, match="interrupted"):
        model = fit(frame, checkpoint=tmp_path / "run")
    assert model.stopped == "interrupted"
    assert_whole(model, frame, tmp_path)
    assert_frame_equal(fit(frame, checkpoint=tmp_path / "run").ledger, fit(frame).ledger)


def test_a_second_ctrl_c_stops_at_once(frame, ctrl_c):
    ctrl_c(2)
    with pytest.raises(KeyboardInterrupt):
        fit(frame)


def test_an_auction_outside_a_fit_leaves_ctrl_c_as_it_was():
    """The conformance checks hold such auctions."""
    before, auctioneer = signal.signal(signal.SIGINT, signal.default_int_handler), selector({})
    auctioneer.select(problem(dtype=np.float32))
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
