"""The summary of training that later data is compared with. It holds shares, and no rare value."""

import numpy as np

from auction_core._formats.tables.dates import YEAR_SECONDS
from auction_core._formats.tables.learnt import Reading
from auction_core._model.parts import Part
from auction_core._model.tariff import Tariff
from auction_core._recipes.cells import Bands, LevelGroups
from auction_core._stats.banding import round_edges

_BANDS, _EDGE_ROWS = 10, 20_000
_MOST_LEVELS, _FEWEST_ROWS = 500, 5


class Histogram(Part):
    reading: Reading
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    """The rows in each band; or in each level, and then in any other. Last come the gaps."""

    @classmethod
    def of(cls, values: np.ndarray, reading: Reading) -> "Histogram":
        if reading.kind == "text":
            import pandas as pd

            rows = (
                pd.Series(values)
                .value_counts()
                .sort_index()
                .sort_values(ascending=False, kind="stable")
            )
            common = rows[rows >= _FEWEST_ROWS][:_MOST_LEVELS]
            counts = (
                *common.tolist(),
                int(rows.sum() - common.sum()),
                len(values) - int(rows.sum()),
            )
            return cls(reading=reading, levels=tuple(common.index), counts=counts)
        drawn = np.random.default_rng(0).integers(len(values), size=_EDGE_ROWS)
        edges = round_edges(_numbers(values[drawn] if len(values) > _EDGE_ROWS else values), _BANDS)
        bands = cls(reading=reading, edges=tuple(edges))
        return bands.model_copy(update={"counts": tuple(bands.count(values).tolist())})

    @property
    def typical(self) -> float | str | None:
        """The commonest level, or the middle edge."""
        if self.levels:
            return self.levels[0]
        return self.edges[len(self.edges) // 2] if self.edges else None

    def places(self, values: np.ndarray) -> np.ndarray:
        """Each value's position in `counts`."""
        if self.reading.kind == "text":
            groups = tuple((level,) for level in self.levels)
            return LevelGroups(groups=groups).apply(values).astype(np.intp)
        return Bands(edges=self.edges).apply(_numbers(values)).astype(np.intp)

    def count(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.places(values), minlength=len(self.edges or self.levels) + 2)


class Baseline(Part):
    columns: dict[str, Histogram]
    score: Histogram
    scorer: Tariff | None = None
    """The tariff that `score` is of, if the model has been edited since."""


def _numbers(values: np.ndarray) -> np.ndarray:
    """A date as a year with a fraction."""
    if values.dtype.kind != "M":
        return values
    seconds = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
    return 1970 + seconds / YEAR_SECONDS
