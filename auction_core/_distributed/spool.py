"""The data of a fit as parts on disk, written once and read a column at a time."""

import mmap
import pickle
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from auction_core._arrays import Coded, factorize

INDEX = "<index>"
"""Each row's number in the whole data. It rises within a part."""
UNIT = "<unit>"
"""The place of each row's cluster among the sorted clusters of the whole data."""
_ALIGNMENT = 64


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
        with (folder / "columns").open("wb") as stream:
            contents = {name: _write(values, stream) for name, values in columns.items()}
        for name, values in columns.items():
            if isinstance(values, np.ndarray | Coded):
                example = values.levels if isinstance(values, Coded) else values
                self.examples[name] = example[:0].copy()
        (folder / "contents").write_bytes(pickle.dumps(contents))
        self.sizes.append(count)

    def files(self, number: int) -> dict[str, bytes]:
        """What a worker needs to have its own copy of a part."""
        return {path.name: path.read_bytes() for path in (self.folder / str(number)).iterdir()}


class Partition:
    """One part's columns. They are mapped from disk, and let go with this object."""

    def __init__(self, folder: Path, number: int) -> None:
        self.number, self._folder = number, folder / str(number)
        self._loaded: dict[str, Any] = {}
        self.notes: dict[Any, Any] = {}
        """For what the steps of one round trip would each have to work out."""

    @cached_property
    def _contents(self) -> dict[str, tuple[slice, Any]]:
        return pickle.loads((self._folder / "contents").read_bytes())

    @cached_property
    def _memory(self) -> memoryview:
        return mapped(self._folder / "columns")

    @property
    def names(self) -> list[str]:
        return list(self._contents)

    @property
    def rows(self) -> int:
        return self._contents[INDEX][1].shape[0]

    def __contains__(self, name: str) -> bool:
        return name in self._contents

    def __getitem__(self, name: str) -> Any:
        """A column as it was added, but that text is Coded."""
        if name not in self._loaded:
            where, layout = self._contents[name]
            self._loaded[name] = (layout.view if layout else pickle.loads)(self._memory[where])
        return self._loaded[name]


class ByteLayout(NamedTuple):
    """How an array lies among plain bytes."""

    shape: tuple[int, ...]
    dtype: np.dtype
    order: Any

    @classmethod
    def of(cls, values: np.ndarray) -> "ByteLayout":
        by_rows = values.flags.c_contiguous and not values.flags.f_contiguous
        return cls(values.shape, values.dtype, "C" if by_rows else "F")

    def write(self, values: np.ndarray, stream: BinaryIO) -> None:
        stream.write(values.ravel(self.order).view(np.uint8).data)

    def view(self, memory: Any) -> np.ndarray:
        return np.ndarray(self.shape, self.dtype, memory, order=self.order)


def mapped(path: Path) -> memoryview:
    """Writing to it leaves the file as it is."""
    with path.open("rb", buffering=0) as stream:
        return memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))


def _write(values: Any, stream: BinaryIO) -> tuple[slice, ByteLayout | None]:
    """Where the values went. What is not a plain array is pickled, and has no Layout."""
    if isinstance(values, np.ndarray) and values.dtype == object:
        values = factorize(values)
    stream.write(bytes(-stream.tell() % _ALIGNMENT))
    start, layout = stream.tell(), None
    if isinstance(values, np.ndarray) and values.dtype != object:
        (layout := ByteLayout.of(values)).write(values, stream)
    else:
        pickle.dump(values, stream, pickle.HIGHEST_PROTOCOL)
    return slice(start, stream.tell()), layout
