"""The classifier that lets the most similar training texts vote."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from auction_core import ConfigError, Feature, Transform
from featurizers.documents._scorers import OfGroups, members_of

_WIDEST = 4096
_BATCH_CELLS = 4_000_000
_FAINTEST = 1e-4  # of the nearest row's vote: what a class gets that has none nearby


class Votes(Transform):
    """The log of each class's share of `sum_i votes[i] exp(sharpness * cosine(x, points[i]))`."""

    kind = "votes.v1"
    rowwise = takes_sparse = True
    points: np.ndarray
    classes: np.ndarray
    votes: np.ndarray
    sharpness: float

    def apply(self, x: Any) -> np.ndarray:
        count, step = len(self.points), _BATCH_CELLS // len(self.points) + 1
        ballots = sparse.csr_array((self.votes, (self.classes, np.arange(count))))
        totals, points = np.empty((x.shape[0], ballots.shape[0])), self.points.astype(np.float32)
        for start in range(0, len(totals), step):
            cosines = points @ _unit_rows(x[start : start + step]).T
            near = np.exp(self.sharpness * (cosines - cosines.max(axis=0)))
            totals[start : start + step] = (ballots @ near).T + _FAINTEST
        return np.log(totals / totals.sum(axis=1, keepdims=True))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return int(self.classes.max()) + 1

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        (rows,) = self.classes.shape
        shapes = self.points.shape == (rows, inputs[0].width) and self.votes.shape == (rows,)
        return shapes and self.classes.dtype.kind == "i" and bool(self.classes.min() >= 0)


class Nearest(OfGroups):
    """Each training row votes for its class, the more the closer it is. For dense vectors."""

    kind = "nearest"
    standardize: bool = True
    """Centre dense features, and scale each so that its group's rows are about as long as the
    group's weight."""
    sharpness: float = Field(default=20.0, gt=0)
    """A vote shrinks by a factor of e for each 1 / `sharpness` that its cosine falls."""
    limit: int = Field(default=20_000, ge=1)
    """The model holds about so many rows at most, spread evenly within each class."""

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Votes:
        if x.shape[1] > _WIDEST:
            raise ConfigError(f"it takes at most {_WIDEST:,} columns, not {x.shape[1]:,}")
        step = -(-len(y) // self.limit)
        kept = np.concatenate([np.flatnonzero(own)[::step] for own in members_of(y).T])
        return Votes(
            points=_unit_rows(x[kept]).astype(np.float16),
            classes=y[kept].astype(np.int32),
            votes=weights[kept].astype(np.float32),
            sharpness=self.sharpness,
        )


def _unit_rows(x: Any) -> np.ndarray:
    rows = x.toarray()
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12)


COMPONENTS = (Nearest, Votes)
