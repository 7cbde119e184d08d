"""What a model is fitted to. Experts and featurizers never see it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Response:
    """The response of each row, with what else the loss and the test need to know of the row."""

    values: np.ndarray
    """Numbers, or each row's position in `labels`."""
    labels: tuple[Any, ...] = ()
    """The classes, or () for a number."""
    name: str = "y"
    weights: np.ndarray | None = None
    """Positive case weights."""
    clusters: np.ndarray | None = None
    """Ids of any sortable type, equal for rows that are dependent."""
    crossed: np.ndarray | None = None
    """A second set of such ids, as a panel's periods are to its units."""
    entities: np.ndarray | None = None
    """Numbers from 0, equal for the rows of one customer or the like that the fit found."""
    places: np.ndarray | None = None
    """Each row's cell in time (n, 1) or on a map (n, 2), if rows in near cells are dependent."""
    blocks: np.ndarray | None = None
    """Ids for runs of such cells, each long beside the dependence, which a fold keeps whole."""
    offset: np.ndarray | None = None
    """What is added to each row's score: `data.offset`, and the log of `data.exposure`."""
    events: np.ndarray | None = None
    """1 where a time ended in the event, and 0 where it was censored."""
    strata: np.ndarray | None = None
    """The name of each row's stratum."""
    dependence: str | None = None
    """One line on the dependence between rows that the fit found by itself."""
    locators: tuple[tuple[str, ...], ...] = ()
    """The two coordinates that `places` were found in, and the factor that `entities` were."""

    @property
    def shares(self) -> np.ndarray:
        """The weights scaled to a mean of 1, and ones if there are none."""
        column = self.values if self.values.ndim == 1 else self.values[:, 0]
        weights = np.ones_like(column, float) if self.weights is None else self.weights
        return weights / weights.mean()

    def for_columns(self, names: Collection[str]) -> "Response":
        """What a term that reads just these columns is tested under.

        That an entity's rows are alike, or neighbours on a map, is the very effect of the entity
        or of the map. So for a term in those alone, only clusters are dependent.
        """
        if not names or not {*names} <= {name for own in self.locators for name in own}:
            return self
        return replace(self, entities=None, places=None, blocks=None)

    def take(self, rows: np.ndarray) -> "Response":
        """The same for some of the rows."""
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)
