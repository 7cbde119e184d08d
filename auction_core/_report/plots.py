"""The plots by name."""

from collections.abc import Callable

from matplotlib.figure import Figure

from auction_core._report.contents import Contents
from auction_core._report.family_plots import chart_plot
from auction_core._report.finding_plots import findings_plot
from auction_core._report.learned_plots import trees_plot
from auction_core._report.review_plots import columns_plot, groups_plot, lift_plot
from auction_core._report.run_plot import run_plot
from auction_core._report.score_plots import calibration_plot, confusions_plot
from auction_core._report.style import styled
from auction_core._report.term_plots import effects_plot, shapes_plot

PLOTS: dict[str, tuple[Callable[[Contents], Figure | None], str]] = {
    "findings": (findings_plot, "the model has no finding with an effect"),
    "run": (run_plot, "no round was held"),
    "effects": (effects_plot, "the model has no terms"),
    "shapes": (shapes_plot, "no term is a function of just one or two numbers, levels or words"),
    "trees": (trees_plot, "the model has no trees"),
    "calibration": (calibration_plot, "the model predicted nothing to check"),
    "confusions": (confusions_plot, "it needs labelled data, and a model of classes"),
    "columns": (columns_plot, "it is in the report of a table's model on labelled data"),
    "lift": (lift_plot, "it is in a report that has an incumbent"),
    "groups": (groups_plot, "it is in a report by groups"),
}
"""How each is drawn, and why there may be nothing to draw."""


def draw(name: str, contents: Contents) -> Figure | None:
    with styled():
        if name in contents.charts:
            return chart_plot(contents.charts[name])
        return PLOTS[name][0](contents)
