"""The two Monte Carlo studies on generated data."""

import math
import zlib
from collections.abc import Iterator

import numpy as np

from auction_core._ledger import Outcome
from auction_core._stats.score_test import Method

from .cases import Case
from .product import LEVELS, METHODS, count_rejections, select, selector_for
from .tables import ratio_of_sums, size_cells
from .worlds import World

RATIO_HEADER = ["Case", "Auctions", "Robust", "Signals found", "Classical", "Signals found"]

_WORLDS = 20
_RESPONSES = 25  # in each world; each is fitted, and tested against the world's nulls
_NULLS = 1000
_AUCTIONS = 200
_NULLS_IN_AN_AUCTION = 100
# The classical test runs on one replicate in so many. Where it fails it is slow, and far out.
_EVERY: dict[Method, int] = {"robust": 1, "classical": 5}


def size_row(case: Case, scale: float) -> list[str]:
    """Tests within a world are dependent, so errors come from the spread between worlds."""
    selector, worlds = selector_for(case.rules, offers=None), _replicates(_WORLDS * scale)
    counts = np.zeros((worlds, len(METHODS), len(LEVELS) + 1))
    for world, totals in zip(_worlds(case, "size", worlds), counts, strict=True):
        nulls: np.ndarray = world.nulls(_NULLS).astype(case.dtype)
        for draw in range(math.ceil(_RESPONSES * case.effort * min(10 * scale, 1))):
            fit = select(selector, case, world).fit
            drawn = nulls if fit.rows is None else nulls[:, fit.rows]
            for method, total in zip(METHODS, totals, strict=True):
                if draw % _EVERY[method] == 0:
                    total += count_rejections(fit, drawn, method)
    return [case.name, *size_cells(counts)]


def ratio_row(case: Case, scale: float) -> list[str]:
    """E[false] / (E[accepted] + 1), and the mean number of true discoveries."""
    auctions = _replicates(_AUCTIONS * case.effort * scale)
    cells = [case.name, f"{auctions:,}"]
    for method in METHODS:
        false, accepted = _hold_auctions(case, method, _replicates(auctions / _EVERY[method])).T
        ratio, error = ratio_of_sums(false, accepted + 1)
        cells += [
            f"{ratio:.3f} +- {error:.3f}" if ratio else "0",
            f"{np.mean(accepted - false):.1f}",
        ]
    return cells


def _hold_auctions(case: Case, method: Method, count: int) -> np.ndarray:
    """The false acceptances and all the acceptances of each, shape (count, 2)."""
    selector, outcomes = selector_for({**case.rules, "test": method}, offers=case.offers), []
    for world in _worlds(case, "ratio", count):
        ledger = select(selector, case, world, world.nulls(_NULLS_IN_AN_AUCTION)).ledger
        won = np.flatnonzero(ledger.arrays()["outcome"] == Outcome.ACCEPTED)
        outcomes.append((sum(ledger.candidates[at].startswith("nulls") for at in won), len(won)))
    return np.array(outcomes)


def _worlds(case: Case, study: str, count: int) -> Iterator[World]:
    seed = zlib.crc32(f"{study}: {case.name}".encode())
    return (case.world(np.random.default_rng([seed, index])) for index in range(count))


def _replicates(wanted: float) -> int:
    return max(2, round(wanted))
