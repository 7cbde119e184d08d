"""Plots of the terms: how much each moves the score, and in what shape."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from auction_core._api.term import REMAINDER
from auction_core._model.profile import Shape
from auction_core._report.contents import Contents
from auction_core._report.learned_plots import draw_levels, draw_surface
from auction_core._report.style import INK, MUTED, Plot, colour, plain

_MOST_EFFECTS = 20
_ACROSS = 3
_FEW_POINTS = 12


def effects_plot(contents: Contents) -> Figure | None:
    pairs = zip(contents.description["terms"], contents.profile.effects, strict=False)
    if not (largest := sorted(pairs, key=lambda pair: -pair[1].size)[:_MOST_EFFECTS]):
        return None
    figure = Plot(10, 0.7 + 0.23 * len(largest))
    axes, places = figure.subplots(), range(len(largest))
    colours = {name: colour(at) for at, name in enumerate(contents.experts)}
    bars = axes.barh(
        places,
        [effect.size for _, effect in largest],
        height=0.68,
        color=[colours.get(term["expert"], MUTED) for term, _ in largest],
    )
    notes = [
        plain(term["expert"] or ("untested" if term["learner"] == REMAINDER else "locked"), 20)
        + f", for {plain(effect.label, 24)}" * bool(effect.label)
        for term, effect in largest
    ]
    axes.bar_label(bars, notes, padding=4, fontsize=7.5, color=MUTED)
    axes.set_yticks(places, [plain(term["name"], 58) for term, _ in largest], color=INK)
    axes.set_ylim(len(largest) - 0.4, -0.6)
    axes.set_xlabel(f"standard deviation of what the term adds, in {contents.score_unit}")
    axes.margins(x=0.25)
    unrule_rows(axes)
    return figure


def shapes_plot(contents: Contents) -> Figure | None:
    if not (shapes := contents.profile.shapes):
        return None
    rows = -(-len(shapes) // _ACROSS)
    figure = Plot(10, 2.35 * rows)
    # Subfigures keep one panel's long labels from squeezing the panels above and below it.
    cells = figure.subfigures(rows, _ACROSS, squeeze=False, wspace=0.03, hspace=0.04)
    for shape, cell in zip(shapes, cells.flat, strict=False):
        axes = cell.subplots()
        if shape.surface:
            draw_surface(axes, shape.surface)
        elif shape.levels:
            draw_levels(axes, shape)
        else:
            (_draw_bars if shape.bars else _draw_curves)(axes, shape)
        count = f"{shape.terms:,} term" + "s" * (shape.terms > 1)
        title = f"{plain(shape.title, 30)} · {count}"
        cell.suptitle(title, x=0.02, ha="left", fontsize=8.5, fontweight="bold")
    return figure


def _draw_curves(axes: Axes, shape: Shape) -> None:
    lines, labels = [], []
    for at, curve in enumerate(shape.curves):
        marker = "o" if len(curve.points) <= _FEW_POINTS else ""
        x, y = zip(*curve.points, strict=True)
        drawn = axes.plot(x, y, color=colour(at), linewidth=1.8, marker=marker, markersize=3.5)
        if curve.label:
            lines.append(drawn[0])
            labels.append(plain(curve.label, 32))
        if curve.missing is not None:
            axes.axhline(curve.missing, color=colour(at), linewidth=1, linestyle=":")
    if lines:
        axes.legend(lines, labels, handlelength=1.2, labelspacing=0.25)
    axes.axhline(0, color=MUTED, linewidth=0.6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _draw_bars(axes: Axes, shape: Shape) -> None:
    labels, heights = zip(*shape.bars, strict=True)
    places = range(len(labels))
    axes.barh(places, heights, height=0.68, color=[colour(height < 0) for height in heights])
    axes.set_yticks(places, [plain(label, 24) for label in labels], color=INK)
    axes.set_ylim(max(len(labels), 4) - 0.4, -0.6)
    axes.axvline(0, color=MUTED, linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    unrule_rows(axes)


def unrule_rows(axes: Axes) -> None:
    axes.grid(False, axis="y")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
