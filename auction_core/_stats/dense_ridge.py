"""Ridge regression on a dense block of any shape, tuned by exact leave-one-out error."""

import numpy as np

_PENALTIES = 10.0 ** np.arange(-6, 2.1, 0.5)  # over the trace of X'WX


def ridge_slopes(x: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The slopes (p, K) of a target (n, K) on columns (n, p), in the columns' own units.

    The columns are standardised for the penalty. One of two values is scaled by half its range
    instead, so that a rare indicator is held back.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    low, high = x.min(axis=0), x.max(axis=0)
    paired = ((x == low) | (x == high)).all(axis=0)
    x = x - shares @ x
    scale = np.where(paired, (high - low) / 2, np.sqrt(shares @ np.square(x)))
    scale[scale == 0] = np.inf
    x, target = x * roots / scale, (target - shares @ target) * roots
    # The eigenvectors of the smaller of XX' and X'X give the left singular vectors.
    wide = x.shape[1] > len(x)
    values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
    kept = values > 1e-12 * values.max()
    values, vectors = values[kept], vectors[:, kept]
    left = vectors if wide else x @ (vectors / np.sqrt(values))
    along, penalties = left.T @ target, _PENALTIES * values.sum()
    shrunk = values / (values + penalties[:, None])
    leverages = shrunk @ np.square(left).T + shares
    errors = [
        np.square((target - left @ (own[:, None] * along)) / (1 + 1e-12 - leverage)[:, None]).sum()
        for own, leverage in zip(shrunk, leverages, strict=True)
    ]
    dual = left @ (along / (values + penalties[np.argmin(errors)])[:, None])
    return x.T @ dual / scale[:, None]
