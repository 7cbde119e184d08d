"""Exact Shapley values of trees against one other row.

A leaf is reached when `a` certain columns are the row's own and `b` others are typical, whatever
the rest are. Each of the first then gains (a - 1)! b! / (a + b)! of the leaf, and each of the
second loses a! (b - 1)! / (a + b)! of it.
"""

import numpy as np

from auction_core._api.jit import jit


@jit()
def add_shares(
    shares: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray],
    owners: np.ndarray,
    factors: np.ndarray,
    trees: tuple[np.ndarray, ...],
    splits: tuple[np.ndarray, ...],
) -> None:
    """Add to `shares` (n, columns). `rows` holds the trees' own and typical inputs, `owners` the
    column of each input, and `factors` (n, width) what each of their scores counts for."""
    (own, typical), (roots, scores, leaves) = rows, trees
    reads, thresholds, sets, members, left, right = splits
    most = shares.shape[1] + 1
    # The columns that the path has had to choose for, and whether it chose the row's own value.
    chosen, is_own = np.empty(most, np.intp), np.empty(most, np.bool_)
    waiting = np.empty((most, 3), np.intp)
    for row in range(len(shares)):
        for tree in range(len(roots)):
            factor = factors[row, scores[tree]]
            node, depth, pending = np.intp(roots[tree]), 0, 0
            while factor != 0:
                while node >= 0:
                    at, among = reads[node], sets[node]
                    x, usual, column = own[row, at], typical[row, at], owners[at]
                    if among < 0:
                        goes, would = x <= thresholds[node], usual <= thresholds[node]
                    else:
                        goes, would = members[among, int(x)], members[among, int(usual)]
                    if goes != would:
                        step = 0
                        while step < depth and chosen[step] != column:
                            step += 1
                        if step == depth:
                            waiting[pending, 0] = left[node] if would else right[node]
                            waiting[pending, 1], waiting[pending, 2] = depth, column
                            chosen[depth], is_own[depth] = column, True
                            depth, pending = depth + 1, pending + 1
                        goes = goes if is_own[step] else would
                    node = np.intp(left[node] if goes else right[node])
                a, value = 0, factor * leaves[-1 - node]
                for step in range(depth):
                    a += is_own[step]
                for step in range(a):  # Over the number of ways to choose a of depth.
                    value *= (a - step) / (depth - step)
                for step in range(depth):
                    shares[row, chosen[step]] += value / (a if is_own[step] else a - depth)
                if pending == 0:
                    break
                pending -= 1
                node, depth = waiting[pending, 0], waiting[pending, 1] + 1
                chosen[depth - 1], is_own[depth - 1] = waiting[pending, 2], False
