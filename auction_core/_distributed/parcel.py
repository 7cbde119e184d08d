"""The form in which Dask holds a task's result."""

import pickle
from collections.abc import Sequence
from typing import Any

import cloudpickle
import numpy as np

ALIGNMENT = 16


class Parcel:
    """A pickle and, apart from it, the memory of its arrays, which is never copied to open it.

    So Dask knows its size, whatever it holds. And its arrays stay aligned when Dask moves it,
    without which NumPy would add them up by other loops, and round otherwise.
    """

    __slots__ = ("frames",)

    def __init__(self, frames: Sequence[Any]) -> None:
        arrays = (np.frombuffer(frame, np.uint8) for frame in frames)
        self.frames = [own.copy() if own.ctypes.data % ALIGNMENT else own for own in arrays]

    @classmethod
    def of(cls, value: Any) -> "Parcel":
        buffers: list[pickle.PickleBuffer] = []
        head = cloudpickle.dumps(value, 5, buffers.append)
        return cls([head, *(buffer.raw() for buffer in buffers)])

    def opened(self) -> Any:
        return pickle.loads(self.frames[0].data, buffers=self.frames[1:])

    def __sizeof__(self) -> int:
        return sum(map(len, self.frames))

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.frames,)
