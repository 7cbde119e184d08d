"""A smooth form of hard thresholding: the stronger the evidence for a term, the less it shrinks."""

import numpy as np
from scipy import linalg, special


def shrinkage_factors(p_values: np.ndarray) -> np.ndarray:
    """`max(1 - 1/t^2, 0)`, with t the normal deviate of each two-sided p-value."""
    return 1 - 1 / np.maximum(np.square(special.ndtri(p_values / 2)), 1)


def clear_factors(orthogonal: np.ndarray, dispersion: float) -> np.ndarray:
    """The same for the t-statistics of orthonormal columns, with coefficients of shape (q, K).

    The test's own statistic cannot exceed about the square root of the rows, however clear the
    effect, and it counts as noise whatever later terms explain.
    """
    return 1 - 1 / np.maximum(np.square(orthogonal).mean(axis=1) / dispersion, 1)


def shrink(root: np.ndarray, coefficients: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Scale what each column adds to those before it.

    `root` is the upper Cholesky factor R of X'WX, so `R @ coefficients`, of shape (q, K), holds
    the coefficients of X's columns once each is made orthogonal to the earlier ones.
    """
    return linalg.solve_triangular(root, factors[:, None] * (root @ coefficients))
