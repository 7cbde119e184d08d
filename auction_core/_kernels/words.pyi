from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from auction_core._kernels.matrices import Matrix

class WordCache:
    index: dict[Hashable, int]
    size: int

def numbers_of(columns: list[int]) -> list[int]: ...
def split_columns(width: int, columns: list[int], flags: list[bool]) -> list[int]: ...
def split_block(block: np.ndarray, flags: list[bool]) -> np.ndarray: ...

class Lookup:
    def __init__(self, place: int, column: int, weights: np.ndarray) -> None: ...

class WordSteps:
    def __init__(
        self,
        steps: list[tuple[Callable[..., Any], list[int]]],
        constant: np.ndarray,
        products: list[tuple[int, Matrix]],
        lookups: list[Lookup],
        numbered: list[tuple[int, bool]],
    ) -> None: ...
    def cache(self, size: int) -> WordCache: ...
    def learn(self, cache: WordCache, keys: list[Any]) -> bool: ...
