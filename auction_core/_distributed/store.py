"""The mapping in which a worker that we start keeps its results, as Dask's `data` option allows.

Dask's own reads a spilt value back into memory, and spills another to make room. A fit goes round
all its parts in every trip, so it would write each of them again each time. This one leaves a spilt
value where it is, and maps its file.
"""

from pathlib import Path
from typing import Any

import numpy as np
import zict
from dask.sizeof import sizeof
from distributed.spill import AnyKeyFile

from auction_core._distributed.parcel import ALIGNMENT, Parcel


class Store(zict.Buffer):
    def __init__(self, worker_local_directory: str, budget: float) -> None:
        """Beyond `budget` bytes, the values that were used longest ago go to disk."""
        files = AnyKeyFile(Path(worker_local_directory, "storage"), memmap=True)
        spilt = zict.Func(_written, _mapped, files)
        super().__init__({}, spilt, budget, weight=lambda _, value: sizeof(value))

    def slow_to_fast(self, key: Any) -> Any:
        return self.slow[key]


def _written(value: Any) -> list[Any]:
    """The number of frames, their sizes, and the frames, each padded to keep the next aligned."""
    frames = Parcel.of(value).frames
    sizes = np.array([len(frames), *map(len, frames)], np.int64).view(np.uint8)
    return [piece for own in (sizes, *frames) for piece in (own.data, bytes(-len(own) % ALIGNMENT))]


def _mapped(file: Any) -> Any:
    count = int(np.frombuffer(file, np.int64, 1)[0])
    sizes = np.append(8 + 8 * count, np.frombuffer(file, np.int64, count, 8))
    starts = np.cumsum(sizes + -sizes % ALIGNMENT)[:-1].tolist()
    spans = zip(starts, sizes[1:].tolist(), strict=True)
    return Parcel([file[start : start + size] for start, size in spans]).opened()
