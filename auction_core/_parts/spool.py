"""The data of a fit as parts on disk, written once and read a column at a time."""

import pickle
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from auction_core._api.values import Coded, factorize

INDEX = "<index>"
"""Each row's number in the whole data. It rises within a part."""
UNIT = "<unit>"
"""The place of each row's cluster among the sorted clusters of the whole data."""


class Spool:
    """Writes parts into a folder that its caller owns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sizes: list[int] = []
        """The rows of each part."""
        self.examples: dict[str, np.ndarray] = {}
        """For each dense column, an array of its type with no rows."""

    @property
    def rows(self) -> int:
        return sum(self.sizes)

    def add(self, columns: Mapping[str, Any]) -> None:
        """Write one part. Without an INDEX, its rows follow those of the parts before."""
        first = next(iter(columns.values()))
        count = len(first.codes) if isinstance(first, Coded) else first.shape[0]
        if not count:
            return
        columns = {INDEX: np.arange(self.rows, self.rows + count), **columns}
        folder = self.folder / str(len(self.sizes))
        folder.mkdir(parents=True)
        for at, (name, values) in enumerate(columns.items()):
            _write(folder / str(at), values)
            if isinstance(values, np.ndarray | Coded):
                example = values.levels if isinstance(values, Coded) else values
                self.examples[name] = example[:0].copy()
        (folder / "names").write_bytes(pickle.dumps(list(columns)))
        self.sizes.append(count)

    def files(self, number: int) -> dict[str, bytes]:
        """What a worker needs to have its own copy of a part."""
        return {path.name: path.read_bytes() for path in (self.folder / str(number)).iterdir()}


class Part:
    """One part's columns. They are mapped from disk, and let go with this object."""

    def __init__(self, folder: Path, number: int) -> None:
        self.number, self._folder = number, folder / str(number)
        self._loaded: dict[str, Any] = {}
        self.notes: dict[Any, Any] = {}
        """For what the steps of one round trip would each have to work out."""

    @cached_property
    def names(self) -> list[str]:
        return pickle.loads((self._folder / "names").read_bytes())

    @property
    def rows(self) -> int:
        return len(self[INDEX])

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Any:
        """A column as it was added, but that text is Coded."""
        if name not in self._loaded:
            self._loaded[name] = _read(self._folder / str(self.names.index(name)))
        return self._loaded[name]


def _write(path: Path, values: Any) -> None:
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = factorize(values)
    if isinstance(values, np.ndarray) and values.dtype != object:
        np.save(path.with_suffix(".npy"), values)
    else:
        path.write_bytes(pickle.dumps(values, pickle.HIGHEST_PROTOCOL))


def _read(path: Path) -> Any:
    if path.exists():
        return pickle.loads(path.read_bytes())
    return np.asarray(np.load(path.with_suffix(".npy"), mmap_mode="c"))
