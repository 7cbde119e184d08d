"""Adjusts a tagger's scores until its probabilities hold on sentences that it had not seen."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from auction_core._stats.chain.fit import HeldOutScores, Weights
from auction_core._stats.chain.inference import Lattice
from auction_core._stats.chain.loss import loss_and_gradients

Runs = Callable[[np.ndarray], tuple[list[int], list[int], list[str]]]
"""From a path of states to the starts, stops and labels of its entities."""

# On the squares of the log factor and of the shift. They matter only with few mistakes.
_PRIOR_WEIGHTS = np.array([4.0, 2.0])
_BOUNDS = [(-2.0, 0.3), (-0.3, 0.3)]  # A larger shift would not suit the final fit.
_NEW_PRIOR_WEIGHT = 30.0
_SURE = 1e-4
# A few held-out sentences are more like the training text than new ones will be, which would
# leave a tagger of a few hundred sentences too sure.
_NARROWNESS, _AMPLE_TOKENS = 0.15, 12_000


def calibrated(
    weights: Weights, trial: HeldOutScores, runs: Runs | None = None
) -> tuple[Weights, float]:
    """The weights times a factor and, for entities, with a shift of every state but the first.

    The two make the held-out states likeliest. Without the shift, the entities that a small model
    misses would make it seem unsure of those that it finds. Also returns the held-out loss.
    """
    if not len(trial.states):
        return weights, 0.0
    inside = (np.arange(len(weights.intercept)) > 0).astype(np.float32) * (runs is not None)

    def loss(point: np.ndarray) -> float:
        factor, shift = float(np.exp(point[0])), float(point[1])
        scores, steps = factor * trial.scores + shift * inside, factor * trial.transitions
        fit = loss_and_gradients(scores, trial.bounds, steps, trial.states)[0]
        return fit + _PRIOR_WEIGHTS @ np.square(point)

    options = {"xatol": 0.01, "fatol": 0.01, "initial_simplex": [[-0.5, 0], [0, 0], [-0.5, 0.5]]}
    best = optimize.minimize(loss, [-0.5, 0], method="Nelder-Mead", bounds=_BOUNDS, options=options)
    factor, shift = float(np.exp(best.x[0])), float(best.x[1]) * inside
    if runs:
        further = _for_new_names(trial, factor * trial.scores + shift, factor, runs)
        further *= 1 - _NARROWNESS * max(1 - len(trial.states) / _AMPLE_TOKENS, 0)
        factor, shift = further * factor, further * shift
    intercept = factor * weights.intercept + shift
    return Weights(factor * weights.columns, intercept, factor * weights.transitions), best.fun


def _for_new_names(trial: HeldOutScores, scores: np.ndarray, factor: float, runs: Runs) -> float:
    """A further factor of at most 1, fitted to the predicted entities that have an unseen word.

    New text has more of those than held-out training text has.
    """
    steps, bounds = factor * trial.transitions, trial.bounds.astype(np.int64)
    path = Lattice(steps).viterbi(scores, bounds)
    counts = np.cumsum(np.pad([trial.unseen, path != trial.states], [(0, 0), (1, 0)]), axis=1)
    found = np.array(runs(path)[:2], np.int64)
    unseen, mistakes = counts[:, found[1]] - counts[:, found[0]]
    edges, right = found[:, unseen > 0].tolist(), mistakes[unseen > 0] == 0

    def loss(log: float) -> float:
        further = float(np.exp(log))
        lattice = Lattice(further * steps)
        chances = np.array(lattice.run_probabilities(further * scores, bounds, path, *edges))
        chances = np.where(right, chances, 1 - chances).clip(_SURE)
        return _NEW_PRIOR_WEIGHT * log**2 - np.log(chances).sum()

    best = optimize.minimize_scalar(loss, bounds=(-1, 0), method="bounded", options={"xatol": 0.01})
    return float(np.exp(best.x))
