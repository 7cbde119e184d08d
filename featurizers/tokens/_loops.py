"""Compiled loops along the rows. They are apart so that numba is imported only when they run."""

import numpy as np

from auction_core import jit

_jit = jit(fastmath=True)


@_jit
def exponential_smooth(x: np.ndarray, ids: np.ndarray, keep: float, step: int) -> np.ndarray:
    """s[t] = keep * s[t - step] + (1 - keep) * x[t - step], and 0 where a run of ids begins."""
    out = np.zeros_like(x)
    for at in range(1, len(x)):
        row = at if step > 0 else len(x) - 1 - at
        if ids[row] == ids[row - step]:
            source, before, target = x[row - step], out[row - step], out[row]
            for column in range(len(target)):
                target[column] = keep * before[column] + (1 - keep) * source[column]
    return out


@_jit
def mean_of_others(x: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each row, the mean of the other rows with its id, or 0 if there are none."""
    counts = np.bincount(ids)
    slots = np.cumsum(counts > 1) - 1
    totals, out = np.zeros((slots[-1] + 1, x.shape[1])), np.zeros_like(x)
    for row in range(len(x)):
        if counts[ids[row]] > 1:
            total = totals[slots[ids[row]]]
            for column in range(len(total)):
                total[column] += x[row, column]
    for row in range(len(x)):
        if counts[ids[row]] > 1:
            total, share = totals[slots[ids[row]]], 1 / (counts[ids[row]] - 1)
            for column in range(len(total)):
                out[row, column] = (total[column] - x[row, column]) * share
    return out


def as_floats(x: np.ndarray) -> np.ndarray:
    """A read-only, contiguous block of floats, so that each loop is compiled for few types."""
    block = x[:, None] if x.ndim == 1 else x
    block = np.ascontiguousarray(block, np.result_type(x.dtype, np.float32)).view()
    block.flags.writeable = False
    return block
