"""Sums with opinions, which are blocks of K scores (n, K) that have one weight each."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas

from auction_core._distributed.rowwise import per_row, summed


@per_row
def plus(scores: np.ndarray, opinions: Sequence[np.ndarray], shares: list[float]) -> np.ndarray:
    """The scores with so much of each opinion added."""
    total = np.array(scores, order="F").ravel("F")
    add = blas.get_blas_funcs("axpy", [total])
    for opinion, share in zip(opinions, shares, strict=True):
        total = add(opinion.ravel("F"), total, a=share) if total.size else total
    return total.reshape(scores.shape, order="F")


@summed
def products(opinions: Sequence[np.ndarray], block: np.ndarray) -> np.ndarray:
    """Each opinion's inner product with a block of the same shape."""
    flat = block.ravel("F")
    return np.array([opinion.ravel("F") @ flat for opinion in opinions], float)
