"""Factors the scaled counts, C = U D V', by a randomized SVD (Halko, Martinsson and Tropp)."""

import math

import numpy as np

from auction_core import DataError, progress
from featurizers.dictionary.matrix import ContextMatrix

_EXTRA_COLUMNS = 20
_LANES = 32  # The compiled products take this many columns at a step.
_POWER_ITERATIONS = 3
_SIDES = {"left": -1, "right": 1}


def factor(
    matrix: ContextMatrix, rank: int, *, sides: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The singular values D and the aspects, each (words, rank), without the trivial first pair.

    The aspects are UD and, with `sides`, the rows of V for the previous and the next word. A random
    basis is refined by Q <- orth(C C' Q); the eigenvectors W of Q' C C' Q then give V = C' Q W / D
    and U D = C V. There are fewer columns if the matrix has too low a rank.
    """
    width = _width(matrix.size, rank)
    basis = np.random.default_rng(0).standard_normal((matrix.size, width), np.float32)
    if width == matrix.size:
        basis = np.eye(width, dtype=np.float32)
    with progress("Factoring", total=_POWER_ITERATIONS + 1) as advance:
        for _ in range(_POWER_ITERATIONS):
            basis = _orthonormal(matrix.gram(basis))
            advance()
        image = matrix.gram(basis)
        squares, rotation = _eigen(_inner(basis, image), tolerance=1e-5)
        if len(squares) < 2:
            raise DataError("there is too little text: too few words have a word beside them")
        spectrum, rotation = np.sqrt(squares[1 : rank + 1]), rotation[:, 1 : rank + 1]
        # The sign of a singular pair is arbitrary; fix it, so that every LAPACK agrees.
        rotation = rotation * np.where(image.sum(axis=0) @ rotation < 0, -1, 1)
        rotation = (rotation / spectrum).astype(np.float32)
        aspects = {"word": image @ rotation}
        if sides:
            image = basis @ rotation
            aspects |= {side: matrix.contexts(offset, image) for side, offset in _SIDES.items()}
    return spectrum, aspects


def bytes_to_factor(words: int, rank: int) -> int:
    """`factor` holds about six float32 arrays as large as its basis."""
    return 6 * 4 * words * _width(words, rank)


def _width(words: int, rank: int) -> int:
    return min(_LANES * math.ceil((rank + _EXTRA_COLUMNS) / _LANES), words)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """A basis from the small Gram matrix, which is several times quicker than QR."""
    squares, rotation = _eigen(_inner(columns, columns), tolerance=1e-10)
    return columns @ (rotation / np.sqrt(squares)).astype(np.float32)


def _inner(left: np.ndarray, right: np.ndarray, rows: int = 8192) -> np.ndarray:
    """left' right, in float64."""
    total = np.zeros((left.shape[1], right.shape[1]))
    for start in range(0, len(left), rows):
        piece = slice(start, start + rows)
        total += left[piece].astype(float).T @ right[piece].astype(float)
    return total


def _eigen(symmetric: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues above `tolerance` times the largest, in falling order, and their vectors."""
    values, vectors = np.linalg.eigh(symmetric)
    kept = np.flatnonzero(values > tolerance * values.max(initial=0))[::-1]
    return values[kept], vectors[:, kept]
