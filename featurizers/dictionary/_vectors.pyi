from collections.abc import Sequence

import numpy as np

from featurizers.dictionary.quantized import Quantized

class Assembler:
    def __init__(
        self,
        known: Quantized,
        choices: np.ndarray,
        summands: np.ndarray,
        effects: np.ndarray,
        shares: Sequence[float],
    ) -> None: ...
    def __call__(self, places: np.ndarray) -> np.ndarray: ...
