"""A ridge penalty for each group of columns, chosen by the evidence in the training data."""

import numpy as np

from auction_core._stats.columns import Scaling

_WIDEST = 16.0  # The most variance that a weight starts with, in units of an indicator's.
_REACH = 30.0  # How far the data may move a group's variance, either way.
_START = 0.1  # in prior standard deviations
_INERTIA = 2.0  # The present variance counts as so many determined weights.


class GroupPrior:
    """The weights of group g have the penalty `ridge / variance_g`.

    At first every group adds the same variance to a row's score, so a narrow group may have large
    weights and a wide one small ones. `revise` then makes MacKay's update,

        variance_g = |w_g|^2 / sum_j h_j / (h_j + penalty_g)

    with h the diagonal of the Hessian. The diagonal ignores that groups overlap, which shrinks
    them all alike, so only their ratios are kept and `ridge` sets their geometric mean.
    """

    def __init__(
        self, scaling: Scaling, groups: np.ndarray, ridge: float, trust: np.ndarray | float = 1.0
    ) -> None:
        """`groups` numbers each column's group, and `trust` scales each group's first variance."""
        self._groups, self._ridge = groups, ridge
        sizes = np.bincount(groups, scaling.squares)
        least = np.full(len(sizes), 1 / _WIDEST)
        least[groups[scaling.width :]] = 1
        self._first = trust / np.maximum(sizes, least)
        self.ratios = np.ones(len(sizes))
        """Each group's variance over its first."""

    @property
    def variances(self) -> np.ndarray:
        """For each column, the dense ones first."""
        return (self._first * self.ratios).astype(np.float32)[self._groups]

    @property
    def penalties(self) -> np.ndarray:
        return np.float32(self._ridge) / self.variances

    def tamed(self, weights: np.ndarray) -> np.ndarray:
        """Weights to start from, with each group scaled down if it is large for its prior.

        They come from a fit with no such penalty, whose noise would pass for evidence.
        """
        excess = np.square(weights).mean(axis=1) / (_START**2 * self.variances)
        means = np.bincount(self._groups, excess) / np.bincount(self._groups)
        return weights / np.sqrt(np.maximum(means, 1))[self._groups, None]

    def revise(self, weights: np.ndarray, hessian: np.ndarray) -> None:
        """`weights` is (columns, K), and `hessian` the loss's curvature in each of them."""
        if not (self._ridge and len(weights)):
            return
        shares = hessian / (hessian + self.penalties[:, None])
        determined = np.bincount(self._groups, np.einsum("jk->j", shares)) + _INERTIA
        sizes = np.bincount(self._groups, np.einsum("jk,jk->j", weights, weights)) / self._first
        usual = sizes.sum() / determined.sum()
        logs = np.log((sizes + _INERTIA * usual * self.ratios + 1e-12) / determined)
        self.ratios = np.exp(logs - np.average(logs, weights=determined)).clip(1 / _REACH, _REACH)
