"""Drawing the rows that still carry information, with weights that undo the draw."""

import numpy as np

_LEAST_CHANCE = 0.1  # of the average, so that no drawn row stands for too many others


def draw_rows(
    losses: np.ndarray, budget: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw about `budget` rows independently; return them, and one over each one's chance.

    A row's chance grows as the square root of the probability that the fit gave to other classes.
    """
    need = np.sqrt(-np.expm1(-np.maximum(losses.astype(float), 0)))
    floor = _LEAST_CHANCE * budget / len(losses)
    low, high = -20.0, 20.0
    for _ in range(30):
        middle = (low + high) / 2
        chances = np.clip(np.exp(middle) * need, floor, 1)
        low, high = (middle, high) if chances.sum() < budget else (low, middle)
    rows = np.flatnonzero(rng.random(len(losses)) < chances)
    return rows, 1 / chances[rows]
