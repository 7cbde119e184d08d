"""Rows that are like their neighbours: in the file's order, in time, or on a map."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from auction_core._formats.problems import quote
from auction_core._stats.lattice import Lattice
from auction_core._stats.likeness import within
from auction_core._tasks.rows.dependence.probes import (
    Probes,
    as_numbers,
    codes_of,
    less_lines,
    likeness,
    neighbours_in,
    shared_noise,
    without,
)
from auction_core._tasks.rows.identifiers import is_time, words_in

_AXES = (
    ("lon|lng|long|longitude|longitud|lons", "lat|latitude|latitud|lats"),
    ("east|easting|eastings|utme", "north|northing|northings|utmn"),
    ("x|xcoord|coordx|xpos|posx|utmx", "y|ycoord|coordy|ypos|posy|utmy"),
)
_LEAST_CORRELATION, _FEWEST_TIMES, _FEWEST_PLACES = 0.1, 10, 20
_MOST_CELLS, _FEWEST_BLOCKS, _MOST_BLOCKS = 64, 10, 1_000
_SPARSEST, _ONCE, _MOST_PAIRED = 2, 0.95, 8
_FAINT, _REACHES_IN_A_BLOCK, _DOMINANT = 0.2, 10, 0.4
_STEPS, _CLEARLY_TOGETHER = 3, 2.5  # The second is in standard errors.


class Neighbours(NamedTuple):
    columns: tuple[str, ...]
    """Those that place a row: none for the file's order, one for a time and two for a map."""
    places: np.ndarray
    blocks: np.ndarray
    unit: str | None
    """For a panel, in words: the columns whose every value has a series of its own."""
    periods: np.ndarray | None
    """Stretches of time, if a panel's units also move together."""


class _Arrangement(NamedTuple):
    columns: tuple[str, ...]
    cells: np.ndarray
    """Shape (n, 1) or (n, 2)."""
    unit: str | None = None


def find_neighbours(
    probes: Probes, keys: Mapping[str, Any], counters: Collection[str], apart: np.ndarray | None
) -> Neighbours | None:
    """The arrangement in which the response is most like that of rows in other clusters.

    `keys` are the columns that may place a row, whether or not they are predictors.
    """
    if not probes.scores:
        return None
    found, best, alike = None, 0.0, set()
    arrangements = list(_arrangements(keys, counters, probes.rows))
    for own in arrangements:
        noise = _noise(probes, own.columns, own.cells, apart)
        if noise and not own.unit:
            alike.add(own.columns)
        # A file in the order of its dates is described by them.
        if noise > 1.1 * best:
            found, best = own, noise
    if found is None:
        return None
    periods, (times, *panel) = None, [own for own in arrangements if own.columns == found.columns]
    if panel and apart is None:
        found = panel[0]  # Each unit's own wandering can be too faint to find, and still mislead.
        if found.columns in alike or _move_together(probes.outcome, found.cells, times.cells):
            periods = _blocks(times.cells, probes.outcome)
    blocks = _blocks(found.cells, probes.outcome)
    return Neighbours(found.columns, found.cells, blocks, found.unit, periods)


def _move_together(outcome: np.ndarray, places: np.ndarray, times: np.ndarray) -> bool:
    """Whether a panel's units change alike over a few steps of time. In the levels, each unit's
    own wandering would hide that."""
    order = _path(places)
    before, after = order[:-_STEPS], order[_STEPS:]
    follows = places[after, 0] - places[before, 0] == _STEPS
    changes = (outcome[after] - outcome[before])[follows]
    products, squares, pairs = within(changes, times[after[follows], 0])
    return bool(len(changes) * products > _CLEARLY_TOGETHER * squares * np.sqrt(2 * pairs))


def _arrangements(
    keys: Mapping[str, Any], counters: Collection[str], rows: int
) -> Iterator[_Arrangement]:
    """Each way to place the rows."""
    ordered = {name: x for name, x in keys.items() if x.ndim == 1 and x.dtype.kind in "fM"}
    for pair in _coordinates(ordered):
        side = min(int(np.sqrt(rows / 2)), _MOST_CELLS)
        cells = np.column_stack([_shares(ordered[name]) * side for name in pair])
        yield _Arrangement(pair, cells.astype(int))
    for name, x in ordered.items():
        if is_time(name, x):
            cells = np.unique(x, return_inverse=True)[1]
            if cells.max() >= _FEWEST_TIMES and np.isnan(x).mean() < 0.1:
                yield _Arrangement((name,), cells[:, None])
                yield from _series_by_unit(name, cells, keys)
    yield _Arrangement((), np.arange(rows)[:, None])
    for name in counters:
        yield _Arrangement((name,), np.unique(keys[name], return_inverse=True)[1][:, None])


def _series_by_unit(
    time: str, cells: np.ndarray, keys: Mapping[str, Any]
) -> Iterator[_Arrangement]:
    """A panel's series end to end, with room between them. A unit has about one row at each time,
    and takes one column to name, or two as a product in a store does."""
    rows, times = len(cells), cells.max() + 1
    if rows < 1.5 * times:
        return
    codes = {name: codes_of(x) for name, x in keys.items() if x.ndim == 1 and name != time}
    few = [name for name, own in codes.items() if 0 < own.max() < _SPARSEST * rows / times]
    for names in (*zip(few), *combinations(few[:_MOST_PAIRED], 2)):
        units = codes_of(codes[names[0]] * rows + codes[names[-1]])
        places = 2 * times * units + cells
        full = units.max() < _SPARSEST * rows / times
        if full and len(np.unique(places)) > _ONCE * rows:
            yield _Arrangement((time,), places[:, None], " and ".join(map(quote, names)))
            return


