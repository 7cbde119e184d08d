"""The forms that a Feature's values take: dense, sparse, or one row for each distinct word."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._lazy import sparse


def is_sparse(value: Any) -> bool:
    """Whether it is a sparse array. A dense one is told without importing scipy."""
    return not isinstance(value, (np.ndarray, Coded)) and bool(sparse.issparse(value))


def holds_lists(values: Any) -> bool:
    """Whether it is a column with lists, as of tokens, among its cells."""
    return isinstance(values, np.ndarray) and values.dtype == object and list in map(type, values)


@dataclass(frozen=True, eq=False)
class Coded:
    """The values `levels[codes]`, kept apart so that work on a word is done once."""

    codes: np.ndarray
    levels: Any


def factorize(text: np.ndarray) -> "Coded | np.ndarray":
    """Code an object column in order of first appearance. Lists of tokens stay as they are."""
    items = text.tolist()
    try:
        index = {item: code for code, item in enumerate(dict.fromkeys(items))}
    except TypeError:
        return text
    codes = np.fromiter(map(index.__getitem__, items), np.intp, len(items))
    return Coded(codes, np.fromiter(index, object, len(index)))


def take(value: Any, rows: np.ndarray | None) -> Any:
    """The given rows (all if None) as an ordinary dense or sparse array."""
    if isinstance(value, Coded):
        return take(value.levels, value.codes if rows is None else value.codes[rows])
    if rows is None:
        return value
    if is_sparse(value) or not value.flags.c_contiguous:
        return value[rows]
    return value.take(rows, axis=0)


def dense_rows(value: Any, rows: np.ndarray | None) -> np.ndarray:
    """`dense(take(value, rows))`, which is far quicker if one sparse column is made dense first."""
    if isinstance(value, Coded) and value.levels.shape[1:] == (1,):
        value = Coded(value.codes, dense(value.levels))
    return dense(take(value, rows))


def dense(value: Any) -> np.ndarray:
    """A dense array, of shape (n,) if it has one column."""
    value = value.toarray() if is_sparse(value) else value
    return value[:, 0] if value.ndim == 2 and value.shape[1] == 1 else value


def as_block(value: Any) -> Any:
    """An array of shape (n, width), even if it has one column."""
    return value[:, None] if value.ndim == 1 else value


def read_only(value: Any) -> Any:
    """A view of a dense or sparse array that refuses to be written to."""
    if is_sparse(value):
        view = copy(value if type(value) is sparse.csr_array else sparse.csr_array(value))
        view.data, view.indices, view.indptr = map(
            read_only, (view.data, view.indices, view.indptr)
        )
        return view
    view = value.view()
    view.setflags(write=False)
    return view


def rows_at(offset: int, ids: np.ndarray) -> np.ndarray:
    """For each row i, i + offset if both lie in one run of `ids`, and otherwise -1."""
    count = len(ids)
    runs = np.cumsum(np.r_[False, ids[1:] != ids[:-1]])[:count]
    source = np.arange(count) + offset
    inside = (source >= 0) & (source < count)
    return np.where(inside & (runs.take(source, mode="clip") == runs), source, -1)


def shifted(value: Any, source: np.ndarray) -> Coded:
    """The rows `source` of `value`, with a blank for -1."""
    coded = value if isinstance(value, Coded) else Coded(np.arange(len(source)), value)
    codes = np.append(coded.codes, coded.levels.shape[0]).take(source)
    return Coded(codes, _with_blank_row(coded.levels))


def _with_blank_row(levels: Any) -> Any:
    if is_sparse(levels):
        parts = levels.data, levels.indices, np.append(levels.indptr, levels.indptr[-1])
        return sparse.csr_array(parts, shape=(levels.shape[0] + 1, levels.shape[1]))
    blank = np.full((1, *levels.shape[1:]), "" if levels.dtype == object else 0, levels.dtype)
    return np.concatenate([levels, blank])


def size_of(value: Any) -> int:
    """Roughly the bytes that a value holds."""
    if isinstance(value, Coded):
        return size_of(value.levels) + value.codes.nbytes
    if is_sparse(value):
        return int(value.data.nbytes + value.indices.nbytes + value.indptr.nbytes)
    return int(value.nbytes)
