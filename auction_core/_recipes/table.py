"""The columns that a task hands to the featurizers. The response is never among them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import DOCUMENT, SEQUENCE, Column, Feature


class Table:
    """Named columns of equal length.

    A column is a float array (NaN for missing), an object array of text (None for missing), a
    datetime64 array, or a dense or sparse block of shape (n, width). `sequences` and `documents`
    give each row an id, with equal ids adjacent; by default every row stands alone.
    `hidden` columns, such as the cluster's, are left out of `names` but can be asked for by name.
    `monotone` gives 1 or -1 to each column that the scores may only rise, or only fall, with.
    `locators` has the two coordinates of a map, and the factor that names an entity.
    `originals` gives each row the id of its training document, which copies share, if the model is
    to keep only the words that `disclosure` allows.
    """

    def __init__(
        self,
        columns: Mapping[str, Any],
        *,
        sequences: np.ndarray | None = None,
        documents: np.ndarray | None = None,
        hidden: Collection[str] = (),
        monotone: Mapping[str, int] | None = None,
        locators: Sequence[tuple[str, ...]] = (),
        originals: np.ndarray | None = None,
    ) -> None:
        lengths = {name: values.shape[0] for name, values in columns.items()}
        if not lengths:
            raise DataError("the data has no columns to predict from")
        self.rows: int = next(iter(lengths.values()))
        for name, length in lengths.items():
            if length != self.rows:
                raise DataError(f"column {name!r} has {length} rows, but the first has {self.rows}")
        self.all_names = tuple(columns)
        self.names = tuple(name for name in columns if name not in hidden)
        self.monotone = dict(monotone or {})
        self.originals = originals
        self.locators = tuple(locators)
        self.held_out: dict[Feature, np.ndarray] = {}
        """Values that stand in for a Feature's own on these rows, which it was fitted to."""
        sequences = np.arange(self.rows) if sequences is None else sequences
        documents = sequences if documents is None else documents
        self._columns = {**columns, SEQUENCE: sequences, DOCUMENT: documents}

    def __getitem__(self, name: str) -> Any:
        if name not in self._columns:
            raise DataError(f"the model needs the column {name!r}, which the data does not have")
        return self._columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def feature(self, name: str) -> Feature:
        """The Feature whose values are the column `name`."""
        values = self[name]
        width = values.shape[1] if values.ndim == 2 else 1
        return Column(name=name, width=width).of()
