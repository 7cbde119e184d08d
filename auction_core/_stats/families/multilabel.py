"""Several labels for a row, each with log odds of its own."""

import numpy as np
from scipy import special

from auction_core._api.errors import ConfigError
from auction_core._api.family import Family
from auction_core._api.response import Response


class Multilabel(Family):
    """A logistic regression for each label. The preset `multilabel` fits it, label by label."""

    kind = "multilabel"
    unit = "log odds"
    thresholds: tuple[float, ...] = ()
    """For each label, the probability above which it is given. Training sets them."""
    never_empty: bool = False
    """A row that passes no threshold gets its likeliest label."""

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return special.expit(scores.astype(float))

    def chosen(self, chances: np.ndarray) -> np.ndarray:
        """Whether each row is given each label, shape (n, K)."""
        chosen = chances > np.array(self.thresholds)
        empty = np.flatnonzero(~chosen.any(axis=1) & self.never_empty)
        chosen[empty, chances[empty].argmax(axis=1)] = True
        return chosen

    def encode(self, response: Response, dtype: type) -> np.ndarray:
        raise ConfigError("for several labels in a row, use the preset multilabel")

    def describe(self, name: str, labels: tuple[str, ...]) -> str:
        return f"The log-odds of each label of {name}"
