"""Plots of predictions against the truth."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

from auction_core._report.contents import Confusions, Contents
from auction_core._report.style import INK, MUTED, Plot, colour, plain

_MOST_CLASSES = 24


def calibration_plot(contents: Contents) -> Figure | None:
    if (calibration := contents.calibration) is None:
        return None
    predicted, observed, low, high, count = np.array(
        [(b.predicted, b.observed, b.low, b.high, b.count) for b in calibration.bins]
    ).T
    figure = Plot(4.8, 4.4)
    axes = figure.subplots()
    ends = [min(predicted.min(), low.min()), max(predicted.max(), high.max())]
    axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle="--")
    axes.vlines(predicted, low, high, color=colour(0), linewidth=1.2, alpha=0.5)
    sizes = 10 + 90 * count / count.max()
    axes.scatter(predicted, observed, sizes, colour(0), edgecolor="white", linewidth=0.6, zorder=3)
    axes.set(xlabel=plain(calibration.predicted, 60), ylabel=plain(calibration.observed, 60))
    axes.locator_params(nbins=6)
    return figure


def confusions_plot(contents: Contents) -> Figure | None:
    if not (confusions := contents.assessment and contents.assessment.confusions):
        return None
    labels, counts = _commonest(confusions)
    names = [plain(label, 24) for label in labels]
    side = 2.0 + 0.3 * max(len(labels), 8)
    figure = Plot(side + 0.4, side)
    axes, places = figure.subplots(), range(len(labels))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shades = LinearSegmentedColormap.from_list("shades", ["white", colour(0)])
    # The square root lets the small shares, which are the mistakes, be seen.
    norm = PowerNorm(0.5, 0, 1)
    axes.pcolormesh(places, places, shares, cmap=shades, norm=norm, edgecolor="white")
    for row, column in np.argwhere(counts):
        ink = "white" if shares[row, column] > 0.55 else INK
        size = 9 if len(labels) <= 8 else 7
        count = str(counts[row, column])
        axes.text(column, row, count, ha="center", va="center", color=ink, fontsize=size)
    axes.set_xticks(places, names, color=INK)
    if len(names) * max(map(len, names)) > 45:
        for label in axes.get_xticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    axes.set_yticks(places, names, color=INK)
    axes.set(xlabel="predicted", ylabel="in the data", ylim=(len(labels) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return figure


def _commonest(confusions: Confusions) -> tuple[list[str], np.ndarray]:
    """Among too many classes, the rarer ones are added up as one."""
    labels, counts = list(confusions.labels), confusions.counts
    if len(labels) <= _MOST_CLASSES + 1:
        return labels, counts
    sizes = counts.sum(axis=1, dtype=float)
    if confusions.spans:
        sizes[-1] = np.inf
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    place = np.full(len(labels), len(kept))
    place[kept] = range(len(kept))
    merged = np.zeros((len(kept) + 1, len(kept) + 1), int)
    np.add.at(merged, np.ix_(place, place), counts)
    return [*(labels[at] for at in kept), f"({len(labels) - len(kept):,} others)"], merged
