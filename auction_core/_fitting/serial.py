"""A second look at candidates that wander, when the rows are in time.

Between two series that both wander, a correlation rests on few independent stretches. Their
changes from row to row say far more. So the autoregression of the residuals is filtered out of
both sides, as in Cochrane and Orcutt's regression, and the usual test is made on what is left.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.float32_screen import Item
from auction_core._stats.methods import Method
from auction_core._stats.regression import Regression, Sample
from auction_core._stats.score_test import ScoreTest

_MOST_LAGS, _ROWS_FOR_A_LAG = 24, 20
_FILTERED = 0.8  # the filtered test's share of the level
_RUNS = 0.5  # the least share of steps in time that stay within an entity
_WANDERS = 0.3  # a candidate's least correlation with its own last value


def score_test_of(fit: Regression, method: Method) -> ScoreTest:
    sample = fit.sample
    plain = sample.width == 1 and sample.clusters is None and sample.inflation is None
    if plain and method == "robust" and sample.places is not None and sample.places.shape[1] == 1:
        order, root = np.argsort(sample.places[:, 0], kind="stable"), np.sqrt(fit.basis.weights)
        errors = fit.residuals[:, 0] * fit.weights / root
        # A panel's periods are runs of a series. The filter would mix the rows of other entities.
        runs = sample.entities is None or np.mean(np.diff(sample.entities[order]) == 0) > _RUNS
        if runs and len(lags := _autoregression(errors[order])) and not fit.family.joint:
            return _SerialTest(fit, order, lags, errors)
    return ScoreTest(fit, method)


def _autoregression(x: np.ndarray) -> np.ndarray:
    """The coefficients of the lags from 1, by least squares, as many as BIC asks for."""
    most = min(_MOST_LAGS, len(x) // _ROWS_FOR_A_LAG)
    past = np.lib.stride_tricks.sliding_window_view(x.astype(float), most + 1)[:, ::-1]
    root = np.asarray(np.linalg.qr(np.roll(past, -1, axis=1), mode="r"))
    left = np.cumsum(np.square(root[::-1, -1]))[::-1] + 1e-300
    count = int(np.argmin(len(past) * np.log(left) + np.log(len(past)) * np.arange(most + 1)))
    return np.linalg.lstsq(root[:count, :count], root[:count, -1])[0] if count else np.empty(0)


class _FilteredTest(ScoreTest):
    """A real effect now lies in the quick changes. What still wanders is left over from the noise,
    and a candidate must not be let off for having taken it up."""

    _joined = False


class _SerialTest(ScoreTest):
    """Shares the level between the two tests. Both are needed, since the filter hides a trend."""

    def __init__(self, fit: Regression, order: np.ndarray, lags: np.ndarray, errors: Any) -> None:
        super().__init__(fit)
        rows, self._order = len(order), order
        taps, shape = [1.0, *-lags], (rows - len(lags), rows)
        in_time = sparse.diags_array(taps, offsets=range(len(lags), -1, -1), shape=shape).tocsc()
        in_file = in_time[:, np.argsort(order)].tocsr()
        self._filter = in_file @ sparse.diags_array(np.sqrt(fit.basis.weights))
        sample = Sample(
            y=(in_file @ errors)[:, None],
            entities=None if (own := fit.sample.entities) is None else own[order[len(lags) :]],
            places=np.arange(shape[0])[:, None],
        )
        columns = np.asfortranarray(self._filter @ fit.basis.vectors[:, : fit.basis.width])
        filtered = Regression(Gaussian(), sample, columns)
        self._filtered, self._basis = _FilteredTest(filtered), filtered.basis

    def sift(self, items: Iterable[Item], take: Callable[..., None]) -> Iterable[Item]:
        return items

    def screen_each(self, blocks: Iterable[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for block in blocks:
            hopes, spanned = next(super().screen_each([block]))
            second = self._filtered.screen(self._filter @ block)[0]
            yield np.where(spanned, 1, np.minimum(hopes, second / _FILTERED)), spanned

    def p_value(self, remainder: np.ndarray, columns: np.ndarray | None = None) -> float:
        plain = super().p_value(remainder, columns)
        if len(remainder) > 1 or not self._wanders(r := remainder[0]):
            return plain
        new = self._basis.remove((self._filter @ r)[:, None]).values
        # The term will be fitted to the rows as they are, so it must help there too.
        agree = (r @ self._weighted[:, 0]) * (new[0] @ self._filtered._weighted[:, 0]) > 0
        return _shared(plain, self._filtered.p_value(new) if agree else 1.0)

    def learned_p_value(self, predictions: np.ndarray, known: np.ndarray) -> float:
        plain = super().learned_p_value(predictions, known)
        if plain == 1 or not self._wanders(self._novelty.of(predictions, known)[:, 0]):
            return plain
        whole = abs(self._filter) @ ~known == 0
        second = self._filtered.learned_p_value(self._filter @ predictions, whole)
        return _shared(plain, second)

    def _wanders(self, r: np.ndarray) -> bool:
        """Any other candidate has its full power already. And the filter would credit it with an
        effect on the next row, which is of no use in its own."""
        r = r[self._order]
        return bool(r[1:] @ r[:-1] > _WANDERS * (r @ r))


def _shared(plain: float, filtered: float) -> float:
    return min(plain / (1 - _FILTERED), filtered / _FILTERED, 1.0)
