"""Tests many sparse indicators, called cues, for one response: each given a score and its company.

Cue x is tested by S = sum r e. The residuals e come from a held-out score with the cue's own weight
taken out, and r is x less its regression on a constant and on the few cues that most often go with
it. So S has a mean of zero if either the score or that regression is right. Its variance is the
larger of the model's and the sandwich, plus what rows of one cluster add. For a label, z is then
drawn in by the skew of S, since a few rare labels do not have a normal tail.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

_COMPANIONS, _GOES_WITH, _TWIN = 5, 0.15, 0.9  # The last two are correlations.
_PRIOR = 1 / 9  # The precision of a log odds ratio, which keeps a perfect cue's finite.
_STEPS = 7
_AT_ONCE = 2000


@dataclass(frozen=True)
class Outcome:
    """A response (n,) of numbers, or of 0 and 1, with what is predicted of it."""

    y: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    """Held out, on the scale of the link."""
    logistic: bool
    clusters: Sequence[np.ndarray]
    """For each kind of cluster, the rows' numbers. Empty if the rows are independent."""

    def at(self, scores: np.ndarray, rows: Any = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The weighted residuals of some rows at these scores, and their slopes in the scores."""
        weights, mean = self.weights[rows], special.expit(scores) if self.logistic else scores
        slopes = weights * mean * (1 - mean) if self.logistic else weights
        return weights * (self.y[rows] - mean), slopes

    @cached_property
    def as_scored(self) -> tuple[np.ndarray, np.ndarray]:
        """`at` its own scores."""
        return self.at(self.scores)

    @property
    def dispersion(self) -> float:
        if self.logistic:
            return 1.0
        return float(np.average(np.square(self.y - self.scores), weights=self.weights))


class CueTests(NamedTuple):
    """For each cue that was tested."""

    cues: np.ndarray
    z: np.ndarray
    effect: np.ndarray
    """The change in the score where the cue is present."""
    error: np.ndarray
    """Of the effect, from the variance at its estimate."""
    twin_of: np.ndarray
    """The cue that stands for this one, since they nearly always come together. Often itself."""


def screened(present: Any, own: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Each cue's rough z. `own` has what each entry of the CSC `present` adds to a score."""
    residuals, slopes = outcome.as_scored
    sums = present.T @ np.column_stack([residuals, slopes * outcome.weights])
    if len(moved := np.flatnonzero(own)):
        rows, count = present.indices[moved], present.shape[1]
        cues = np.repeat(np.arange(count), np.diff(np.searchsorted(moved, present.indptr)))
        without = outcome.at(outcome.scores[rows] - own[moved], rows)
        sums[:, 0] += np.bincount(cues, without[0] - residuals[rows], count)
        sums[:, 1] += np.bincount(cues, (without[1] - slopes[rows]) * outcome.weights[rows], count)
    variance = np.maximum(sums[:, 1] * outcome.dispersion, 1e-100)
    z, rare = sums[:, 0] / np.sqrt(variance), 1 - 2 * outcome.y.mean()
    return z * _drawn_in(sums[:, 0] * rare / variance) if outcome.logistic else z


def tested_cues(
    present: Any,
    own: np.ndarray,
    cues: np.ndarray,
    ranks: np.ndarray,
    others: Any,
    outcome: Outcome,
) -> CueTests:
    """Test some of the cues, given from the strongest to the weakest.

    A cue's company is drawn from those of its own rank or a lower one. So a phrase is tested given
    its words, and a word is not tested given its phrases. It is also drawn from `others`, a CSC
    array of indicators that are not tested here.
    """
    entries = sparse.csc_array((own, present.indices, present.indptr), present.shape)[:, cues]
    x = sparse.csc_array((np.ones(entries.nnz), entries.indices, entries.indptr), entries.shape)
    shares = outcome.as_scored[1]
    shares = shares / (shares.sum() or 1)
    if others is not None:
        _, other, links = _correlations(x, others, shares)
        x = sparse.hstack([x, others[:, np.unique(other[np.abs(links) > _GOES_WITH])]], "csc")
        ranks = np.append(ranks, np.full(x.shape[1] - len(cues), -1))
    loadings, constants, twin_of = _company(x, shares, ranks)
    loadings, constants, twin_of = (
        part[..., : len(cues)] for part in (loadings, constants, twin_of)
    )
    found = np.zeros((3, len(cues)))
    for start in range(0, len(cues), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        found[:, some] = _tests(x @ loadings[:, some], constants[some], entries[:, some], outcome)
    return CueTests(cues, found[0], found[1], found[2], cues[twin_of])


def _spreads(means: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(means * (1 - means), 1e-6))


def _correlations(x: Any, y: Any, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of a column of x and one of y that share a row, and their correlations."""
    pairs, left, right = (x.T @ y.multiply(shares[:, None])).tocoo(), x.T @ shares, y.T @ shares
    left, right = left[pairs.row], right[pairs.col]
    return pairs.row, pairs.col, (pairs.data - left * right) / (_spreads(left) * _spreads(right))


def _company(x: Any, shares: np.ndarray, ranks: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
    """A (m, m) and c (m,), such that the columns of `x A + c` are the cues' r; and their twins."""
    count, means = x.shape[1], x.T @ shares
    (cue, other, links), spreads = _correlations(x, x, shares), _spreads(means)
    # Cues that share no row have a correlation too, which is minus the product of these.
    apart = means / spreads
    shared = sparse.csr_array((links + apart[cue] * apart[other], (cue, other)), (count, count))
    twins = (np.abs(links) > _TWIN) & (ranks[cue] == ranks[other])
    twin_of = np.arange(count)
    np.minimum.at(twin_of, cue[twins], other[twins])
    kept = ~twins & (cue != other) & (np.abs(links) > _GOES_WITH) & (ranks[other] <= ranks[cue])
    order = np.flatnonzero(kept)[np.lexsort((-np.abs(links[kept]), cue[kept]))]
    cue, other = cue[order], other[order]
    places = np.arange(len(cue)) - np.searchsorted(cue, cue)
    near = places < _COMPANIONS
    members = np.repeat(np.arange(count)[:, None], 1 + _COMPANIONS, axis=1)
    members[cue[near], 1 + places[near]] = other[near]
    used = members[:, 1:] != members[:, :1]
    left, right = np.broadcast_arrays(members[:, :, None], members[:, None, :])
    together = shared[left.ravel(), right.ravel()].reshape(left.shape) if count else 0
    links = together - apart[left] * apart[right]
    among = links[:, 1:, 1:] * (used[:, :, None] & used[:, None, :]) + 1e-6 * np.eye(_COMPANIONS)
    slopes = np.linalg.solve(among, links[:, 1:, :1] * used[:, :, None])[:, :, 0]
    values = np.column_stack([np.ones(count), -slopes * spreads[:, None] / spreads[members[:, 1:]]])
    columns = np.repeat(np.arange(count), 1 + _COMPANIONS)
    loadings = sparse.csc_array((values.ravel(), (members.ravel(), columns)), (count, count))
    loadings.eliminate_zeros()
    return loadings, -(means @ loadings), twin_of


def _tests(part: Any, constants: np.ndarray, entries: Any, outcome: Outcome) -> np.ndarray:
    """z, the effect and its error (3, m), for r = `part + constants`. `entries` has own weights."""
    rows, cues, count = entries.indices, _columns_of(entries), entries.shape[1]
    part.sort_indices()
    r = (part[rows, cues] if len(rows) else np.zeros(0)) + constants[cues]
    residuals, slopes = outcome.as_scored
    spreads, null = slopes * outcome.weights, outcome.scores[rows] - entries.data
    prior, expected = _PRIOR * outcome.logistic, outcome.weights * outcome.y - residuals

    def by_cue(values: np.ndarray) -> np.ndarray:
        return np.bincount(cues, values, count)

    # The sums over all the rows are made once. Only a cue's own rows change with its effect.
    total = part.T @ residuals + constants * residuals.sum() - by_cue(r * residuals[rows])
    model = part.power(2).T @ spreads + 2 * constants * (part.T @ spreads)
    model += np.square(constants) * spreads.sum() - by_cue(np.square(r) * spreads[rows])
    pulls = part.multiply(residuals[:, None]).tocsc()

    def sandwich(own_residuals: np.ndarray, ids: np.ndarray | None = None) -> np.ndarray:
        change = r * (own_residuals - residuals[rows])
        scores = pulls + sparse.csc_array((change, rows, entries.indptr), entries.shape)
        return _sandwich(scores, constants, residuals, ids)

    def modelled(own_slopes: np.ndarray) -> np.ndarray:
        own = by_cue(np.square(r) * own_slopes * outcome.weights[rows])
        return (model + own) * outcome.dispersion

    # The effect is against the other rows, whose own intercept a frequent cue moves.
    others = [values.sum() - by_cue(values[rows]) for values in (residuals, slopes, expected)]
    shift = _intercept(*others) if outcome.logistic else others[0] / np.maximum(others[1], 1e-9)
    company = part.T @ slopes - by_cue((r - constants[cues]) * slopes[rows])
    rest, start = total - constants * others[0] - shift * company, null + shift[cues]
    effect, at_null, standing = np.zeros(count), outcome.at(null, rows), outcome.at(start, rows)
    for _ in range(_STEPS if outcome.logistic else 1):
        gradient = rest + by_cue(r * standing[0]) - prior * effect
        step = gradient / (np.maximum(by_cue(r * standing[1]), 1e-9) + prior)
        effect += np.clip(step, -2, 2) if outcome.logistic else step
        standing = outcome.at(start + effect[cues], rows)

    by_rows, fitted = sandwich(at_null[0]), sandwich(standing[0])
    shared = np.max([by_rows, *(sandwich(at_null[0], ids) for ids in outcome.clusters)], axis=0)
    # A label's variance follows from its mean, so the sandwich need only guard that mean.
    variance = np.maximum(modelled(at_null[1]), fitted if outcome.logistic else by_rows)
    variance = np.maximum(variance + shared - by_rows, 1e-100)
    score = total + by_cue(r * at_null[0])
    z = score / np.sqrt(variance)
    if outcome.logistic:
        cubes = spreads * outcome.weights * np.tanh(-outcome.scores / 2)
        own = at_null[1] * np.square(outcome.weights[rows]) * np.tanh(-null / 2)
        third = part.power(3).T @ cubes + by_cue(
            r**3 * own - (r - constants[cues]) ** 3 * cubes[rows]
        )
        z *= _drawn_in(score * third / np.square(variance))
    at_estimate = [modelled(standing[1]), fitted]
    at_estimate += [sandwich(standing[0], ids) for ids in outcome.clusters]
    information = np.maximum(by_cue(r * standing[1]), 1e-9) + prior
    error = np.sqrt(np.max(at_estimate, axis=0).clip(0) + prior) / information
    # What its company spans has only rounding left, which must not pass for evidence.
    spanned = by_cue(r) <= 1e-3 * np.diff(entries.indptr)
    return np.array([np.where(spanned, 0, z), np.where(spanned, 0, effect), error])


def _intercept(excess: np.ndarray, information: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The change of log odds that brings an expected count to the observed one, as if the rows
    were equally likely and so many as to have this information."""
    rows = np.square(expected) / np.maximum(expected - information, 1e-9)
    counts = np.clip([expected + excess, expected], 0, rows) + 0.5
    observed, usual = np.log(counts / (rows + 1 - counts))
    return observed - usual


def _drawn_in(u: np.ndarray) -> np.ndarray:
    """The root of a Poisson deviance over its normal z, given the skew u = S k3 / k2^2."""
    u = np.maximum(u, 1e-4)
    return np.sqrt(2 * ((1 + u) * np.log1p(u) - u)) / u


def _sandwich(
    scores: Any, constants: np.ndarray, residuals: np.ndarray, ids: np.ndarray | None
) -> np.ndarray:
    """The sum over clusters or rows of the squared sums of `scores + residuals * constants`."""
    totals, sums = residuals, scores
    if ids is not None:
        totals = np.bincount(ids, residuals)
        parts = scores.data.copy(), ids[scores.indices], scores.indptr.copy()
        sums = sparse.csc_array(parts, (len(totals), scores.shape[1]))
        sums.sum_duplicates()
    crossed = 2 * constants * (sums.T @ totals)
    return sums.power(2).sum(axis=0) + crossed + np.square(constants) * (totals @ totals)


def _columns_of(matrix: Any) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[1]), np.diff(matrix.indptr))
