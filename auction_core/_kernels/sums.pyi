from typing import Any

import numpy as np

def add_rows(total: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None: ...
def add_sparse_product(
    total: np.ndarray,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
) -> None: ...
def add_leaves(total: np.ndarray, x: np.ndarray, trees: Any) -> None: ...
