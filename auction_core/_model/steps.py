"""Floats that are whole steps. A model file holds these as small integers, with no loss."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

COARSE, FINE = 128, 4096
"""Steps to the unit."""
_FLOATS = ("float16", "float32", "float64")
_FEWEST = 1024


def rounded(values: np.ndarray, steps: int = COARSE) -> np.ndarray:
    """Adding zero clears the sign of -0.0, which no integer has."""
    return (np.rint(values * np.float32(steps)) / steps + 0.0).astype(values.dtype)


def packed(arrays: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays with some as counts of steps, and for each of those its float and its steps."""
    result, how = dict(arrays), {}
    for name in sorted(arrays):
        for steps in (COARSE, FINE):
            if name not in how and (counts := _counts(arrays[name], steps)) is not None:
                result[name], how[name] = counts, (arrays[name].dtype.name, steps)
    return result, how


def unpack(arrays: dict[str, np.ndarray], how: Mapping[str, Sequence[Any]]) -> None:
    for name, (kind, steps) in how.items():
        if kind not in _FLOATS or steps not in (COARSE, FINE) or arrays[name].dtype.kind != "i":
            raise ValueError(f"the array {name} does not hold steps")
        arrays[name] = _values(arrays[name], np.dtype(kind), steps)


def _values(counts: np.ndarray, kind: np.dtype, steps: int) -> np.ndarray:
    wide = np.result_type(kind, np.float32)
    return np.multiply(counts, 1 / steps, dtype=wide).astype(kind, copy=False)


def _counts(values: np.ndarray, steps: int) -> np.ndarray | None:
    if values.dtype.name not in _FLOATS or values.size < _FEWEST:
        return None
    if not (peak := float(np.abs(values).max()) * steps) < 2**15:
        return None
    counts = (values * np.float32(steps)).astype(np.int8 if peak < 2**7 else np.int16)
    return counts if _values(counts, values.dtype, steps).tobytes() == values.tobytes() else None
