"""Predictions against the truth, counted up."""

from collections.abc import Sequence

import numpy as np

from auction_core._model.profile import Bin, CalibrationCurve
from auction_core._report.contents import Confusions

_Z = 1.96
_NONE = "(none)"


def confusions_of(
    truth: Sequence[str | None], called: Sequence[str | None], *, spans: bool = False
) -> Confusions:
    """With `spans`, None stands for the lack of an entity."""
    labels = sorted({label for label in {*truth, *called} if label is not None})
    index: dict[str | None, int] = {label: at for at, label in enumerate([*labels, None])}
    size = len(labels) + spans
    cells = [index[a] * size + index[b] for a, b in zip(truth, called, strict=True)]
    counts = np.bincount(np.array(cells, int), minlength=size * size).reshape(size, size)
    return Confusions(labels + [_NONE] * spans, counts, spans)


def calibration_of_chances(
    chances: np.ndarray, happened: np.ndarray, weights: np.ndarray | None, *, axes: tuple[str, str]
) -> CalibrationCurve:
    """Bins end at each tenth, and at each fifth of the cases, so that rare events show too."""
    fifths = np.quantile(chances, [0.2, 0.4, 0.6, 0.8]) if len(chances) else ()
    bins = []
    for members, shares in _binned(chances, np.union1d(np.arange(1, 10) / 10, fifths), weights):
        # Wilson's interval, with Kish's effective number of cases.
        rate, spread = shares @ happened[members], _Z**2 * (shares @ shares)
        middle = (rate + spread / 2) / (1 + spread)
        reach = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4) / (1 + spread)
        bins.append(_bin(shares @ chances[members], rate, middle, reach, len(shares)))
    return CalibrationCurve(predicted=axes[0], observed=axes[1], bins=tuple(bins))


def calibration_of_numbers(
    predicted: np.ndarray, truth: np.ndarray, weights: np.ndarray | None, *, name: str
) -> CalibrationCurve:
    bins = []
    for members, shares in _binned(
        predicted, np.quantile(predicted, np.arange(1, 12) / 12), weights
    ):
        mean = shares @ truth[members]
        reach = _Z * np.linalg.norm(shares * (truth[members] - mean))
        bins.append(_bin(shares @ predicted[members], mean, mean, reach, len(shares)))
    return CalibrationCurve(
        predicted=f"predicted {name}", observed=f"mean {name}", bins=tuple(bins)
    )


def _binned(
    values: np.ndarray, edges: np.ndarray, weights: np.ndarray | None
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each bin that has any weight, its rows and their shares of that weight."""
    weights = np.ones(len(values)) if weights is None else weights
    codes = np.searchsorted(edges, values)
    groups = [np.flatnonzero(codes == code) for code in np.unique(codes[weights > 0])]
    return [(rows, weights[rows] / weights[rows].sum()) for rows in groups]


def _bin(predicted: float, observed: float, middle: float, reach: float, count: int) -> Bin:
    low, high = middle - reach, middle + reach
    return Bin(predicted=predicted, observed=observed, low=low, high=high, count=count)
