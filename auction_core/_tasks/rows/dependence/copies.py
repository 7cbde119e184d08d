"""Rows that are copies of each other, which a test would count as fresh evidence."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from auction_core._tasks.rows.dependence.probes import Pairs, Probes, codes_of

_TIMES_CHANCE, _FEWEST_GROUPS = 10, 10
_FEWEST_UNLIKE = 6
_AGREEMENT = 0.1  # the most that copies' responses differ, as a share of what others' do
_NEIGHBOURS = (24, 120)  # Half of these is the most near copies that one row may have.
_CHANCE, _WIDEST = 0.005, 0.4
_MOST_ASKED, _FEWEST_ASKED, _ASKED_CELLS, _LINKS = 200, 40, 4_000_000, 6
_LARGEST_SHARE, _FEWEST_CHAINED = 0.02, 30
NO_PAIRS: Pairs = (np.empty(0, np.intp), np.empty(0, np.intp))


def equal_rows(probes: Probes) -> Pairs:
    """Rows that are equal apart from columns that never repeat, unless that is by chance."""
    rows, y = probes.rows, probes.outcome_codes
    repeating = [codes for codes in probes.codes.values() if codes.max() + 1 < rows]
    repeating.sort(key=lambda codes: -codes.max())
    # The finest columns alone show copies that a batch number or a time of loading hides.
    for columns in (repeating, repeating[:2], repeating[1:3])[: 3 if len(repeating) > 2 else 1]:
        if columns and (links := _copies_in(columns, y, is_all=columns is repeating)):
            return links
    return NO_PAIRS


def _copies_in(columns: Sequence[np.ndarray], y: np.ndarray, *, is_all: bool) -> Pairs | None:
    if (cells := _cells(columns)).max() + 1 == len(y):
        return None
    groups = _cells([cells, y])
    sizes, equal, on_columns = np.bincount(groups), _equal_pairs(groups), _equal_pairs(cells)
    by_chance, on_response = np.prod(list(map(_equal_pairs, columns))), _equal_pairs(y)
    agree = 1 - equal / on_columns < _AGREEMENT * (1 - on_response)
    found = agree and on_columns > _TIMES_CHANCE * by_chance
    if is_all:
        found |= equal > _TIMES_CHANCE * on_columns * on_response and cells.max() >= _FEWEST_GROUPS
        # Where few rows are possible and all were repeated, only their counts give it away.
        found |= np.gcd.reduce(sizes) > 1 and len(np.unique(sizes)) > 2
    return pairs_of(groups) if found and len(sizes) >= _FEWEST_GROUPS else None


def near_rows(probes: Probes) -> Pairs:
    """Rows far closer to each other than to their other neighbours, whose responses agree too.

    Among independent rows that fill D dimensions, the nearest of k neighbours is within the share
    t of the distance to the last with a chance of about k t^D.
    """
    columns = [x for name, x in probes.scores.items() if _is_spread(probes, name)]
    counts = [count for count in _NEIGHBOURS if 2 * count <= probes.rows]
    if len(columns) < 2 or not counts:
        return NO_PAIRS
    points, y = np.column_stack(columns), probes.outcome
    size = int(np.clip(_ASKED_CELLS // probes.rows, _FEWEST_ASKED, _MOST_ASKED))
    asked = np.random.default_rng(0).permutation(probes.rows)[:size]
    distances, nearest = _nearest(points, asked, counts[-1])
    gaps = np.square(y[asked, None] - y[nearest]).sum(axis=2)
    for count in counts:
        if radius := _radius(distances[:, :count], gaps[:, :count]):
            return _within(points, radius, max(_FEWEST_CHAINED, count))
    return NO_PAIRS


def _is_spread(probes: Probes, name: str) -> bool:
    """Rows that are mostly zeros lie close together by nature, and a key holds copies apart."""
    values, sizes = probes.columns[name], np.bincount(probes.codes[name])
    whole = values.dtype.kind == "M" or (values.dtype.kind == "f" and not np.any(values[:100] % 1))
    return bool(2 * sizes.max() < probes.rows and not (whole and len(sizes) == probes.rows))


def _radius(distances: np.ndarray, gaps: np.ndarray) -> float:
    """The distance within which rows are near copies, or 0 if there are none. It takes some rows'
    distances to their nearest neighbours, and the squared gaps between their responses."""
    asked, count = distances.shape
    first, middle, last = distances[:, [0, count // 2 - 1, -1]].T
    if not np.median(middle):
        return 0.0
    growth = np.median(np.log2(last[middle > 0] / middle[middle > 0]))  # It is 1 / D.
    radius = min((_CHANCE / count) ** growth, _WIDEST) * np.median(last)
    close = first < np.minimum(radius, _WIDEST * last)
    # Rows that merely crowd together have as many neighbours just beyond the radius.
    beyond = np.sum(~close & (first < 1.3 * radius))
    if np.sum(close & (first > 1e-4 * radius)) < max(3, 6 * _CHANCE * asked, beyond):
        return 0.0
    others = gaps[close, count // 2 :]
    # Where neighbours have one class in any case, their agreement is no evidence.
    if (others > 0).mean(axis=1).sum() < _FEWEST_UNLIKE:
        return 0.0
    return float(radius * (gaps[close, 0].mean() <= _AGREEMENT * others.mean()))


def joined(rows: int, links: Iterable[Pairs]) -> np.ndarray:
    """A number for each row, shared by those that the links connect."""
    first, second = map(np.concatenate, zip(NO_PAIRS, *links, strict=True))
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), shape=(rows, rows))
    return csgraph.connected_components(graph, directed=False)[1]


def unchained(
    rows: int, links: Pairs, closeness: np.ndarray, allowed: int = _FEWEST_CHAINED
) -> Pairs:
    """The links, less the weakest of those that chain very many rows together."""
    first, second = links
    while len(first):
        groups = joined(rows, [(first, second)])
        large = np.bincount(groups)[groups[first]] > max(_LARGEST_SHARE * rows, allowed)
        if not large.any():
            break
        kept = ~large | (closeness > np.quantile(closeness[large], 0.25))
        first, second, closeness = first[kept], second[kept], closeness[kept]
    return first, second


def pairs_of(groups: np.ndarray) -> Pairs:
    """Links from each row to the first of its group."""
    firsts = np.unique(groups, return_index=True)[1][groups]
    later = np.flatnonzero(firsts != np.arange(len(groups)))
    return firsts[later], later


def _cells(columns: Sequence[np.ndarray]) -> np.ndarray:
    cells = columns[0]
    for codes in columns[1:]:
        if cells.max() + 1 == len(cells):
            break
        cells = codes_of(cells * (codes.max() + 1) + codes)
    return cells


def _equal_pairs(codes: np.ndarray) -> float:
    """Their share of all pairs."""
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / (len(codes) * (len(codes) - 1))


def _nearest(points: np.ndarray, asked: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distances from some rows to their nearest others, rising, and which those are."""
    sizes, found = np.square(points).sum(axis=1), []
    for row in asked:
        gaps = sizes - points @ (2 * points[row])
        gaps[row] = np.inf
        found.append(np.argpartition(gaps, count)[:count].copy())
    nearest = np.array(found)
    distances = np.linalg.norm(points[nearest] - points[asked, None], axis=2)
    order = distances.argsort(axis=1)
    return np.take_along_axis(distances, order, 1), np.take_along_axis(nearest, order, 1)


def _within(points: np.ndarray, radius: float, allowed: int) -> Pairs:
    from scipy.spatial import KDTree

    distances, nearest = KDTree(points).query(points, _LINKS, eps=1, distance_upper_bound=radius)
    first, rank = np.nonzero(np.isfinite(distances) & (nearest != np.arange(len(points))[:, None]))
    return unchained(len(points), (first, nearest[first, rank]), -distances[first, rank], allowed)
