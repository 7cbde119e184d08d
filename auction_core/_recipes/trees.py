"""Boosted trees as plain arrays."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, Transform
from auction_core._api.sql import Sql
from auction_core._kernels import COMPILED

_HUGE = 1e308


class Trees(Transform):
    """The sum of the leaves that a row reaches, each tree adding to one of `width` scores.

    The splits of all the trees are numbered together, and so are the leaves. In `roots`, `left`
    and `right`, i >= 0 means split i, and i < 0 means leaf -1 - i.
    """

    kind = "trees.v1"
    rowwise = True
    width: int
    roots: np.ndarray
    scores: np.ndarray
    """The score that each tree adds to."""
    reads: np.ndarray
    """The input that each split reads."""
    thresholds: np.ndarray
    """A row goes left if its value is at most this, unless the split has a set."""
    sets: np.ndarray
    """Each split's row of `members`, or -1."""
    members: np.ndarray
    """A row goes left if `members[set, value]` is true. Its input is then a Levels."""
    left: np.ndarray
    right: np.ndarray
    leaves: np.ndarray
    signs: tuple[int, ...]
    """For each input, 1 if the sum never falls as it rises, -1 if it never rises, and else 0."""
    gains: np.ndarray
    """How much the splits on each input lowered the training loss."""

    @property
    def splits(self) -> tuple[np.ndarray, ...]:
        return self.reads, self.thresholds, self.sets, self.members, self.left, self.right

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        x = np.ascontiguousarray(np.column_stack(columns), float)
        self._check(x)
        total = np.zeros((len(x), self.width))
        if COMPILED:
            from auction_core._kernels import sums

            sums.add_leaves(total, x, self)
        else:
            for root, score in zip(self.roots.tolist(), self.scores.tolist(), strict=True):
                total[:, score] += self.leaves[self._leaves_reached(x, root)]
        return total

    def _leaves_reached(self, x: np.ndarray, root: int) -> np.ndarray:
        """All the rows go down one tree together, a level at a time."""
        nodes = np.full(len(x), root)
        while len(rows := np.flatnonzero(nodes >= 0)):
            at = nodes[rows]
            values, sets = x[rows, self.reads[at]], self.sets[at]
            goes = values <= self.thresholds[at]
            goes[sets >= 0] = self.members[sets[sets >= 0], values[sets >= 0].astype(int)]
            nodes[rows] = np.where(goes, self.left[at], self.right[at])
        return -1 - nodes

    def to_sql(self, sql: Sql, *columns: Any) -> list[Any]:
        self._check(np.empty((0, len(columns))))
        x = [sql.keep(sql.fill(column, _HUGE)) for column in columns]  # NaN goes right.
        left, right, sizes = self.left.tolist(), self.right.tolist(), dict[int, int]()
        for node in reversed(range(len(left))):
            sizes[node] = sizes.get(left[node], 1) + sizes.get(right[node], 1)

        @cache
        def goes(at: int, threshold: float, among: int, leftwards: bool) -> Any:
            if among < 0:
                return x[at] <= threshold if leftwards else x[at] > threshold
            side = self.members[among] == leftwards
            if 0 < (~side).sum() < side.sum():
                return x[at].isin(*np.flatnonzero(~side).tolist()).not_()
            return x[at].isin(*np.flatnonzero(side).tolist() or [-1])

        limits = self.thresholds.clip(-_HUGE, _HUGE / 2).tolist()
        splits = list(zip(self.reads.tolist(), limits, self.sets.tolist(), strict=True))

        def tree(node: int) -> Any:
            """Only the smaller side of a split nests, as engines limit the depth of a CASE."""
            branches = []
            while node >= 0:
                leftwards = sizes.get(left[node], 1) <= sizes.get(right[node], 1)
                sides = (left[node], right[node]) if leftwards else (right[node], left[node])
                branches.append((goes(*splits[node], leftwards), tree(sides[0])))
                node = sides[1]
            return sql.case(branches, float(self.leaves[-1 - node]))

        roots = (self.roots[self.scores == k].tolist() for k in range(self.width))
        return [sql.keep(sql.sum(map(tree, own))) for own in roots]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return self.width

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"trees({len(inputs)} columns)"

    def _check(self, x: np.ndarray) -> None:
        """The compiled loop checks nothing itself, and the arrays may come from a damaged file."""
        count, children = len(self.reads), np.stack([self.left, self.right])
        ranges = [
            (np.append(self.roots, children), -len(self.leaves), count),
            (self.scores, 0, self.width),
            (self.reads, 0, x.shape[1]),
            (self.sets, -1, len(self.members)),
            (x[:, np.unique(self.reads[self.sets >= 0])], 0, self.members.shape[1]),
        ]
        if not (
            len(self.thresholds) == len(self.sets) == children.shape[1] == count
            and len(self.roots) == len(self.scores)
            and all(((low <= values) & (values < high)).all() for values, low, high in ranges)
            and ((children < 0) | (children > np.arange(count))).all()
        ):
            raise ValueError("the arrays do not describe trees over these inputs")

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        self._check(np.empty((0, sum(item.width for item in inputs))))
        indices = (self.roots, self.scores, self.reads, self.sets, self.left, self.right)
        return (
            all(own.dtype.kind == "i" and own.ndim == 1 for own in indices)
            and self.thresholds.ndim == self.leaves.ndim == 1
            and self.gains.shape == (len(self.signs),) == (len(inputs),)
        )
