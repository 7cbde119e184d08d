"""The whole Hessian of a softmax regression, for when it is small enough to repay its making.

Classes that are all but separated differ so much in curvature that L-BFGS, from a guess that is the
same for each, takes hundreds of steps. From this it takes about ten.

The Hessian is a sum over pairs of classes, each weighted by the product of their chances. Few rows
are in doubt between any one pair, and it need only be near enough to guide the steps.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from scipy.linalg import blas

from auction_core._api.jit import jit
from auction_core._distributed.rowwise import summed
from auction_core._stats.basis import cholesky

MOST_COEFFICIENTS = 1_500
_RUN = 4096
_FAINT = 0.8  # A row with this share of a pair's mean weight is left out, and the rest make it up.


def newton_steps(
    vectors: np.ndarray,
    opinions: Sequence[np.ndarray],
    chances: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
) -> Callable[[np.ndarray], np.ndarray]:
    """What turns slopes into steps: those of the coefficients (q, K), flattened, and then of the
    opinions' weights. `penalty` (q, q) is the ridge's curvature for one class."""
    classes, width, count = chances.shape[1], len(penalty), len(opinions)
    edge, (first, second) = classes * width, np.triu_indices(classes, 1)
    masses = (chances.T @ (chances * weights[:, None]))[first, second]
    grams, kept = _by_pair(vectors, opinions, chances, weights, _FAINT * masses / len(weights))
    grams *= (masses / np.maximum(kept, 1e-300))[:, None, None]
    hessian = np.zeros((edge + count,) * 2)
    core = hessian[:edge, :edge].reshape(classes, width, classes, width)  # It is a view.
    core[first, :, second] = core[second, :, first] = -grams[:, :width, :width]
    everyone = np.arange(classes)
    core[everyone, :, everyone] = penalty - core.sum(axis=0).transpose(1, 0, 2)
    # The loss ignores what all the classes share, and no slope leads that way.
    core[:, np.arange(width), :, np.arange(width)] += 1 / classes**2
    across = np.zeros((classes, width, count))
    np.add.at(across, first, grams[:, :width, width:])
    np.subtract.at(across, second, grams[:, :width, width:])
    hessian[:edge, edge:] = across.reshape(edge, count)
    hessian[edge:, edge:] = grams[:, width:, width:].sum(axis=0)
    hessian[edge:, :edge] = hessian[:edge, edge:].T
    # The sums were taken in single precision.
    hessian[np.diag_indices_from(hessian)] += 1e-6 * hessian.diagonal() + 1e-10
    factor = cholesky(hessian.T)

    def steps(slopes: np.ndarray) -> np.ndarray:
        by_class = np.append(slopes[:edge].reshape(-1, classes).T, slopes[edge:])
        found = blas.dtrsv(factor, blas.dtrsv(factor, by_class, trans=1))
        return np.append(found[:edge].reshape(classes, -1).T, found[edge:])

    return steps


@summed
def _by_pair(
    vectors: np.ndarray,
    opinions: Sequence[np.ndarray],
    chances: np.ndarray,
    weights: np.ndarray,
    floors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the weighted Gram matrix of the vectors and the opinions' differences, over
    the rows whose weight reaches its floor; and the weight of those rows."""
    size = vectors.shape[1] + len(opinions)
    grams, kept = np.zeros((len(floors), size, size)), np.zeros(len(floors))
    for start in range(0, len(weights), _RUN):
        run = slice(start, start + _RUN)
        by_row, p = (
            np.ascontiguousarray(vectors[run], np.float32),
            np.ascontiguousarray(chances[run].T),
        )
        views = np.empty((len(p), len(by_row), len(opinions)), np.float32)
        for k, own in enumerate(views if opinions else ()):
            own[:] = np.array([opinion[run, k] for opinion in opinions]).T
        weighted, room = p * weights[run], np.empty((len(by_row), size), np.float32)
        for pair, (k, other) in enumerate(combinations(range(len(p)), 2)):
            sides = weighted[k], p[other], views[k], views[other]
            count, mass = _in_doubt(*sides, by_row, floors[pair], room)
            grams[pair] += room[:count].T @ room[:count]
            kept[pair] += mass
    return grams, kept


@jit()
def _in_doubt(
    first: np.ndarray,
    second: np.ndarray,
    for_first: np.ndarray,
    for_second: np.ndarray,
    vectors: np.ndarray,
    floor: float,
    out: np.ndarray,
) -> tuple[int, float]:
    """Write the rows that count into `out`, each times the root of its weight."""
    rows, count = np.empty(len(first), np.uint32), 0
    for i in range(len(first)):  # With no branch, which would be a guess for each row.
        rows[np.uint64(count)] = i
        count += first[i] * second[i] >= floor
    mass, width = 0.0, np.uint64(vectors.shape[1])
    for at in range(count):
        i = rows[at]
        weight = first[i] * second[i]
        root, mass = np.float32(np.sqrt(weight)), mass + weight
        for j in range(width):
            out[at, j] = root * vectors[i, j]
        for j in range(np.uint64(for_first.shape[1])):
            out[at, width + j] = root * (for_first[i, j] - for_second[i, j])
    return count, mass
