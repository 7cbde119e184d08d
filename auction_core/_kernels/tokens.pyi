from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

def keys_of(tokens: list[str], edges: np.ndarray) -> list[Any]: ...
def look_up(index: dict[Hashable, int], keys: list[Any], found: np.ndarray) -> list[Any]: ...
def columns_of(columns: dict[str, int], texts: list[str]) -> list[int]: ...

class Matrix:
    def __init__(self, weights: np.ndarray) -> None: ...
    def add_product(self, total: np.ndarray, x: np.ndarray) -> None: ...

class Lookup:
    def __init__(self, place: int, column: int, weights: np.ndarray) -> None: ...

def add_lookups(total: np.ndarray, lookups: list[Lookup], values: list[Any]) -> None: ...
def add_shifted(
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
    edges: np.ndarray,
    slots: list[tuple[int, int]],
) -> None: ...
def add_smooths(
    total: np.ndarray,
    source: np.ndarray,
    picks: np.ndarray,
    edges: np.ndarray,
    slots: list[tuple[float, int, int]],
) -> None: ...

class Mentions:
    def __init__(
        self, numbers: np.ndarray, column: int, picks: np.ndarray, edges: np.ndarray
    ) -> None: ...
    def add_means(
        self, total: np.ndarray, source: np.ndarray, picks: np.ndarray, column: int
    ) -> None: ...

class Combinations:
    def __init__(
        self, digits: Sequence[tuple[int, int]], base: int, cells: np.ndarray, weights: np.ndarray
    ) -> None: ...

def add_combinations(
    total: np.ndarray,
    numbers: np.ndarray,
    picks: np.ndarray,
    edges: np.ndarray,
    tables: list[Combinations],
) -> None: ...
def softmax(scores: np.ndarray, lowest: float) -> np.ndarray: ...
