import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from auction_core import Bidder, ConfigError, DataError, PluginError
from auction_core.sequential import AlphaInvestor

BIDDERS = ["usual", "finite", "universal", "geometric", "bonferroni", "step-down"]


class Fixed(Bidder):
    kind = "test.fixed"
    amount: float

    def bid(self, account):
        return self.amount


def generated(seed):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 150)
    effects = rng.choice([0, 3], count, p=rng.dirichlet([1, 1]))
    return stats.norm.sf(rng.normal(effects))


def invest(p_values, **options):
    investor = AlphaInvestor(hypotheses=len(p_values), **options)
    for p_value in p_values:
        investor.test(p_value)
    investor.revisit()
    return investor


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.3])
def test_bonferroni_matches_statsmodels(alpha):
    for p_values in map(generated, range(60)):
        expected = np.flatnonzero(multipletests(p_values, alpha, "bonferroni")[0])
        investor = invest(p_values, alpha=alpha, bidder="bonferroni")
        assert investor.discoveries == tuple(expected)
        assert investor.wealth == pytest.approx(alpha * len(expected), abs=1e-12)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.3])
def test_step_down_matches_the_sorted_procedure(alpha):
    agreed = 0
    for p_values in map(generated, range(60)):
        order, count = np.argsort(p_values), len(p_values)
        passing = np.cumprod(p_values[order] <= alpha * np.arange(1, count + 1) / count)
        found = invest(p_values, alpha=alpha, bidder="step-down").discoveries
        assert found == tuple(sorted(order[: passing.sum()]))
        step_up = set(np.flatnonzero(multipletests(p_values, alpha, "fdr_bh")[0]))
        assert set(found) <= step_up
        agreed += set(found) == step_up
    assert agreed > 30


@pytest.mark.parametrize("count", [3, 7, 10, 1000, 30_000])
def test_the_last_bonferroni_level_is_not_lost_to_rounding(count):
    p_values = [1.0] * (count - 1) + [0.05 / count]
    assert invest(p_values, bidder="bonferroni").discoveries == (count - 1,)


def test_a_case_worked_on_paper():
    investor = AlphaInvestor(alpha=0.1, payout=0.05, bidder=Fixed(amount=0.02))
    assert [investor.test(p) for p in (0.0395, 0.02, 0.5)] == [False, True, False]
    assert investor.wealth == pytest.approx(0.1 - 0.06 + 0.05)
    # A second bid raises a level to 0.02 + 0.02 * 0.98 = 0.0396. Then 0.5 has two more bids.
    assert investor.revisit() == (0,)
    assert investor.discoveries == (0, 1)
    assert investor.wealth == pytest.approx(0.09 - 0.06 + 0.05)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    st.lists(st.floats(0, 1) | st.floats(0, 1e-3), min_size=1, max_size=40),
    st.sampled_from([*BIDDERS, Fixed(amount=5), Fixed(amount=0)]),
    st.floats(0.001, 0.99),
)
def test_wealth_stays_between_zero_and_what_was_earned(p_values, bidder, alpha):
    investor = invest(p_values, alpha=alpha, bidder=bidder)
    assert 0 <= investor.wealth <= alpha * (1 + len(investor.discoveries)) + 1e-12
    assert all(p_values[at] < 1 for at in investor.discoveries)


@pytest.mark.parametrize("bidder", BIDDERS)
def test_the_promise_holds_and_is_nearly_tight(bidder):
    rng, runs = np.random.default_rng(0), 600
    found = [invest([0, 0, *rng.random(20)], alpha=0.2, bidder=bidder) for _ in range(runs)]
    counts = np.array([len(investor.discoveries) for investor in found])
    ratio = (counts.mean() - 2) / (counts.mean() + 1)
    assert 0.03 < ratio < 0.2 + 3 * counts.std() / runs**0.5 / (counts.mean() + 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1}, "alpha"),
        ({"payout": 0.06}, "payout"),
        ({"hypotheses": 0}, "hypotheses"),
        ({"hypotheses": 2.5}, "hypotheses"),
        ({"bidder": "stepdown"}, "did you mean 'step-down'"),
        ({"bidder": "bonferroni"}, "needs `hypotheses`"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(ConfigError, match=message):
        AlphaInvestor(**options)


@pytest.mark.parametrize("p_value", [np.nan, -0.1, 1.5, "0.01", None])
def test_what_is_no_p_value_is_refused_and_costs_nothing(p_value):
    investor = AlphaInvestor()
    with pytest.raises(DataError, match="from 0 to 1"):
        investor.test(p_value)
    assert investor.wealth == 0.05


def test_one_p_value_too_many():
    with pytest.raises(DataError, match="more than 2"):
        invest([0.5, 0.001]).test(0.5)


def test_a_faulty_bidder_is_named():
    with pytest.raises(PluginError, match="Fixed bid -1"):
        AlphaInvestor(bidder=Fixed(amount=-1)).test(0.5)
