"""Turns the X of scikit-learn, a frame or a dense or sparse matrix, into named columns."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from auction_core._api.errors import DataError
from auction_core._arrays import dense
from auction_core._tasks.table.wide import WIDE

_MOST_DENSE_CELLS = 20_000_000


def is_named(x: Any) -> bool:
    """Whether it is a frame whose columns all have names."""
    return hasattr(x, "columns") and all(isinstance(name, str) for name in x.columns)


def checked(estimator: Any, x: Any, *, reset: bool) -> Any:
    """A frame with named columns as it is, and anything else as a dense or CSR matrix.

    Columns with names are matched by name, in any order. The others are matched by position.
    """
    if isinstance(x, Mapping) and not sparse.issparse(x):
        raise DataError("X must be a frame or a matrix, not a dict; pass pandas.DataFrame(X)")
    if hasattr(x, "iloc") and x.ndim == 2 and set(x.columns) != set(range(x.shape[1])):
        x = x.rename(columns=str)  # Labels other than pandas' own 0, 1, ... are names.
    elif hasattr(x, "iloc") and x.ndim == 2:
        x = x.sort_index(axis=1)  # Those are positions, wherever the columns now stand.
    if is_named(x) and reset:
        return validate_data(estimator, x, skip_check_array=True)
    if is_named(x) and hasattr(estimator, "feature_names_in_"):
        if absent := set(estimator.feature_names_in_) - set(x.columns):
            raise DataError(f"the data has no column {min(absent)!r}, which training had")
        return x
    return validate_data(
        estimator,
        x,
        reset=reset,
        accept_sparse="csr",
        dtype=None if _has_text(x) else (np.float64, np.float32),
        ensure_all_finite="allow-nan",
    )


def is_as_fitted(estimator: Any, x: Any) -> bool:
    """Whether a look shows that `checked` would give it back as it is, which takes far longer."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is not None:
        return hasattr(x, "iloc") and x.ndim == 2 and x.columns.tolist() == names.tolist()
    fits = type(x) is np.ndarray and x.shape[1:] == (estimator.n_features_in_,)
    return fits and x.dtype == float and len(x) > 0 and not np.isinf(x).any()


def is_block(x: Any) -> bool:
    """Whether a checked X is better left whole than split into columns."""
    if sparse.issparse(x):
        large = x.shape[1] > WIDE or x.shape[0] * x.shape[1] > _MOST_DENSE_CELLS
        return large and x.shape[1] > 1 and not np.isnan(x.data).any()
    wide = isinstance(x, np.ndarray) and x.dtype.kind == "f" and x.shape[1] > WIDE
    return wide and not np.isnan(x.sum())


def split(x: Any, names: Sequence[str], wanted: Collection[str] | None = None) -> Any:
    """The `wanted` columns of a checked X, by default all, as a frame or a mapping."""
    if is_named(x):
        return x
    # The first column is always there, so that a model with no terms can count the rows.
    chosen = [at for at, name in enumerate(names) if not at or wanted is None or name in wanted]
    values = dense(x[:, chosen]).reshape(x.shape[0], -1).T
    return {names[at]: column for at, column in zip(chosen, values, strict=True)}


def _has_text(x: Any) -> bool:
    if sparse.issparse(x):
        return False
    values = np.asarray(x)
    if values.dtype == object:
        return any(isinstance(value, str) for value in values.flat)
    return values.dtype.kind in "UT"
