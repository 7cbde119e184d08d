"""The plots by which actuaries, credit analysts and biostatisticians judge a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._api.chart import Chart, Line
from auction_core._api.response import Response

_Z, _POINTS, _MOST_CUTS = 1.96, 100, 6


def groups_of(scores: np.ndarray, sizes: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows in up to `count` groups of about equal size, by score. Ties stay together."""
    codes = np.unique(scores, return_inverse=True)[1]
    totals = np.bincount(codes, sizes)
    places = ((np.cumsum(totals) - totals / 2) / totals.sum() * count).astype(int)[codes]
    return [np.flatnonzero(places == place) for place in np.unique(places[sizes > 0])]


def actual_and_expected(rates: np.ndarray, exposure: np.ndarray, truth: Response) -> Chart:
    weights, points = truth.shares, []
    for rows in groups_of(rates, exposure * weights, 10):
        shares = weights[rows] / (weights[rows] @ exposure[rows])
        actual = shares @ truth.values[rows]
        reach = _Z * np.linalg.norm(shares * (truth.values[rows] - actual * exposure[rows]))
        expected = shares @ (rates * exposure)[rows]
        points.append((expected, actual, (max(actual - reach, 0), actual + reach)))
    (expected, actual, intervals), exposed = zip(*points, strict=True), truth.offset is not None
    places = range(1, len(points) + 1)
    overall = weights @ truth.values / (weights @ (rates * exposure))
    return Chart(
        name="calibration",
        title="Actual against expected",
        note=f"Each decile holds a tenth of the {'exposure' if exposed else 'rows'}, and the lines "
        f"are 95% intervals. Overall, actual is {overall:.1%} of expected.",
        x="decile of the prediction",
        y=truth.name + " for a unit of exposure" * exposed,
        lines=(
            _line(places, expected, label="expected", hue=1),
            _line(places, actual, label="actual", style="dots", intervals=intervals),
        ),
    )


def lorenz(rates: np.ndarray, exposure: np.ndarray, truth: Response) -> Chart:
    codes = np.unique(rates, return_inverse=True)[1]
    x, y = (
        np.r_[0, np.cumsum(np.bincount(codes, truth.shares * values))] / (truth.shares @ values)
        for values in (exposure, truth.values)
    )
    gini, grid = 1 - np.diff(x) @ (y[1:] + y[:-1]), np.linspace(0, 1, _POINTS + 1)
    size = "rows" if truth.offset is None else "exposure"
    return Chart(
        name="lorenz",
        title="Lorenz curve",
        note="Rows are sorted from the lowest prediction to the highest. The further the curve "
        f"sags, the better the model tells risks apart. Its Gini index is {gini:.3f}.",
        x=f"share of the {size}, from the safest",
        y=f"share of {truth.name}",
        lines=(_line(grid, np.interp(grid, x, y), label=f"Gini {gini:.3f}"),),
        shares=True,
        diagonal=True,
    )


def grades_by_decile(scores: np.ndarray, chances: np.ndarray, truth: Response) -> Chart:
    weights, lines = truth.shares * (truth.values >= 0), []
    groups, cuts = groups_of(scores, weights, 10), len(truth.labels) - 1
    places = range(1, len(groups) + 1)
    for hue, cut in enumerate(np.linspace(1, cuts, min(cuts, _MOST_CUTS)).round().astype(int)):
        expected, actual = (
            [np.average(values[rows], weights=weights[rows]) for rows in groups]
            for values in (chances[:, cut:].sum(axis=1), truth.values >= cut)
        )
        lines.append(_line(places, expected, label=f"{truth.labels[cut]} or higher", hue=hue))
        lines.append(_line(places, actual, style="dots", hue=hue))
    return Chart(
        name="calibration",
        title="Actual against expected",
        note="Lines are what the model expects, and dots what happened. If the dots fit some "
        "grades and not others, the odds are not proportional.",
        x="decile of the score",
        y=f"share of rows, by {truth.name}",
        lines=tuple(lines),
        shares=True,
    )


def survival_curves(
    scores: np.ndarray, times: np.ndarray, chances: np.ndarray, truth: Response
) -> Chart:
    """`chances` has each row's predicted survival at each of `times`."""
    groups, lines = groups_of(scores, truth.shares, 4), []
    names = ["all rows"] if len(groups) == 1 else ["lowest risk", "second", "third"]
    names = [*names[: len(groups) - 1], "highest risk" if groups[1:] else names[0]]
    for hue, (name, rows) in enumerate(zip(names, groups, strict=True)):
        group = truth.take(rows)
        end = group.values.max()
        steps = np.unique(group.values[group.events == 1])
        steps = np.r_[0, steps[:: len(steps) // (2 * _POINTS) + 1], end]
        seen = _kaplan_meier(group, steps)[0]
        lines.append(_line([0, *steps], [1, *seen], label=name, style="steps", hue=hue))
        known = (times <= end) & np.isfinite(expected := group.shares @ chances[rows] / len(rows))
        lines.append(_line(times[known], expected[known], style="dashes", hue=hue))
    return Chart(
        name="survival",
        title="Survival by risk group",
        note="Rows are put in quarters by their relative hazard. Steps are the Kaplan–Meier "
        "curves of the data, and dashes the model's mean prediction.",
        x=truth.name,
        y="share with no event",
        lines=tuple(lines),
        shares=True,
    )


def risk_by_decile(time: float, chances: np.ndarray, truth: Response) -> Chart:
    points = []
    for rows in groups_of(chances, truth.shares * np.isfinite(chances), 10):
        rows = rows[np.isfinite(chances[rows])]
        (seen,), (error,) = _kaplan_meier(truth.take(rows), np.array([time]))
        expected = np.average(chances[rows], weights=truth.shares[rows])
        interval = np.clip(1 - seen + np.array([-_Z, _Z]) * error, 0, 1).tolist()
        points.append((1 - expected, 1 - seen, interval))
    x, y, intervals = zip(*points, strict=True)
    return Chart(
        name="calibration",
        title="Calibration",
        note=f"The risk of an event by the time {time:g}, for each decile of the prediction. A "
        "calibrated model's dots lie on the diagonal, and the lines are 95% intervals.",
        x="predicted risk",
        y="Kaplan–Meier estimate",
        lines=(_line(x, y, style="dots", intervals=intervals),),
        shares=True,
        diagonal=True,
    )


def _kaplan_meier(group: Response, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Survival at the given times, and Greenwood's standard error."""
    assert group.events is not None
    distinct, codes = np.unique(group.values, return_inverse=True)
    events = np.bincount(codes, group.shares * group.events)
    at_risk = np.maximum(np.cumsum(np.bincount(codes, group.shares)[::-1])[::-1], 1e-12)
    places = np.searchsorted(distinct, times, side="right")
    survival = np.r_[1, np.cumprod(1 - events / at_risk)][places]
    terms = events / at_risk / np.maximum(at_risk - events, 1e-12)
    return survival, survival * np.sqrt(np.r_[0, np.cumsum(terms)][places])


def _line(x: Sequence[float] | np.ndarray, y: Sequence[float] | np.ndarray, **rest: Any) -> Line:
    return Line(x=tuple(map(float, x)), y=tuple(map(float, y)), **rest)
