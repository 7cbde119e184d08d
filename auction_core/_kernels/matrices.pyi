from typing import Any

import numpy as np

class Matrix:
    def __init__(self, weights: np.ndarray) -> None: ...

class Nearest:
    def __init__(self, centres: np.ndarray) -> None: ...
    def __call__(self, block: Any) -> list[int]: ...
