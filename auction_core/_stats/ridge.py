"""Weighted ridge regression that chooses its own penalties, for dense or very wide blocks."""

from collections.abc import Callable, Sequence

import numpy as np

from auction_core._stats.designs import Design, Joined

_STEPS = 12
_GRID = 4.0 ** np.arange(-9, 7)  # penalties, over the mean curvature of a column


def fit_ridge(
    parts: Sequence[Design],
    exact: Sequence[bool],
    residuals: np.ndarray,
    weights: np.ndarray,
    penalty: float | None = None,
) -> tuple[list[np.ndarray], list[float]]:
    """Minimise `sum weights (residuals - X B)^2 + sum_j penalty_j |B_j|^2` for each of K columns.

    Returns each part's B and its penalty, which maximises the part's marginal likelihood. That is
    worked out on the eigenvectors of an `exact` part; the columns of any other are taken to be
    orthogonal, as a factor's levels are. The same approximation preconditions the solution.
    """
    pulls = residuals * weights
    dispersion = max(float(np.square(pulls).sum() / weights.sum()), 1e-30)
    overlap = np.sqrt(len(parts))  # Each part is tuned alone, and so claims what they share.
    solvers, penalties, targets = [], [], []
    for part, rotated in zip(parts, exact, strict=True):
        axes, curvatures = _spectrum(part, weights) if rotated else (None, part.squares(weights))
        targets.append(part.sums(pulls))
        slopes = targets[-1] if axes is None else axes.T @ targets[-1]
        penalties.append(penalty or overlap * _likeliest(slopes, curvatures, dispersion))
        solvers.append(_solver(axes, curvatures + penalties[-1]))
    design = Joined(parts)
    ridge = np.repeat(penalties, [part.width for part in parts])[:, None]
    solved = len(parts) == 1 and exact[0] and residuals.shape[1] == 1
    solution = conjugate_gradients(
        lambda b: design.sums(design.times(b) * weights) + ridge * b,
        lambda b: np.vstack([f(own) for f, own in zip(solvers, design.split(b), strict=True)]),
        np.vstack(targets, dtype=float),
        steps=1 if solved else _STEPS,
    )
    return design.split(solution), penalties


def _spectrum(part: Design, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvectors that all K columns share, and each column's curvature along them."""
    values, axes = np.linalg.eigh(part.gram(weights.sum(axis=1)))
    return axes, np.maximum(values, 0)[:, None] * (weights.sum(axis=0) / weights.sum())


def _likeliest(slopes: np.ndarray, curvatures: np.ndarray, dispersion: float) -> float:
    """Under the ridge's prior, a slope has the variance dispersion (h + h^2 / penalty)."""
    unit, evidence = float(curvatures.mean()) or 1.0, np.square(slopes) / dispersion
    gains = [
        (evidence / (curvatures + penalty) - _log1p(curvatures / penalty)).sum(dtype=float)
        for penalty in (unit * _GRID).tolist()
    ]
    return unit * float(_GRID[np.argmax(gains)])


def _log1p(values: np.ndarray) -> np.ndarray:
    """In float32 numpy vectorises `log` alone, and the grid is far coarser than its rounding."""
    return np.log(1 + values) if values.dtype == np.float32 else np.log1p(values)


def _solver(axes: np.ndarray | None, diagonal: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    if axes is None:
        return lambda values: values / diagonal
    return lambda values: axes @ (axes.T @ values.astype(axes.dtype) / diagonal)


def conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    target: np.ndarray,
    steps: int,
) -> np.ndarray:
    """Solve `times(b) = target` for each column, until a thousandth of the gain is left."""
    solution, left, direction = np.zeros_like(target), target.copy(), precondition(target)
    size = first = (left * direction).sum(axis=0)
    tiny = np.finfo(size.dtype).tiny  # A column whose target is all zeros has no direction.
    for _ in range(steps):
        bent = times(direction)
        length = size / np.maximum((direction * bent).sum(axis=0), tiny)
        solution += length * direction
        left -= length * bent
        towards, before = precondition(left), size
        if ((size := (left * towards).sum(axis=0)) <= 1e-3 * first).all():
            break
        direction = towards + size / np.maximum(before, tiny) * direction
    return solution
