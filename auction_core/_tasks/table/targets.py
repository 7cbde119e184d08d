"""The y of scikit-learn, as a file would give it."""

from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from auction_core._api.errors import DataError
from auction_core._formats.tables.cells import as_text


def numbers(y: np.ndarray) -> np.ndarray:
    return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")


def labels(y: np.ndarray) -> np.ndarray:
    """Numbers as numbers, and other labels as text, which is how a file would give them."""
    if y.dtype == object and any(label is None or label != label for label in y):
        raise DataError("y has missing labels; drop those rows")
    check_classification_targets(numbers(y) if y.dtype.kind == "f" else y)
    if y.dtype.kind in "iuf" and np.abs(y).max() < 2**53:
        return y.astype(float)
    return np.array([as_text(label) for label in y.tolist()], object)


def times_and_events(y: Any) -> tuple[Any, Any]:
    """Two columns, the time first; or a structured array with a boolean field for the event."""
    import pandas as pd

    frame = pd.DataFrame(y)
    if frame.shape[1] != 2:
        raise DataError(
            "y needs two columns, the time and then the event, unless the setting data.event "
            "names a column of X"
        )
    first, second = (frame.iloc[:, at] for at in range(2))
    return (second, first) if first.dtype == bool else (first, second)
