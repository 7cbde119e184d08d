"""The variance of a score under dependence, against what theory gives, and the guard on skew."""

import numpy as np
import pytest
from scipy import signal

from auction_core import Response
from auction_core._stats.dependence import score_covariance
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.regression import Regression, Sample
from auction_core._stats.score_test import ScoreTest


def factor(r, e, **dependence):
    r, e = r - r.mean(), e - e.mean()
    return score_covariance(Response(values=e, **dependence), r[:, None], e)[0, 0] / (r**2 @ e**2)


def test_two_autoregressions_give_bartletts_factor_in_any_order_of_the_rows():
    rng = np.random.default_rng(0)
    times = rng.permutation(20_000)
    r, e = signal.lfilter([1], [1, -0.8], rng.normal(size=(2, len(times))))[:, times]
    assert factor(r, e, places=times[:, None]) == pytest.approx(1.64 / 0.36, rel=0.1)


def test_entities_give_moultons_factor():
    rng, who = np.random.default_rng(0), np.arange(20_000) // 10
    r, shared = rng.normal(size=(2, 2_000))[:, who]
    assert factor(r, shared + rng.normal(size=len(who)), entities=who) == pytest.approx(5.5, 0.1)


@pytest.mark.parametrize("case", ["opposite skews", "the spread follows the candidate"])
def test_skew_that_changes_along_the_candidate(case):
    """With one third moment for all the rows, each has over twice its size."""
    rng, rejected = np.random.default_rng(0), 0
    x = rng.normal(size=400)
    r = x - x.mean() if "follows" in case else (x > 1.3) - np.mean(x > 1.3)
    spread = np.exp(x) if "follows" in case else np.where(x > 1.3, 1.6, -0.9)
    for y in spread * (rng.lognormal(size=(3_000, len(x))) - np.e**0.5):
        if abs(r @ y) > 2.5 * np.linalg.norm(r * (y - y.mean())):
            fit = Regression(Gaussian(), Sample(y=y[:, None]), np.ones((len(x), 1)))
            rejected += ScoreTest(fit).p_value(r[None]) <= 0.01
    assert rejected <= 30
