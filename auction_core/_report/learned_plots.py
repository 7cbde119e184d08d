"""Plots of learned terms: a surface, a pooled factor, and the trees."""

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from auction_core._model.profile import Shape, Surface
from auction_core._report.contents import Contents
from auction_core._report.style import FAINT, INK, MUTED, Plot, colour, plain

_NAMED, _TICKS, _MOST_COLUMNS = 3, 4, 15


def draw_surface(axes: Axes, surface: Surface) -> None:
    heights = np.array(surface.heights, float)
    reach = float(np.nanquantile(np.abs(heights), 0.98)) or 1.0
    colours = mpl.colormaps["RdBu_r"].with_extremes(bad="#cdd3da")
    image = axes.imshow(
        heights,
        colours,
        vmin=-reach,
        vmax=reach,
        origin="lower",
        aspect="auto",
        interpolation="none",
    )
    bar = axes.figure.colorbar(image, ax=axes, ticks=MaxNLocator(4), fraction=0.06, pad=0.02)
    bar.set_label(plain(surface.label, 20), fontsize=7.5)
    sides = (axes.xaxis, surface.across, surface.columns), (axes.yaxis, surface.down, surface.rows)
    for axis, name, labels in sides:
        every = axis is axes.yaxis and len(labels) <= 12
        count = len(labels) if every else min(len(labels), _TICKS)
        places = np.linspace(0, len(labels) - 1, count).round().astype(int)
        axis.set_ticks(places, [plain(labels[at], 12) for at in places], fontsize=7)
        axis.set_label_text(plain(name, 24), fontsize=8)
    axes.grid(False)


def draw_levels(axes: Axes, shape: Shape) -> None:
    """Every level's effect in order, with the names of the highest and the lowest."""
    effects = np.array(shape.levels)
    places = np.arange(1, len(effects) + 1)
    for side, rows in enumerate([effects >= 0, effects < 0]):
        axes.fill_between(
            places, effects, where=rows.tolist(), step="mid", color=colour(side), lw=0
        )
    highest = [bar for bar in shape.bars if bar[1] > 0][:_NAMED]
    lowest = [bar for bar in shape.bars if bar[1] < 0][-_NAMED:]
    for bars, x, y, left, low in (
        (highest, 0.03, 0.97, "left", "top"),
        (lowest, 0.97, 0.03, "right", "bottom"),
    ):
        text = "\n".join(f"{plain(name, 20)}  {height:+.3g}" for name, height in bars)
        axes.text(x, y, text, transform=axes.transAxes, ha=left, va=low, fontsize=7.5, color=INK)
    reach = 1.05 * float(np.abs(effects).max()) or 1.0
    axes.set_ylim(-reach, reach)
    axes.set_xlabel(f"{len(effects):,} levels, by effect", fontsize=8)
    axes.set_xticks([])
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))


def trees_plot(contents: Contents) -> Figure | None:
    if (added := contents.profile.added_by_trees) is None:
        return None
    columns = contents.profile.tree_columns
    names, shares = zip(*columns[:_MOST_COLUMNS], strict=True)
    figure = Plot(10, max(0.9 + 0.22 * len(names), 2))
    left, right = figure.subplots(1, 2)
    bars = left.bar(["readable terms alone", "with the trees"], 1 - added, 0.6, color=colour(0))
    more = left.bar("with the trees", added, 0.6, bottom=1 - added, color=colour(1))
    left.bar_label(bars, [f"{1 - added:.1%}", ""], padding=2)
    left.bar_label(more, [f"+{added:.1%}"], padding=2)
    left.set(title="Share of the held-out gain", ylim=(0, 1.12))
    left.yaxis.set_major_formatter(PercentFormatter(1))
    left.grid(False, axis="x")
    right.barh(range(len(names)), shares, 0.68, color=colour(1))
    right.set_yticks(range(len(names)), [plain(name, 32) for name in names], color=INK)
    right.set(title=f"The trees split on {len(columns):,} columns", ylim=(len(names) - 0.4, -0.6))
    right.set_xlabel("share of the splits' gain in training", color=MUTED, fontsize=8)
    right.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    right.grid(False, axis="y")
    right.grid(True, axis="x", color=FAINT)
    return figure
