"""Works out all that a tagger knows of a word before it looks at the word's neighbours."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from auction_core._api.evaluator import applied
from auction_core._api.feature import Feature
from auction_core._api.native import compiled
from auction_core._api.values import is_sparse
from auction_core._model.tokens import loops
from auction_core._model.tokens.sums import Share, Sorter, side_by_side

Slot = Mapping[Feature | None, list[Share]]

_TEXT, _COLUMN, _ARRAY, _UNKNOWN = range(4)
"""The forms of a value: a list of strings; for indicators, the column that is set or -1; a dense
array of numbers; and whatever a Transform that is not known here returns."""
_OF_TEXT = {"form.v1": _TEXT, "lower.v1": _TEXT, "dictionary.locate.v1": _ARRAY}
_OF_ARRAYS = ("dictionary.states.v1", "dictionary.statistics.v1", "split.v1")


class WordProgram:
    """A word's row has `width` scores for each of `slots`. Nothing changes once this is made.

    The values of `numbered` are also given, for the loops that look several words up together.
    """

    def __init__(
        self, sorter: Sorter, slots: Sequence[Slot], numbered: Sequence[Feature], width: int
    ) -> None:
        self._sorter, self.flagged = sorter, False
        self._forms = [_TEXT, _ARRAY]
        self._places: dict[Feature, int] = {sorter.word: 0}
        self._steps: list[tuple[Callable[..., Any], list[int]]] = []
        self.width = -(-len(slots) * width // loops.TILE) * loops.TILE
        self._constant = np.zeros(self.width, np.float32)
        self._looked_up, self._unknown = [], []
        dense: dict[int, np.ndarray] = {}
        by_block: dict[Feature | None, dict[int, list[Share]]] = defaultdict(dict)
        for at, slot in enumerate(slots):
            for block, shares in slot.items():
                by_block[block][at * width] = shares
        for block, used in by_block.items():
            weights = side_by_side(list(used.values()), block.width if block else 1, width)
            columns = np.array(list(used), np.int64)
            spread = (columns[:, None] + np.arange(width)).ravel()
            if block is None:
                self._constant[spread] = weights[0]
            elif self._forms[place := self._place(block)] == _COLUMN:
                self._looked_up.append((place, weights, columns))
            elif self._forms[place] == _ARRAY:
                dense[place] = np.zeros((block.width, self.width), np.float32)
                dense[place][:, spread] = weights
            else:
                self._unknown.append((place, weights, columns))
        self._dense = list(dense.items())
        self._numbered = list(map(self._place, numbered))

    def run(self, words: list[str], flags: np.ndarray, rows: np.ndarray) -> list[Any]:
        """Fill `rows`, and return the values of `numbered`. `Sorter.is_flag` explains `flags`."""
        values: list[Any] = [words, flags]
        value_at = values.__getitem__
        for step, inputs in self._steps:
            values.append(step(*map(value_at, inputs)))
        add_rows, add_product = compiled(loops.add_rows), compiled(loops.add_product)
        rows[:] = self._constant
        for place, weights in self._dense:
            add_product(rows, _singles(values[place], len(words), len(weights)), weights)
        for place, weights, columns in self._looked_up:
            add_rows(rows, weights, values[place], columns)
        for place, weights, columns in self._unknown:
            add_rows(rows, product(values[place], weights), np.arange(len(words)), columns)
        return list(map(value_at, self._numbered))

    def _place(self, feature: Feature) -> int:
        """Where the Feature is among the values, once the steps that it needs have been added."""
        if self._sorter.is_flag(feature):
            self.flagged = True
            return 1
        if feature not in self._places:
            inputs = list(map(self._place, feature.inputs))
            step, form = _step_for(feature, [self._forms[at] for at in inputs], inputs[-1] == 1)
            self._steps.append((step, inputs))
            self._places[feature] = len(self._forms)
            self._forms.append(form)
        return self._places[feature]


def product(block: Any, weights: np.ndarray) -> np.ndarray:
    """`block @ weights` in single precision, for a dense or a sparse block."""
    if is_sparse(block):
        return np.ascontiguousarray(block @ weights, np.float32)
    total = np.zeros((len(block), weights.shape[1]), np.float32)
    compiled(loops.add_product)(total, _singles(block, len(block), len(weights)), weights)
    return total


def _singles(block: np.ndarray, *shape: int) -> np.ndarray:
    """The loops check nothing, so a block of another size has to fail here."""
    return np.ascontiguousarray(block, np.float32).reshape(shape)


def _step_for(feature: Feature, forms: list[int], by_flag: bool) -> tuple[Callable[..., Any], int]:
    """A function of the inputs' values, and the form of its result."""
    transform: Any = feature.transform
    kind, width = transform.kind, feature.inputs[0].width
    if forms == [_TEXT] and kind in _OF_TEXT:
        return transform._on_words, _OF_TEXT[kind]
    if forms == [_TEXT] and kind == "one_hot.v1":
        return partial(_columns_of, transform._columns.get), _COLUMN
    if forms == [_ARRAY] and kind == "nearest.v1":
        return _Nearest(transform.centres), _COLUMN
    if forms == [_COLUMN] and kind == "which.v1":
        return partial(np.add, 1), _ARRAY
    if forms[0] == _COLUMN and by_flag and kind == "split.v1":
        return partial(_split, width), _COLUMN
    if set(forms) == {_ARRAY} and kind in _OF_ARRAYS:
        return transform.apply, _ARRAY
    return partial(_through_arrays, feature, forms), _UNKNOWN


def _columns_of(find: Callable[..., int], texts: list[str]) -> np.ndarray:
    return np.fromiter(map(find, texts, repeat(-1)), np.int64, len(texts))


def _split(width: int, columns: np.ndarray, flags: np.ndarray) -> np.ndarray:
    return columns + width * np.logical_and(flags, columns >= 0)


class _Nearest:
    def __init__(self, centres: np.ndarray) -> None:
        count, spare = len(centres), -len(centres) % loops.TILE
        self._centres = np.ascontiguousarray(np.pad(centres, [(0, spare), (0, 0)]).T, np.float32)
        self._start = np.full(count + spare, -np.inf, np.float32)
        self._start[:count] = np.square(centres).sum(axis=1) / -2
        self._last = count - 1

    def __call__(self, x: np.ndarray) -> np.ndarray:
        closeness = self._start[None].repeat(len(x), axis=0)
        points = _singles(x, len(x), len(self._centres))
        compiled(loops.add_product)(closeness, points, self._centres)
        return np.minimum(closeness.argmax(axis=1), self._last, dtype=np.int64)


def _through_arrays(feature: Feature, forms: list[int], *values: Any) -> Any:
    inputs = list(map(_as_array, values, forms, feature.inputs))
    return applied(feature, inputs, inputs[0].shape[0])


def _as_array(value: Any, form: int, feature: Feature) -> Any:
    if form == _TEXT:
        return np.fromiter(value, object, len(value))
    if form != _COLUMN:
        return value
    from scipy import sparse

    (rows,) = (value >= 0).nonzero()
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_array((ones, (rows, value[rows])), (len(value), feature.width))
