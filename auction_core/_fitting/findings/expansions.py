"""A column as the confirmation sees it: a line and smooth curves, or indicators of its levels.

Nothing here looks at the response, so a test along these directions needs no allowance for
their choice.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from auction_core._formats.tables.dates import YEAR_SECONDS

_MOST_LEVELS = 55
_FEWEST_ROWS = 3  # in a level that has an indicator, which keeps ids out of the model's file
_QUANTILES = np.arange(1, 20) / 20
_SPARE_WAVES = 3
_MISSING = "(missing)"
_SEASONS = {
    "month": ("M", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
    "weekday": ("D", "Thu Fri Sat Sun Mon Tue Wed".split()),  # noqa: SIM905
    "hour": ("h", [f"{hour:02}:00" for hour in range(24)]),
}


@dataclass(frozen=True, kw_only=True)
class Expansion:
    """One aspect of a column: its value, its gaps, or one of a date's seasons."""

    block: np.ndarray
    """Shape (k, n), each row centred and of unit variance. The tested rows come first, and the
    rest serve only as controls, which must be more flexible than what they control."""
    tested: int
    points: tuple[float, ...] | tuple[str, ...]
    """Rising quantiles of a number, or levels with the baseline first."""
    at: np.ndarray
    """The rows' values at `points`, shape (points, k)."""
    marks: tuple[int, ...] = ()
    """Where among a number's points its 10%, 25%, 50%, 75% and 90% quantiles are."""
    ranks: np.ndarray | None = None
    """A number's standardised ranks."""
    codes: np.ndarray | None = None
    """The level of each row, for a factor that has more levels than indicators."""
    aspect: str = ""
    """Empty for the value itself. "year" is a date's value."""

    @property
    def lines(self) -> int:
        """How many of the first rows a plain regression would have."""
        return self.tested if self.ranks is None else 1

    def plain(self) -> "Expansion":
        """Without its curves."""
        lines = self.lines
        return replace(self, block=self.block[:lines], tested=lines, at=self.at[:, :lines])


def expand(values: np.ndarray, *, curves: bool = True) -> list[Expansion]:
    """The aspects that vary, with the value first."""
    return [found for found in _aspects(values, curves) if found is not None]


def _aspects(values: np.ndarray, curves: bool) -> Iterator[Expansion | None]:
    if values.dtype == object:
        yield _of_text(values)
        return
    gaps = np.isnan(values)
    if values.dtype.kind == "M":
        years = 1970 + (values - np.datetime64(0, "s")) / np.timedelta64(1, "s") / YEAR_SECONDS
        yield _of_number(years, gaps, curves, "year")
        for season, (unit, names) in _SEASONS.items():
            codes = values.astype(f"M8[{unit}]").astype(np.int64) % len(names)
            commonest = np.bincount(codes[~gaps], minlength=1).argmax()
            yield _of_levels(np.where(gaps, commonest, codes), names, season)
    else:
        yield _of_number(values.astype(float), gaps, curves)
    yield _of_levels(gaps.astype(np.intp), ["known", "missing"], "gaps", baseline=0)


def _of_number(
    values: np.ndarray, gaps: np.ndarray, curves: bool, aspect: str = ""
) -> Expansion | None:
    if gaps.all():
        return None
    known = np.sort(values[~gaps])
    values = np.where(gaps, known[(len(known) - 1) // 2], values)
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        return None
    # Ranks among the distinct values keep a much-repeated value from taking most of the range.
    places = (np.cumsum(counts) - counts / 2) / len(values)
    places = (places + (np.arange(len(distinct)) + 0.5) / len(distinct)) / 2
    line = _standardised((distinct / np.abs(distinct).max())[None], counts)[0]
    waves = 3 if len(values) < 400 else 4 if len(values) < 4_000 else 6
    cosines = [np.cos(np.pi * k * places) for k in range(1, waves + _SPARE_WAVES + 1)]
    rows = [line, *cosines, line**2, line**3][: len(distinct) - 1 if curves else 1]
    table, tested = _standardised(np.array(rows), counts), min(1 + waves, len(rows))
    points = known[(_QUANTILES * (len(known) - 1)).round().astype(int)]
    marks = points[[1, 4, 9, 14, 17]]
    if len(distinct) <= 10 or points[0] == points[-1]:
        points = np.r_[points, distinct[counts >= _FEWEST_ROWS][:10]]
    points = np.unique(points) if np.ptp(points) else distinct[[0, -1]]
    return Expansion(
        block=table.take(codes, axis=1),
        tested=tested,
        points=tuple(points.tolist()),
        at=table[:, np.searchsorted(distinct, points)].T,
        marks=tuple(np.searchsorted(points, marks).clip(max=len(points) - 1).tolist()),
        ranks=_standardised(places[None], counts)[0, codes],
        aspect=aspect,
    )


def _of_text(values: np.ndarray) -> Expansion | None:
    codes, levels = pd.factorize(values, sort=True)
    return _of_levels(np.where(codes < 0, len(levels), codes), [*map(str, levels), _MISSING])


def _of_levels(
    codes: np.ndarray, names: list[str], aspect: str = "", baseline: int | None = None
) -> Expansion | None:
    """The baseline is the commonest level. Those beyond the commonest few share an indicator."""
    counts = np.bincount(codes, minlength=len(names))
    ranked = np.argsort(-counts, kind="stable") if baseline is None else np.arange(len(names))
    if names[ranked[0]] == _MISSING and len(ranked) > 1:
        ranked[:2] = ranked[1], ranked[0]
    own = ranked[counts[ranked] >= _FEWEST_ROWS][:_MOST_LEVELS]
    places = np.full(len(names), len(own))
    places[own] = np.arange(len(own))
    sizes = np.bincount(places[codes])
    if len(sizes) < 2 or not sizes[0]:
        return None
    table = _standardised(np.eye(len(sizes))[1:], sizes)
    pooled = (places == len(own)) & (counts > 1)
    return Expansion(
        block=table.take(places[codes], axis=1),
        tested=len(table),
        points=(*(names[at] for at in own), "(other)")[: len(sizes)],
        at=table.T,
        codes=np.where(counts[codes] > 1, codes, len(names)) if pooled.sum() > 5 else None,
        aspect=aspect,
    )


def _standardised(table: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rows of values, each of which stands for so many rows of the data."""
    shares = counts / counts.sum()
    table = table - (table @ shares)[:, None]
    return table / np.sqrt(np.maximum(np.square(table) @ shares, 1e-300))[:, None]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A column, or a rule: what one hypothesis is about."""

    name: str
    aspects: list[Expansion]
    forced: bool = False
    inputs: tuple[str, ...] | None = None
    """The columns that a rule reads."""
    hopeful: bool = True
    """Otherwise a screen has passed it over, and it is here as a control."""
    entity: np.ndarray | None = None
    """If the rows cluster in its values: the number of each row's."""

    @property
    def is_plain(self) -> bool:
        return self.inputs is None and self.entity is None

    @property
    def codes(self) -> np.ndarray | None:
        return self.aspects[0].codes if self.entity is None else self.entity

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.name,) if self.inputs is None else self.inputs
