"""The skew of a number's score, when the noise changes its size or its lean along the candidate.

One third moment for all the rows misses both. The test is then too bold in just those samples that
lack the few large residuals which would have shown it, so neither can be read off the cubes alone.
"""

import numpy as np

from auction_core._api.jit import jit_with
from auction_core._distributed.rowwise import summed

# Skew alone gives no such statistic, while a real curve leaves residuals that lean. So from half of
# this on, the guard fades.
_BEYOND = 8.0
_LEAST_SPREAD = 0.25  # as a share of the mean absolute residual
_OF_SHAPE, _OF_ROWS = 1.4, 4.0  # Both estimates are low where they matter. Set by simulation.

_jit = jit_with(fastmath={"contract", "reassoc"}, error_model="numpy")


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
    r1, a1, r2, ra, *sums = _spread_loop(*_doubles(r, errors), float(slope))
    return np.array([[len(r), r1, a1], [r1, r2, ra], [a1, ra, r2]]), np.array(sums)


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
    return np.array(_moments_loop(*_doubles(r, errors, weights, lines), float(slope), float(unit)))


def _doubles(*arrays: np.ndarray) -> list[np.ndarray]:
    return [np.ascontiguousarray(array, float) for array in arrays]


@_jit
def _spread_loop(r: np.ndarray, errors: np.ndarray, slope: float) -> tuple[float, ...]:
    r1 = a1 = r2 = ra = e1 = er = ea = 0.0
    for i in range(len(r)):
        own, size, left = r[i], abs(r[i]), abs(errors[i] - slope * r[i])
        r1, a1, r2, ra = r1 + own, a1 + size, r2 + own * own, ra + own * size
        e1, er, ea = e1 + left, er + left * own, ea + left * size
    return r1, a1, r2, ra, e1, er, ea


@_jit
def _moments_loop(
    r: np.ndarray,
    errors: np.ndarray,
    weights: np.ndarray,
    lines: np.ndarray,
    slope: float,
    unit: float,
) -> tuple[float, ...]:
    z2 = z3 = w2 = above = below = w4 = w6 = u2 = u3 = signs = 0.0
    for i in range(len(r)):
        spread = max(lines[0] + lines[1] * r[i] + lines[2] * abs(r[i]), _LEAST_SPREAD)
        z, w = (errors[i] - slope * r[i]) / (spread * unit), spread * r[i] * weights[i]
        square, cube, u = w * w, w * w * w, w * z
        z2, z3, u2, u3 = z2 + z * z, z3 + z * z * z, u2 + u * u, u3 + u * u * u
        w2, w4, w6 = w2 + square, w4 + square * square, w6 + cube * cube
        above, below = above + (abs(cube) + cube) / 2, below + (abs(cube) - cube) / 2
        signs += (square if u > 0 else 0.0) - (square if u < 0 else 0.0)
    return z2, z3, w2, above, below, w4, w6, u2, u3, signs
