"""Actual against expected: by column, by group, and beside an incumbent."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from auction_core._report.contents import Contents
from auction_core._report.review import Tally
from auction_core._report.style import FAINT, MUTED, Plot, colour, plain

_ACROSS, _MOST_PANELS = 3, 24


def columns_plot(contents: Contents) -> Figure | None:
    if not (review := contents.review) or not review.columns:
        return None
    shown = list(review.columns.items())[:_MOST_PANELS]
    down = -(-len(shown) // _ACROSS)
    figure = Plot(10.5, 2.7 * down)
    for at, (name, tallies) in enumerate(shown):
        axes = figure.add_subplot(down, _ACROSS, at + 1)
        _exposure(axes, tallies)
        _expected(axes, tallies, "expected", 1)
        _actual(axes, tallies)
        axes.set_title(plain(name, 36))
        labels = [plain(tally.label, 22) for tally in tallies]
        axes.set_xticks(range(len(tallies)), labels, rotation=45, ha="right", fontsize=7)
    figure.axes[0].legend()
    return figure


def lift_plot(contents: Contents) -> Figure | None:
    if not (review := contents.review) or not (lift := review.lift):
        return None
    figure = Plot(6.8, 4.2)
    axes = figure.subplots()
    _expected(axes, lift.ours, "this model", 1)
    _expected(axes, lift.theirs, plain(lift.incumbent, 32), 2)
    _actual(axes, lift.ours)
    axes.set_xticks(range(len(lift.ours)), [tally.label for tally in lift.ours])
    axes.set_xlabel("from where this model is lowest against the incumbent, to where it is highest")
    axes.set_ylabel(plain(review.of, 60))
    axes.legend(fontsize=8.5)
    return figure


def groups_plot(contents: Contents) -> Figure | None:
    if not (review := contents.review) or not review.groups:
        return None
    figure = Plot(6.4, 4.4)
    axes, lines = figure.subplots(), []
    for at, group in enumerate(review.groups):
        points = [(t.expected / t.exposure, t.actual / t.exposure) for t in group.calibration]
        lines += axes.plot(*zip(*points, strict=True), "o-", color=colour(at), markersize=4, lw=1)
    ends = [min(axes.dataLim.min), max(axes.dataLim.max)]
    axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle="--", zorder=1)
    axes.set(xlabel="expected", ylabel=plain(f"actual: {review.of}", 60))
    labels = [plain(group.tally.label, 24) for group in review.groups]
    figure.legend(lines, labels, loc="outside right upper")
    return figure


def _expected(axes: Axes, tallies: Sequence[Tally], label: str, hue: int) -> None:
    rates = [tally.expected / tally.exposure for tally in tallies]
    axes.plot(rates, "-", marker=".", color=colour(hue), linewidth=1.6, label=label)


def _actual(axes: Axes, tallies: Sequence[Tally]) -> None:
    rates = [tally.actual / tally.exposure for tally in tallies]
    reach = [tally.reach / tally.exposure for tally in tallies]
    axes.errorbar(
        range(len(rates)), rates, reach, fmt="o", color=colour(0), ms=3.5, lw=0.9, label="actual"
    )


def _exposure(axes: Axes, tallies: Sequence[Tally]) -> None:
    """Pale bars along the foot, the tallest a third of the panel."""
    most = 3 * max(tally.exposure for tally in tallies)
    heights = [tally.exposure / most for tally in tallies]
    axes.bar(range(len(heights)), heights, color=FAINT, transform=axes.get_xaxis_transform())
    axes.grid(False, axis="x")
