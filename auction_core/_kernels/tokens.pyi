from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from auction_core._kernels.matrices import Matrix
from auction_core._kernels.words import WordCache

class Text:
    values: dict[Any, Any]
    table: Callable[[], Any]
    def __init__(
        self,
        tokens: list[str],
        sentences: np.ndarray,
        documents: np.ndarray,
        table: Callable[[], Any],
        flagged: bool,
    ) -> None: ...
    def look_up(self, known: WordCache) -> list[Any]: ...
    def run(self, steps: list[Any], width: int, depth: int) -> None: ...
    def scores(self, columns: slice) -> np.ndarray: ...

class Loop: ...

class Shifts(Loop):
    def __init__(
        self, inner: list[Any], in_documents: bool, slots: list[tuple[int, int]]
    ) -> None: ...

class Smooths(Loop):
    def __init__(
        self, inner: list[Any], in_documents: bool, slots: list[tuple[float, int, int]]
    ) -> None: ...

class Means(Loop):
    def __init__(self, inner: list[Any], in_documents: bool, number: int, column: int) -> None: ...

class Combinations(Loop):
    def __init__(
        self, digits: Sequence[tuple[int, int]], base: int, cells: np.ndarray, weights: np.ndarray
    ) -> None: ...

class Keep(Loop):
    def __init__(self, place: int, value: Callable[[Text], Any]) -> None: ...

class Weighted(Loop):
    def __init__(self, place: int, weights: Matrix) -> None: ...

def softmax(start: int, stop: int, lowest: float, text: Text) -> np.ndarray: ...
