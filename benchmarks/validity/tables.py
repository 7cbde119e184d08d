"""Estimates with their Monte Carlo errors, as Markdown tables."""

from collections.abc import Iterable, Sequence

import numpy as np

from .product import LEVELS, METHODS

SIZE_HEADER = [
    "Case",
    "Tests",
    *(f"{method.title()} 1e{np.log10(level):.0f}" for method in METHODS for level in LEVELS),
]


def ratio_of_sums(tops: np.ndarray, bottoms: np.ndarray) -> tuple[float, float]:
    """sum(tops) / sum(bottoms) over independent replicates, and its delta-method standard error."""
    ratio = tops.sum() / bottoms.sum()
    return ratio, np.std(tops - ratio * bottoms, ddof=1) * len(tops) ** 0.5 / bottoms.sum()


def size_cells(counts: np.ndarray) -> list[str]:
    """Actual over nominal size, from `count_rejections` stacked as (replicates, methods, 4)."""
    cells = [f"{counts[:, 0, -1].sum():,.0f}"]
    for method in counts.transpose(1, 2, 0):
        for rejected, level in zip(method[:-1], LEVELS, strict=True):
            size, error = ratio_of_sums(rejected, level * method[-1])
            digits = 2 if size < 10 else 0
            cells.append(f"{size:,.{digits}f} +- {error:,.{digits}f}" if size else "0")
    return cells


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Rows are printed as they come, since each takes some seconds."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|---|{'---:|' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
