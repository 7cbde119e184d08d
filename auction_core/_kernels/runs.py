"""Sums along runs of tokens, for the Transforms and for the compiled tagger alike.

Each adds to `total`. The values of token t are at `source[picks[t], column:]`, and `held` is room
for one row.
"""

import numpy as np

from auction_core._kernels import rows


def add_smooth(
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
    column: int,
    held: np.ndarray,
    edges: np.ndarray,
    keep: float,
    step: int,
) -> None:
    """s[t] = keep * s[t - step] + (1 - keep) * x[t - step], and 0 where a run begins.

    `edges` rise from 0 to the number of tokens, and `step` is 1 or -1.
    """
    for run in range(len(edges) - 1):
        t = edges[run] if step > 0 else edges[run + 1] - 1
        rows.clear(held, 0)
        for _ in range(edges[run + 1] - edges[run] - 1):
            rows.blend(held, 0, keep, source, picks[t], column)
            t += step
            rows.add(total, t, 1, held, 0, 0)


def add_mentions(
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
    column: int,
    held: np.ndarray,
    firsts: np.ndarray,
    following: np.ndarray,
) -> None:
    """The mean over the other tokens of each token's group.

    `firsts` has the first token of each group of two or more. `following` has the next token of
    each token's group, or -1.
    """
    for group in range(len(firsts)):
        rows.clear(held, 0)
        t, others = firsts[group], -1
        while t >= 0:
            rows.add(held, 0, 1, source, picks[t], column)
            t, others = following[t], others + 1
        t = firsts[group]
        while t >= 0:
            rows.add(total, t, 1 / others, held, 0, 0)
            rows.add(total, t, -1 / others, source, picks[t], column)
            t = following[t]