def _coordinates(columns: Mapping[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    """Pairs named like pickup_lon and pickup_lat. An x and a y must also spread over a plane."""
    split = {name: words_in(name) for name in columns}
    for axes in _AXES:
        stems: list[dict[tuple[str, ...], str]] = [{}, {}]
        for axis, found in zip(map(re.compile, axes), stems, strict=True):
            for name, words in split.items():
                if any(map(axis.fullmatch, words)):
                    found[tuple(word for word in words if not axis.fullmatch(word))] = name
        for stem in sorted(stems[0].keys() & stems[1].keys()):
            pair = stems[0][stem], stems[1][stem]
            shares = [_shares(columns[name]) for name in pair]
            if min(len(np.unique(each)) for each in shares) >= _FEWEST_PLACES and (
                axes is not _AXES[-1] or abs(np.corrcoef(shares)[0, 1]) < 0.6
            ):
                yield pair


def _shares(x: np.ndarray) -> np.ndarray:
    """The share of the rows below each, so that a crowded city gets more cells than a desert."""
    return np.searchsorted(np.sort(x), x) / len(x)


def _noise(
    probes: Probes,
    names: tuple[str, ...],
    cells: np.ndarray,
    apart: np.ndarray | None,
) -> float:
    """The response's correlation among neighbours, if some column has one of its own too."""
    order = _path(cells)
    if not (lags := neighbours_in(order, apart)):
        return 0.0
    placed = [name for name in names if name in probes.scores]
    rest = [name for name in probes.scores if name not in names]
    columns = np.column_stack([probes.scores[name] for name in [*rest, *placed]])
    wander = likeness(lags[:1] + lags[6::5], columns, _LEAST_CORRELATION).any(axis=0)
    if not (placed or wander.any()):
        return 0.0
    # The effects of the other columns only hide the dependence, but those that wander could take
    # it up by chance. They excuse it only if they explain much, as the last response would.
    outcome = less_lines(
        probes.outcome, columns[:, ~wander], [4 / probes.rows] * (probes.rows // 20)
    )
    outcome = less_lines(outcome, columns[:, wander], [_DOMINANT] * 2)
    columns = columns[:, : len(rest)]
    if len(names) < 2:
        # Rows that were sorted by the response or by a column are alike, and still independent.
        for key in _sort_keys(probes, order):
            graded = key.dtype != object
            both = without(np.column_stack([outcome, columns]), key, graded=graded)
            outcome, columns = np.split(both, [outcome.shape[1]], axis=1)
        y, graded = probes.response.values, not probes.response.labels
        if rest and y.ndim == 1:
            columns = without(columns, y, graded=graded)
    alike = likeness(lags, columns, _LEAST_CORRELATION)
    if len(placed) == 1:  # A trend or a season of the time itself would pass as well.
        alike = np.column_stack([alike, 0.7 ** np.arange(len(lags))])
        if not shared_noise(lags, outcome, alike[:, -1:]) > _LEAST_CORRELATION:
            alike = alike[:, :-1]
    return shared_noise(lags, outcome, alike)


def _path(cells: np.ndarray) -> np.ndarray:
    """An order in which most neighbours are near: on a map, along one strip after another."""
    if cells.shape[1] == 1:
        return np.argsort(cells[:, 0], kind="stable")
    return np.lexsort([cells[:, 0], cells[:, 1], cells[:, 0] // 3])


def _sort_keys(probes: Probes, order: np.ndarray) -> Iterator[np.ndarray]:
    """The columns that the rows are sorted by, each within the ties of those before it."""
    tied, left = np.ones(len(order) - 1, bool), {n: probes.columns[n] for n in probes.scores}
    if probes.response.labels and _is_sorted(y := probes.outcome_codes[order], tied, text=True):
        tied = np.diff(y) == 0
    while tied.mean() > 0.3:
        for name, values in left.items():
            text = values.dtype == object
            x = probes.codes[name][order] if text else as_numbers(values)[order]
            if _is_sorted(x, tied, text=text):
                tied &= np.diff(x) == 0
                yield left.pop(name)
                break
        else:
            return


def _is_sorted(x: np.ndarray, tied: np.ndarray, *, text: bool) -> bool:
    """Text is sorted if each of its values forms one run among the ties."""
    steps = np.diff(x)[tied]
    if not text:
        return bool(min((steps > 0).sum(), (steps < 0).sum()) <= 0.01 * np.count_nonzero(steps))
    runs = np.append(0, np.cumsum(~tied))
    return bool(np.count_nonzero(steps) <= codes_of(runs * len(x) + x).max() - runs[-1])


def _blocks(cells: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Stretches of time or squares of the map, each several times as long as the dependence."""
    correlations = Lattice(cells).correlations(outcome)[1:]
    reach = 1 + np.argmax(np.append(correlations, 0) < _FAINT * correlations[0])
    ways, length = cells.shape[1], cells.max() + 1
    count = (length * ways / (_REACHES_IN_A_BLOCK * reach)) ** ways
    side = int(np.ceil(np.clip(count, _FEWEST_BLOCKS * ways**2, _MOST_BLOCKS) ** (1 / ways)))
    return codes_of(cells * side // length @ side ** np.arange(ways))
