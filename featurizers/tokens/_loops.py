"""Compiled loops along the rows. They are apart so that numba is imported only when they run."""

import numpy as np

from auction_core import jit

_jit = jit(fastmath=True)


def exponential_smooth(x: np.ndarray, ids: np.ndarray, keep: float, step: int) -> np.ndarray:
    """s[t] = keep * s[t - step] + (1 - keep) * x[t - step], and 0 where a run of ids begins."""
    out, joined = np.empty_like(x), ids[1:] == ids[:-1]
    _smooth(x, np.append(False, joined) if step > 0 else np.append(joined, False), keep, step, out)
    return out


def mean_of_others(x: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each row, the mean of the other rows with its id, or 0 if there are none."""
    out, edges = np.empty_like(x), np.append(0, np.cumsum(np.bincount(ids)))
    _others(x, np.argsort(ids, kind="stable"), edges, np.empty(x.shape[1]), out)
    return out


# These allocate nothing and use no array expressions, which would take numba seconds to compile.
@_jit
def _smooth(x: np.ndarray, follows: np.ndarray, keep: float, step: int, out: np.ndarray) -> None:
    for at in range(len(x)):
        row = at if step > 0 else len(x) - 1 - at
        if follows[row]:
            source, before, target = x[row - step], out[row - step], out[row]
            for column in range(len(target)):
                target[column] = keep * before[column] + (1 - keep) * source[column]
        else:
            for column in range(x.shape[1]):
                out[row, column] = 0


@_jit
def _others(
    x: np.ndarray, order: np.ndarray, edges: np.ndarray, total: np.ndarray, out: np.ndarray
) -> None:
    for group in range(len(edges) - 1):
        first, stop = edges[group], edges[group + 1]
        share = 1 / (stop - first - 1) if stop - first > 1 else 0.0
        for column in range(len(total)):
            total[column] = 0
        for at in range(first, stop):
            row = order[at]
            for column in range(len(total)):
                total[column] += x[row, column]
        for at in range(first, stop):
            row = order[at]
            for column in range(len(total)):
                out[row, column] = (total[column] - x[row, column]) * share


def as_floats(x: np.ndarray) -> np.ndarray:
    """A read-only, contiguous block of floats, so that each loop is compiled for few types."""
    block = x[:, None] if x.ndim == 1 else x
    block = np.ascontiguousarray(block, np.result_type(x.dtype, np.float32)).view()
    block.flags.writeable = False
    return block
