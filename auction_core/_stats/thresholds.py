"""The probability above which each of several labels is given."""

import numpy as np

_SWEEPS = 3


def best_thresholds(chances: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For held-out probabilities and the truth, both (n, K), the K thresholds that make the sum of
    micro-F1 and macro-F1 largest, found one label at a time.

    A row counts as right by the mean of its truth and its probability, which steadies the
    threshold of a rare label. A label whose probability never varies is given to all or to none.
    """
    labels = chances.shape[1]
    order = np.argsort(-chances, axis=0, kind="stable")
    ranked = np.take_along_axis(chances, order, 0)
    worth = np.take_along_axis((given + chances) / 2, order, 0)
    # Row i of these is for giving each label to its i likeliest rows.
    right, sizes = (
        np.vstack([np.zeros(labels), np.cumsum(part * weights[order], axis=0)])
        for part in (worth, 1)
    )
    sizes += right[-1]
    above, below = np.vstack([np.ones(labels), ranked]), np.vstack([ranked, np.zeros(labels)])
    possible = above > below
    possible[0] = True
    own = np.where(possible, right / sizes, -np.inf)
    cuts, every = own.argmax(axis=0), np.arange(labels)
    for label in np.tile(every, _SWEEPS):
        hits, size = (part[cuts, every].sum() - part[cuts[label], label] for part in (right, sizes))
        micro = (hits + right[:, label]) / (size + sizes[:, label])
        cuts[label] = np.argmax(micro + own[:, label] / labels)
    return (above + below)[cuts, every] / 2
