"""The picture of a run: the loss, and each expert's wealth, bids and acceptances by round."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from auction_core._ledger import Outcome
from auction_core._report.contents import Contents
from auction_core._report.style import INK, MUTED, Plot, colour, plain

# Rounds that would fall in one cell of this grid are drawn once, however long the run.
_ACROSS, _UP = 1200, 100
_MOST_MARKS, _MOST_DRAWN = 2000, 30_000
_MANY_ROUNDS = 200
_WIDEST_LOG = 1e-12


@dataclass(frozen=True)
class _Rounds:
    number: np.ndarray
    expert: np.ndarray
    accepted: np.ndarray
    cell: np.ndarray
    """The column of the grid that each round falls in."""
    logarithmic: bool

    @classmethod
    def of(cls, contents: Contents) -> "_Rounds":
        accepted = contents.rounds["outcome"] == Outcome.ACCEPTED
        number = np.arange(1, len(accepted) + 1)
        # A long run that found most of its terms early would show as one spike at the left.
        early = accepted[: len(number) // 6].sum() > accepted.sum() / 2
        logarithmic = bool(early and len(number) > _MANY_ROUNDS)
        place = np.log(number) if logarithmic else number
        cell = (place * _ACROSS / place[-1]).astype(int)
        return cls(number, contents.rounds["expert"].astype(int), accepted, cell, logarithmic)

    def last_in_cells(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.cell, append=-1))

    def thinned(self, chosen: np.ndarray, height: np.ndarray | int = 0) -> np.ndarray:
        """The `chosen` rounds; if they are many, the first of each expert in each cell."""
        keys = (self.expert * (_ACROSS + 1) + self.cell) * (_UP + 1) + height
        rounds = np.flatnonzero(chosen)
        if len(rounds) > _MOST_MARKS:
            rounds = np.sort(rounds[np.unique(keys[rounds], return_index=True)[1]])
        return rounds[:: len(rounds) // _MOST_DRAWN + 1]

    def colours(self, rounds: np.ndarray) -> list[str]:
        return [colour(expert) for expert in self.expert[rounds].tolist()]


def run_plot(contents: Contents) -> Figure | None:
    if not len(contents.rounds["outcome"]):
        return None
    rounds = _Rounds.of(contents)
    heights = [0.9, 1.3, 1.5, 0.1 + 0.19 * len(contents.experts)]
    figure = Plot(10, sum(heights) + 1.7)
    loss, wealth, bids, lanes = figure.subplots(4, sharex=True, height_ratios=heights)
    _draw_loss(loss, rounds, contents.rounds["loss"])
    _draw_wealth(wealth, rounds, contents.rounds["wealth"])
    _draw_bids(bids, rounds, contents.rounds["bid"])
    _draw_lanes(lanes, rounds, contents.experts)
    _label_rounds(lanes, rounds)
    return figure


def _draw_loss(axes: Axes, rounds: _Rounds, loss: np.ndarray) -> None:
    shown = rounds.last_in_cells()
    axes.step(rounds.number[shown], loss[shown], ".-", where="post", color=INK, markevery=[-1])
    axes.set_title("Loss on the training rows")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}"))


def _draw_wealth(axes: Axes, rounds: _Rounds, wealth: np.ndarray) -> None:
    shown = rounds.last_in_cells()
    edges = np.append(rounds.number[shown], len(wealth) + 1)
    layers = wealth[np.append(shown, -1)].T
    colours = [colour(expert) for expert in range(len(layers))]
    axes.stackplot(edges, layers, colors=colours, step="post", linewidth=0, rasterized=True)
    axes.set_title("Wealth of each expert, stacked")


def _draw_bids(axes: Axes, rounds: _Rounds, bids: np.ndarray) -> None:
    axes.set_title("Winning bid: large dots were accepted, small ones refused")
    if not (paid := bids > 0).any():
        return
    places = _scale_bids(axes, np.where(paid, bids, bids.max()))
    height = (_UP * (places - places.min()) / max(np.ptp(places), 1)).astype(int)
    looks = [(False, 4, 0.45, 0), (True, 20, 1, 0.4)]
    for accepted, size, alpha, rim in looks:
        shown = rounds.thinned(paid & (rounds.accepted == accepted), height)
        dots = axes.scatter(rounds.number[shown], bids[shown], size, rounds.colours(shown))
        dots.set(alpha=alpha, linewidth=rim, edgecolor="white", rasterized=len(shown) > 500)


def _scale_bids(axes: Axes, bids: np.ndarray) -> np.ndarray:
    """Sets the axis, and gives each bid's place along it.

    Early passes may bid 1e-60, which would squeeze the rest into a line even on a log scale. Then
    each tick is the square of the one above.
    """
    low, high = bids.min(), bids.max()
    axes.set_ylim(low / 3, high * 3)
    if low > high * _WIDEST_LOG:
        axes.set_yscale("log")
        places = np.log10(bids)
    else:
        axes.set_yscale("function", functions=(_log_log, lambda place: np.exp(-np.exp(-place))))
        axes.set_yticks(10.0 ** -(2 ** np.arange(9)))
        axes.set_ylim(max(low**1.3, 1e-308), high**0.7)
        places = _log_log(bids)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    return places


def _log_log(bids: Any) -> Any:
    return -np.log(-np.log(np.clip(bids, 1e-308, 0.99)))


def _draw_lanes(axes: Axes, rounds: _Rounds, experts: list[str]) -> None:
    for accepted, reach, alpha in [(False, 0.13, 0.3), (True, 0.38, 1)]:
        shown = rounds.thinned(rounds.accepted == accepted)
        lane, colours = rounds.expert[shown], rounds.colours(shown)
        ticks = axes.vlines(rounds.number[shown], lane - reach, lane + reach, colors=colours)
        ticks.set(alpha=alpha, linewidth=1.2, rasterized=len(shown) > 500)
    axes.set_title("Rounds won: tall marks were accepted")
    axes.set_yticks(range(len(experts)), [plain(name, 20) for name in experts])
    for expert, label in enumerate(axes.get_yticklabels()):
        label.set(color=colour(expert), fontweight="bold")
    axes.set_ylim(len(experts) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def _label_rounds(axes: Axes, rounds: _Rounds) -> None:
    last = len(rounds.number)
    if rounds.logarithmic:
        axes.set_xscale("log")
        axes.set_xlim(0.9, last * 1.1)
    else:
        axes.set_xlim(0.5 - last / 150, 1 + last * 1.007)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
    axes.set_xlabel("round" + ", on a log scale" * rounds.logarithmic, color=MUTED)
