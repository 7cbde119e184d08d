"""Rare words' vectors in a byte for every five coordinates, by product quantisation.

The vectors are turned to their principal axes, which are dealt into groups of about equal spread.
A byte names the nearest of 256 points in its group's space.
"""

from typing import NamedTuple

import numpy as np

from auction_core.transforms import NearestCentre
from featurizers._clustering import k_means
from featurizers.dictionary.quantized import Quantized

_GROUP, _POINTS = 5, 256
_SAMPLE = 12_000


class Rough(NamedTuple):
    """Row i is the sum over groups g of `points[g, choices[i, g]] @ axes[g]`, plus `mean`."""

    choices: np.ndarray
    points: np.ndarray
    axes: np.ndarray
    mean: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Rough":
        mean, stride = vectors.mean(axis=0), 1 + len(vectors) // _SAMPLE
        axes = _grouped_axes(vectors[::stride] - mean)
        points = np.empty((len(axes), _POINTS, _GROUP), np.float16)
        choices = np.empty((len(vectors), len(axes)), np.uint8)
        flat = axes.reshape(-1, len(mean)).astype(np.float32)
        turned = flat @ vectors.T - (flat @ mean)[:, None]
        rng = np.random.default_rng(0)
        for group, own in enumerate(np.split(turned, len(axes))):
            points[group] = k_means(own[:, ::stride].T, _POINTS, rng=rng)[0]
            nearest = NearestCentre(centres=points[group].astype(np.float32))
            choices[:, group] = nearest.apply(own.T).indices
        return cls(choices, points, axes, mean)

    @staticmethod
    def saves(rows: int, exact: Quantized) -> bool:
        """Whether so many rows take less room in this form."""
        rank = len(exact.step)
        size = rows * -(-rank // _GROUP) + 2 * rank * (_POINTS + rank)
        return rows >= _POINTS and size < rows * exact.codes.shape[1]

    def summands(self) -> np.ndarray:
        """float32 (groups, 256, rank): what each choice adds. The first group's hold the mean."""
        summands = np.einsum("gpa,gar->gpr", *(np.float32(part) for part in self[1:3]))
        summands[0] += self.mean
        return summands


class Mixed(NamedTuple):
    """Exact rows, and then rough ones."""

    exact: Quantized
    choices: np.ndarray
    summands: np.ndarray

    def rows(self, indices: np.ndarray) -> np.ndarray:
        first = len(self.exact.codes)
        vectors = self.exact.rows(np.minimum(indices, first - 1))
        choices = self.choices[indices[indices >= first] - first]
        vectors[indices >= first] = sum(map(np.ndarray.__getitem__, self.summands, choices.T))
        return vectors


def _grouped_axes(centred: np.ndarray) -> np.ndarray:
    """float16 (groups, 5, rank). Each axis in turn joins the group with the least spread so far."""
    variances, axes = np.linalg.eigh(centred.T.astype(float) @ centred)
    spreads = np.log(variances.clip(variances[-1] * 1e-3 + 1e-30))
    grouped = np.zeros((-(-len(axes) // _GROUP), _GROUP, len(axes)), np.float16)
    totals = np.zeros(len(grouped))
    for turn, at in enumerate(range(len(axes) - 1, -1, -1)):
        if not turn % len(grouped):
            order = np.argsort(totals, kind="stable")
        group = order[turn % len(grouped)]
        grouped[group, turn // len(grouped)] = axes[:, at]
        totals[group] += spreads[at]
    return grouped
