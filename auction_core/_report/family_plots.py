"""Draws the charts that a family supplies."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from auction_core._api.chart import Chart
from auction_core._report.style import MUTED, Plot, colour, plain

_STYLES: dict[str, dict] = {
    "line": {"linewidth": 1.8},
    "steps": {"linewidth": 1.6, "drawstyle": "steps-post"},
    "dashes": {"linewidth": 1.1, "linestyle": "--"},
    "dots": {"linestyle": "", "marker": "o", "markersize": 5.5, "markeredgecolor": "white"},
}


def chart_plot(chart: Chart) -> Figure:
    figure = Plot(4.8 if chart.diagonal else 6.8, 4.4)
    axes, named = figure.subplots(), []
    for line in chart.lines:
        if line.intervals:
            low, high = zip(*line.intervals, strict=True)
            axes.vlines(line.x, low, high, color=colour(line.hue), linewidth=1.2, alpha=0.5)
        (drawn,) = axes.plot(line.x, line.y, color=colour(line.hue), **_STYLES[line.style])
        named += [(drawn, plain(line.label, 32))] if line.label else []
    if named:
        axes.legend(*zip(*named, strict=True), fontsize=8.5)
    if chart.diagonal:
        ends = [0, max(axes.dataLim.max)]
        axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle="--", zorder=1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    elif max(max(line.x, default=0) for line in chart.lines) > 3:
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    if chart.shares:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=plain(chart.x, 60), ylabel=plain(chart.y, 60))
    axes.set_ylim(bottom=None if chart.diagonal else 0)
    return figure
