"""Floats that are whole steps of 1/128. A file holds these as small integers, with no loss."""

from collections.abc import Mapping

import numpy as np

_STEPS = 128
_FEWEST = 1024


def rounded(values: np.ndarray) -> np.ndarray:
    """Adding zero clears the sign of -0.0, which no integer has."""
    return (np.rint(values * np.float32(_STEPS)) / _STEPS + 0.0).astype(values.dtype)


def packed(arrays: Mapping[str, np.ndarray]) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays with some as counts of steps, and the type of float that each of those had."""
    counts = {name: found for name in arrays if (found := _counts(arrays[name])) is not None}
    return {**arrays, **counts}, {name: arrays[name].dtype.name for name in sorted(counts)}


def unpack(arrays: dict[str, np.ndarray], types: Mapping[str, str]) -> None:
    for name, kind in types.items():
        if kind not in ("float16", "float32", "float64") or arrays[name].dtype.kind != "i":
            raise ValueError(f"the array {name} does not hold steps")
        arrays[name] = _values(arrays[name], np.dtype(kind))


def _values(counts: np.ndarray, kind: np.dtype) -> np.ndarray:
    return np.multiply(counts, 1 / _STEPS, dtype=np.result_type(kind, np.float32)).astype(
        kind, copy=False
    )


def _counts(values: np.ndarray) -> np.ndarray | None:
    if values.dtype not in (np.float16, np.float32, np.float64) or values.size < _FEWEST:
        return None
    if not (peak := float(np.abs(values).max()) * _STEPS) < 2**15:
        return None
    counts = (values * np.float32(_STEPS)).astype(np.int8 if peak < 2**7 else np.int16)
    return counts if _values(counts, values.dtype).tobytes() == values.tobytes() else None
