"""The skew of a number's score, when the noise changes its size or its lean along the candidate.

One third moment for all the rows misses both. The test is then too bold in just those samples that
lack the few large residuals which would have shown it, so neither can be read off the cubes alone.
"""

import numpy as np

from auction_core._distributed.rowwise import summed

# Skew alone gives no such statistic, while a real curve leaves residuals that lean. So from half of
# this on, the guard fades.
_BEYOND = 8.0
_LEAST_SPREAD = 0.25  # as a share of the mean absolute residual
_OF_SHAPE, _OF_ROWS = 1.4, 4.0  # Both estimates are low where they matter. Set by simulation.


def local_skew(r: np.ndarray, errors: np.ndarray, weights: np.ndarray, statistic: float) -> float:
    """gamma, for a candidate r (n,) that is signed so that its score is positive.

    The size of the residuals, from after r joins, is fitted by lines in r and |r|. Then either all
    the rows share one shape of noise at their own sizes, or the rows that weigh most have another.
    """
    if statistic >= _BEYOND:
        return 0.0
    score, size = _slope_sums(r, errors, weights)
    scale = float(np.sqrt(max(size, 1e-300) / len(r)))
    r, slope = r / scale, score / len(r) / scale
    gram, sums = _spread_sums(r, errors, slope)
    if not sums[0] > 0:
        return 0.0
    lines, rows = np.linalg.lstsq(gram, sums, rcond=1e-10)[0] * gram[0, 0] / sums[0], gram[0, 0]
    z2, z3, w2, above, below, w4, w6, u2, u3, signs = _moments(
        r, errors, weights, slope, lines, sums[0] / rows
    )
    if not (w4 > 0 and u2 > 0):
        return 0.0
    shared = abs(z3 / rows) / (z2 / rows) ** 1.5 * (below if z3 > 0 else above) / w2**1.5
    # Less its standard error, and only if most residuals lie on the other side of their mean.
    own = (-u3 / u2**1.5 - np.sqrt(6 * w6) / w2**1.5) * np.clip(signs / np.sqrt(w4) + 0.3, 0, 1)
    return float(max(_OF_SHAPE * shared, _OF_ROWS * own) * min(2 - 2 * statistic / _BEYOND, 1))


@summed
def _slope_sums(r: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    return float((r * weights) @ errors), float((r * weights) @ r)


@summed
def _spread_sums(r: np.ndarray, errors: np.ndarray, slope: float) -> tuple[np.ndarray, np.ndarray]:
    columns = np.array([np.ones(len(r)), r, np.abs(r)])
    return columns @ columns.T, columns @ np.abs(errors - slope * r)


@summed
def _moments(
    r: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
    slope: float,
    lines: np.ndarray,
    unit: float,
) -> np.ndarray:
    """Sums of powers of the standardised residuals z, the rows' weights w in the score, and w z."""
    spread = np.maximum(lines[0] + lines[1] * r + lines[2] * np.abs(r), _LEAST_SPREAD, dtype=float)
    z, w = (errors - slope * r) / (spread * unit), spread * r * weights
    z2, w2, u = z * z, w * w, w * z
    cubes, sizes = w2 * w, np.abs(w)
    above, u2 = (w2 @ sizes + cubes.sum()) / 2, u * u
    of_w = w2.sum(), above, above - cubes.sum(), w2 @ w2, cubes @ cubes
    return np.array([z2.sum(), z2 @ z, *of_w, u2.sum(), u2 @ u, np.sign(u) @ w2])
