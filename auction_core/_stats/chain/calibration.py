"""Softens a tagger's scores until its probabilities hold on sentences that it had not seen."""

import math

from scipy.optimize import minimize_scalar

from auction_core._stats.chain.fit import HeldOutScores, Weights
from auction_core._stats.chain.loss import loss_and_gradients

_PRIOR_WEIGHT = 4.0  # on the squared log of the factor, which matters only with few mistakes
_LOG_RANGE = (-2.0, 0.3)
# Held-out training sentences share more names with the rest than new text does, and the last
# epochs sharpen the weights again. This allowance was chosen on CoNLL-2003's development file.
_FOR_NEW_ENTITIES = 0.8


def calibrated(weights: Weights, trial: HeldOutScores, *, spans: bool) -> Weights:
    """The weights, times the factor under which the held-out sentences' states are likeliest.

    A factor on the scores and the transitions together changes no best path.
    """
    if not len(trial.states):
        return weights

    def loss(log: float) -> float:
        factor = math.exp(log)
        steps = factor * trial.transitions
        fit = loss_and_gradients(factor * trial.scores, trial.bounds, steps, trial.states)[0]
        return fit + _PRIOR_WEIGHT * log**2

    best = minimize_scalar(loss, bounds=_LOG_RANGE, method="bounded", options={"xatol": 0.01})
    factor = math.exp(best.x) * (_FOR_NEW_ENTITIES if spans else 1)
    return Weights(
        factor * weights.columns, factor * weights.intercept, factor * weights.transitions
    )
