"""The sides of a tariff's tables. Their places are whole numbers, so a Grid only looks them up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.sql import Sql
from auction_core._recipes.shapes import Axis


class Bands(Axis):
    """How many of the edges a number has reached. The last place is that of a missing number."""

    kind = "bands.v1"
    edges: tuple[float, ...]

    @property
    def size(self) -> int:
        return len(self.edges) + 2

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.size - 1.0, np.searchsorted(self.edges, x, "right"))

    def to_sql(self, sql: Sql, x: Any) -> Any:
        below = [(x < edge, float(at)) for at, edge in enumerate(self.edges)]
        return sql.case([(x.is_(None), self.size - 1.0), *below], float(len(self.edges)))

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return list(self.edges) == sorted(self.edges)


class LevelGroups(Axis):
    """The position of a level's group. The last two places are any other level's, and a gap's."""

    kind = "level_groups.v1"
    groups: tuple[tuple[str, ...], ...]

    @property
    def size(self) -> int:
        return len(self.groups) + 2

    def apply(self, x: np.ndarray) -> np.ndarray:
        places = {level: at for at, group in enumerate(self.groups) for level in group}
        known = places | {None: self.size - 1}
        return np.array([known.get(level, len(self.groups)) for level in x.tolist()], float)

    def to_sql(self, sql: Sql, x: Any) -> Any:
        among = [(x.isin(*group), float(at)) for at, group in enumerate(self.groups)]
        return sql.case([(x.is_(None), self.size - 1.0), *among], float(len(self.groups)))
