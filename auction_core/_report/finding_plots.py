"""Plots of the findings: a column's curve with its band, or each label's words with intervals."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from auction_core._model.findings import Finding, Point
from auction_core._report.contents import Contents
from auction_core._report.style import INK, MUTED, Plot, colour, plain
from auction_core._report.term_plots import unrule_rows

_ACROSS, _MOST_PANELS, _MOST_ROWS = 3, 12, 12
_RATIOS = ((1, 2, 5), (1, 1.5, 2, 3, 5, 7))
_WIDEST = 7.0  # A log ratio beyond this is off any useful scale.

Panel = tuple[str, Sequence[Point]]


def findings_plot(contents: Contents) -> Figure | None:
    if contents.findings is None:
        return None
    listed = contents.findings.listed
    if not (panels := (_of_curves(listed) or _of_labels(listed))[:_MOST_PANELS]):
        return None
    across = min(_ACROSS, max(len(panels), 2))
    rows = -(-len(panels) // across)
    figure = Plot(10, 2.5 * rows)
    cells = figure.subfigures(rows, across, squeeze=False, wspace=0.03, hspace=0.04)
    for (title, points), cell in zip(panels, cells.flat, strict=False):
        draw = _draw_levels if isinstance(points[0].at, str) else _draw_band
        draw(cell.subplots(), points, in_logs=contents.in_logs)
        cell.suptitle(plain(title, 44), x=0.02, ha="left", fontsize=8.5, fontweight="bold")
    return figure


def _of_curves(findings: Sequence[Finding]) -> list[Panel]:
    """A group is drawn by its first column."""
    panels = []
    for finding in findings:
        if len(finding.curve) > 1:
            others = len(finding.subjects) - 1
            title = finding.subjects[0] + f" (or {others} more)" * bool(others)
            title += f", for {finding.label}" * (finding.label is not None)
            panels.append((title + ", forced" * finding.forced, finding.curve))
    return list(panels)


def _of_labels(findings: Sequence[Finding]) -> list[Panel]:
    """The surest findings that raise each label, and those that lower it."""
    panels: dict[str, list[Point]] = {}
    for f in findings:
        if f.effect is not None and f.low is not None and f.high is not None:
            label = "the score" if f.label is None else f.label
            own = panels.setdefault(f"{'For' if f.effect > 0 else 'Against'} {label}", [])
            own.append(Point(at=f.name, effect=f.effect, low=f.low, high=f.high))
    titles = sorted(panels, key=lambda title: (not title.startswith("For"), title))
    return [(t, sorted(panels[t][:_MOST_ROWS], key=lambda p: -abs(p.effect))) for t in titles]


def _draw_band(axes: Axes, points: Sequence[Point], *, in_logs: bool) -> None:
    x, y, low, high = np.array([(p.at, p.effect, p.low, p.high) for p in points], float).T
    if len(points) > 5:
        axes.fill_between(x, low, high, color=colour(0), alpha=0.18, linewidth=0)
        axes.plot(x, y, color=colour(0), linewidth=1.8)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        axes.errorbar(x, y, [y - low, high - y], color=colour(0), fmt="o", markersize=4)
        axes.set_xticks(x)
        axes.margins(x=0.3)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.axhline(0, color=MUTED, linewidth=0.6)
    _scale(axes, "y", in_logs=in_logs)


def _draw_levels(axes: Axes, points: Sequence[Point], *, in_logs: bool) -> None:
    points = points[:_MOST_ROWS]
    for place, point in enumerate(points):
        hue = colour(point.effect < 0) if point.low < point.high else MUTED
        widest = _WIDEST if in_logs else np.inf
        effect, *ends = np.clip([point.effect, point.low, point.high], -widest, widest)
        axes.plot(ends, [place, place], color=hue, linewidth=1.4)
        axes.plot(effect, place, "o", color=hue, markersize=4, clip_on=False)
    axes.set_yticks(range(len(points)), [plain(str(p.at), 24) for p in points], color=INK)
    axes.set_ylim(max(len(points), 3) - 0.4, -0.6)
    axes.axvline(0, color=MUTED, linewidth=0.6)
    unrule_rows(axes)
    _scale(axes, "x", in_logs=in_logs)


def _scale(axes: Axes, side: str, *, in_logs: bool) -> None:
    """The effects are on the scale of the link. Where that is a log, the ticks are ratios."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    if not in_logs:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        return
    ends = np.clip(axis.get_view_interval(), -_WIDEST, _WIDEST)
    low, high = np.exp(ends)
    ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
    if high > 4 * low:
        steps = (1,) if high > 100 * low else _RATIOS[bool(high < 8 * low)]
        ticks = np.outer(10.0 ** np.arange(-3, 4, 3 if high > 3e3 * low else 1), steps).ravel()
    ticks = ticks[(ticks >= low) & (ticks <= high)]
    axis.set_ticks(np.log(ticks), [f"×{tick:g}" for tick in ticks])
    (axes.set_xlim if side == "x" else axes.set_ylim)(*ends)
